//! The part that each character plays in cutting text.
//!
//! Stored terms depend on these classes. They rest on fixed ranges and on the general category,
//! never on properties that Unicode revises for assigned characters.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// A letter or digit of a script that puts spaces between words.
    Letter,
    /// A letter of a script that is indexed by single characters and pairs.
    Unspaced,
    Emoji,
    /// Belongs to the character before it, and starts nothing.
    Attached,
    Separator,
}

#[inline]
pub(super) fn class(c: char) -> Class {
    match c {
        '0'..='9' | 'A'..='Z' | 'a'..='z' | 'Ѐ'..='џ' => Class::Letter,
        '\0'..='\x7f' => Class::Separator,
        '\u{4e00}'..='\u{9fff}' => Class::Unspaced,
        _ => uncommon_class(c),
    }
}

fn uncommon_class(c: char) -> Class {
    match u32::from(c) {
        _ if is_invisible(c) => Class::Attached,
        // Hangul vowels and finals, and half-width voicing marks: each composes with what precedes.
        0x1160..=0x11ff | 0xd7b0..=0xd7ff | 0xff9e | 0xff9f => Class::Attached,
        // Unicode calls this apostrophe a letter, but people type any of them for the others.
        0x2bc => Class::Separator,
        // Radicals, which text copied from PDF files has for Han characters, and the Han planes.
        0x2e80..=0x2fdf | 0x2_0000..=0x3_fffd => Class::Unspaced,
        // Skin tones.
        0x1_f3fb..=0x1_f3ff => Class::Separator,
        0x2600..=0x27bf | 0x2b50 | 0x2b55 | 0x1_f300..=0x1_f6ff => Class::Emoji,
        0x1_f7e0..=0x1_f7ff | 0x1_f900..=0x1_f9ff | 0x1_fa70..=0x1_faff => Class::Emoji,
        _ => {
            let category = CodePointMapData::<GeneralCategory>::new().get(c);
            let is = |group: GeneralCategoryGroup| group.contains(category);
            if is(GeneralCategoryGroup::Mark) {
                Class::Attached
            } else if !is(GeneralCategoryGroup::Letter) && !is(GeneralCategoryGroup::Number) {
                Class::Separator
            } else if in_unspaced_block(c) && category != GeneralCategory::DecimalNumber {
                Class::Unspaced
            } else {
                Class::Letter
            }
        }
    }
}

fn in_unspaced_block(c: char) -> bool {
    matches!(u32::from(c),
        0x0e00..=0x0eff // Thai, Lao
        | 0x1000..=0x109f // Myanmar
        | 0x1100..=0x115f // Hangul initials
        | 0x1780..=0x17ff // Khmer
        | 0x3000..=0x31ff // 々, 〇, kana, Bopomofo, Hangul letters
        | 0x3400..=0x4dbf // Han
        | 0xa960..=0xa97f | 0xac00..=0xd7af // Hangul
        | 0xf900..=0xfaff // Han
        | 0xff66..=0xffdc // Half-width kana and Hangul
        | 0x1_aff0..=0x1_b16f // Kana
    )
}

/// Characters that a reader does not see, and so cannot be expected to type.
pub(super) fn is_invisible(c: char) -> bool {
    matches!(u32::from(c),
        0xad // Soft hyphen
        | 0x34f | 0x2060..=0x2064 | 0xfeff // Joiners
        | 0x200b..=0x200f | 0x61c | 0x202a..=0x202e | 0x2066..=0x206f // Zero widths, directions
        | 0x640 // The stroke that stretches Arabic words
        | 0x115f | 0x1160 | 0x3164 | 0xffa0 // Hangul fillers
        | 0x180b..=0x180f | 0xfe00..=0xfe0f | 0xe_0000..=0xe_0fff // Variation selectors, tags
    )
}

/// Whether `text` starts with a character of a script that is indexed by characters and pairs.
pub(crate) fn is_unspaced(text: &str) -> bool {
    text.chars().next().map(class) == Some(Class::Unspaced)
}
