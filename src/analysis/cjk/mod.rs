//! Scripts that are indexed by characters and bigrams.
//!
//! As elsewhere in the field they go by the name CJK, which here takes in Thai, Lao, Khmer and
//! Myanmar too, since those do not put spaces between words either.

mod particles;
mod segmenter;
mod simplified;

pub(super) use particles::{adverbs_in_run, importance_in_run};
pub(crate) use segmenter::Segmenter;
pub(super) use simplified::{simplified, traditional_forms};

use super::class::{Class, class};

/// Whether `text` starts with a character of such a script.
pub(super) fn is_cjk(text: &str) -> bool {
    text.chars().next().map(class) == Some(Class::Cjk)
}

#[derive(Clone, Copy, PartialEq)]
enum Script {
    Han,
    /// In Japanese it mostly writes endings and particles.
    Hiragana,
    Katakana,
    Hangul,
    Other,
}

impl Script {
    fn of(c: char) -> Self {
        match u32::from(c) {
            0x3040..=0x309f => Self::Hiragana,
            0x30a0..=0x30ff | 0xff66..=0xff9f => Self::Katakana,
            0x1100..=0x11ff | 0xac00..=0xd7af => Self::Hangul,
            0x3005..=0x3007 | 0x3400..=0x9fff | 0xf900..=0xfaff | 0x2_0000.. => Self::Han,
            _ => Self::Other,
        }
    }
}
