//! JSON output, from `Serialize` types.

use std::io::{self, Write};

use serde::Serialize;

use super::SafeJson;

/// A value that serializes as an object with these members, in this order.
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {{
        #[allow(non_camel_case_types)]
        let object = {
            #[derive(serde::Serialize)]
            struct Object<$($key),*> { $($key: $key),* }
            Object { $($key: $value),* }
        };
        object
    }};
}
pub(crate) use object;

/// Writes `value` on a line of its own.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    writeln!(out, "{}", SafeJson(&serde_json::to_string(value)?))
}
