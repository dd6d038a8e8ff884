//! Bits and bytes.
#![allow(unsafe_code)]

pub(crate) mod ascii;
