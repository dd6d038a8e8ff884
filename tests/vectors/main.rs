//! Vector and hybrid searches.

mod model;
#[cfg(feature = "serde")]
mod records;
