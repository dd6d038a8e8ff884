//! Searches as data. The command's flags, the keys of `serve` and Python's arguments all become one
//! [`Request`], which a [`Searcher`] turns into a query and options, and answers with a [`Response`].

mod condition;
mod fields;
mod filter;
mod keys;
mod members;
mod options;
mod response;
mod searcher;
mod service;

pub use filter::Filter;
pub use keys::Request;
pub use response::Response;
pub use searcher::Searcher;
pub use service::Service;
