//! Bits and bytes: varints, bit packing, bitmaps, and the SIMD kernels that read them.
//!
//! Nothing here trusts its input. Short or senseless bytes give `None` or senseless numbers, never
//! a panic or a read out of bounds.
#![allow(unsafe_code)]

pub(crate) mod ascii;
pub(crate) mod bitmap;
pub(crate) mod bits;
pub(crate) mod lz4;
pub(crate) mod rising;
pub(crate) mod short;
pub(crate) mod simd;
pub(crate) mod varint;
pub(crate) mod vector;
