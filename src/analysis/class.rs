//! The part that each character plays in cutting text.
//!
//! Stored terms depend on these classes. They rest on fixed ranges and on the general category,
//! never on properties that Unicode revises for assigned characters.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};

use super::assigned::is_assigned;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    /// A letter or digit of a script that puts spaces between words.
    Letter,
    /// A letter of a script that is indexed by single characters and bigrams.
    Cjk,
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
        '\u{4e00}'..='\u{9fff}' => Class::Cjk,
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
        0x2e80..=0x2fdf | 0x2_0000..=0x3_fffd => Class::Cjk,
        // Skin tones.
        0x1_f3fb..=0x1_f3ff => Class::Separator,
        0x2600..=0x27bf | 0x2b50 | 0x2b55 | 0x1_f300..=0x1_f6ff => Class::Emoji,
        0x1_f7e0..=0x1_f7ff | 0x1_f900..=0x1_f9ff | 0x1_fa70..=0x1_faff => Class::Emoji,
        _ if !is_assigned(c) => Class::Separator,
        _ => {
            let category = category(c);
            let is = |group: GeneralCategoryGroup| group.contains(category);
            if is(GeneralCategoryGroup::Mark) {
                Class::Attached
            } else if !is(GeneralCategoryGroup::Letter) && !is(GeneralCategoryGroup::Number) {
                Class::Separator
            } else if in_cjk_block(c) && category != GeneralCategory::DecimalNumber {
                Class::Cjk
            } else {
                Class::Letter
            }
        }
    }
}

fn in_cjk_block(c: char) -> bool {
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

pub(super) fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

pub(super) fn is_letter(c: char) -> bool {
    c.is_ascii_alphabetic()
        || class(c) == Class::Letter && GeneralCategoryGroup::Letter.contains(category(c))
}

pub(super) fn is_upper_case(c: char) -> bool {
    c.is_ascii_uppercase() || !c.is_ascii() && category(c) == GeneralCategory::UppercaseLetter
}

pub(super) fn is_lower_case(c: char) -> bool {
    c.is_ascii_lowercase() || !c.is_ascii() && category(c) == GeneralCategory::LowercaseLetter
}

/// People type any of these for the others. The last is the Hebrew geresh.
pub(super) fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’' | 'ʼ' | '＇' | '׳')
}

/// Whether `mark` is the double quote that shortens a Hebrew word, as in צה"ל.
pub(crate) fn is_gershayim(before: &str, mark: char, after: &str) -> bool {
    let is_hebrew = |c: char| ('\u{5b0}'..='\u{5ea}').contains(&c);
    matches!(mark, '"' | '״' | '”') && before.ends_with(is_hebrew) && after.starts_with(is_hebrew)
}

/// Two of these make a flag.
pub(super) fn is_regional_indicator(c: char) -> bool {
    ('\u{1f1e6}'..='\u{1f1ff}').contains(&c)
}
