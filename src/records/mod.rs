//! Records to documents and back: JSON objects, rows of tables, and any type that serde can write.
//!
//! A [`Record`] is flat: nested keys are joined by dots, and a list repeats its name. A [`Mapper`]
//! picks its id and gives each field a kind, by a [`Mapping`] and by what the index remembers. The
//! document keeps the record's shape, from which a [`JsonView`] writes the record again.

mod alter;
mod date;
mod field;
mod flatten;
mod json;
mod mapper;
mod mapping;
pub(crate) mod message;
mod names;
mod number;
mod record;
mod remembered;
mod render;
mod reshape;
mod schema;
mod serialize;
mod vector;
mod warnings;

pub use json::Json;
pub use mapper::Mapper;
pub use mapping::Mapping;
pub(crate) use names::{Names, names, optional_names};
pub use number::Decimal;
pub use record::Record;
pub use render::JsonView;
