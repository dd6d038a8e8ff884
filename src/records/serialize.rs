//! Numbers, dates and values in serde's data model, so that an application's own structs can hold them.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::document::{Date, Number, Value};

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.as_i64(), self.as_u64()) {
            (Some(signed), _) => serializer.serialize_i64(signed),
            (_, Some(unsigned)) => serializer.serialize_u64(unsigned),
            _ => serializer.serialize_f64(self.as_f64()),
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = serde_json::Number::deserialize(deserializer)?;
        number.to_string().parse().map_err(de::Error::custom)
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map_err(de::Error::custom)
    }
}

impl Serialize for Value {
    /// As the string, number, Boolean or bytes that it holds, without its kind.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(number) => number.serialize(serializer),
            Self::Date(date) => date.serialize(serializer),
            Self::Bool(truth) => truth.serialize(serializer),
            Self::Vector(floats) => floats.serialize(serializer),
            Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
            _ => self.as_str().serialize(serializer),
        }
    }
}
