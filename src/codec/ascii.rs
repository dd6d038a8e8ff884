//! Classes of ASCII bytes, 64 at a time.
