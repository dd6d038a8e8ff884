//! Gives one spelling to the many ways of writing a word.

use std::borrow::Cow;
use std::fmt::Write;

use icu_casemap::CaseMapper;
use icu_locale_core::LanguageIdentifier;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use icu_properties::props::GeneralCategory;

use super::cjk::simplified;
use super::class::{category, is_apostrophe, is_invisible};

/// The most bytes in a term.
pub(crate) const TERM_BYTES: usize = 255;
/// The bytes that a longer word keeps, before its hash.
pub(crate) const HEAD_BYTES: usize = TERM_BYTES - 17;

/// Persian writes it between a word and its prefixes and endings.
pub(super) const NON_JOINER: char = '\u{200c}';

/// A token's characters, less the invisible ones and the line break that a bigram may hold.
fn visible(raw: &str) -> impl Iterator<Item = char> {
    raw.chars()
        .filter(|&c| !is_invisible(c) && !c.is_ascii_whitespace())
}

/// Appends `raw` in lower case and composed, as the `simple` analyzer has it.
pub(super) fn lower(raw: &str, out: &mut String) {
    if raw.is_ascii() {
        return lower_ascii(raw, out);
    }
    // Unicode 18 gave these a lower case, and terms were stored before that.
    let stays = |c| {
        matches!(
            u32::from(c),
            0xa7dd | 0xa7e2 | 0xab6c | 0xab6d | 0x1_df40..=0x1_df7f
        )
    };
    let mut lower = String::with_capacity(raw.len());
    for stretch in String::from_iter(visible(raw)).split_inclusive(stays) {
        let cased = stretch.strip_suffix(stays).unwrap_or(stretch);
        lower += &to_lower_case(cased);
        lower += &stretch[cased.len()..];
    }
    out.push_str(&ComposingNormalizerBorrowed::new_nfc().normalize(&lower));
}

/// Unlike `str::to_lowercase`, it does not go by the compiler's version of Unicode.
pub(super) fn to_lower_case(text: &str) -> Cow<'_, str> {
    CaseMapper::new().lowercase_to_string(text, &LanguageIdentifier::UNKNOWN)
}

fn lower_ascii(raw: &str, out: &mut String) {
    let start = out.len();
    out.push_str(raw);
    out[start..].make_ascii_lowercase();
}

/// Appends `raw` in NFKC and case-folded, without the marks that Russian, Arabic and Hebrew writers
/// mostly leave out. Latin and Greek letters keep their accents, which stemmers need.
pub(super) fn fold(raw: &str, turkic: bool, out: &mut String) {
    if raw.is_ascii() && !turkic {
        return lower_ascii(raw, out);
    }
    let start = out.len();
    for c in raw.chars() {
        match c {
            'а'..='я' | '\u{4e00}'..='\u{9fff}' => out.push(c),
            'А'..='Я' => out.extend(c.to_lowercase()),
            _ => {
                out.truncate(start);
                return fold_plainly(raw, turkic, out);
            }
        }
    }
}

fn fold_plainly(raw: &str, turkic: bool, out: &mut String) {
    let composed: String = (ComposingNormalizerBorrowed::new_nfkc())
        .normalize_iter(visible(raw))
        .collect();
    let folded = if turkic {
        CaseMapper::new().fold_turkic_string(&composed)
    } else {
        CaseMapper::new().fold_string(&composed)
    };
    let mut base = ' ';
    let decomposed = DecomposingNormalizerBorrowed::new_nfkd().normalize_iter(folded.chars());
    let kept = decomposed.filter(|&c| match c {
        // Stress marks. On a consonant, as in the Macedonian ѓ, the acute makes another letter.
        '\u{300}' | '\u{301}' => !"аеиоуыэюяіє".contains(base),
        '\u{308}' => base != 'е',
        // What folding leaves of İ.
        '\u{307}' => base != 'i',
        '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{652}' | '\u{670}' => false,
        '\u{302}'..='\u{36f}' => true,
        _ => {
            base = c;
            true
        }
    });
    out.extend(ComposingNormalizerBorrowed::new_nfc().normalize_iter(kept));
}

/// What version 2 adds to [`fold`]: no apostrophes, ASCII digits, Simplified Chinese, and hiragana.
pub(super) fn fold_variants(word: &mut String) {
    if word.bytes().all(|byte| byte.is_ascii() && byte != b'\'') {
        return;
    }
    let variants = word.chars().filter_map(|c| match c {
        _ if is_apostrophe(c) => None,
        '"' | '״' | '”' => None,
        '♯' => Some('#'),
        '\0'..='\u{65f}' => Some(c),
        'ァ'..='ヶ' | 'ヽ' | 'ヾ' => char::from_u32(u32::from(c) - ('ァ' as u32 - 'ぁ' as u32)),
        _ => Some(ascii_digit(c).unwrap_or_else(|| simplified(c))),
    });
    *word = variants.collect();
}

/// Unicode keeps each script's digits together, from 0 to 9.
fn ascii_digit(c: char) -> Option<char> {
    let is_digit = |c: &char| category(*c) == GeneralCategory::DecimalNumber;
    let digits_so_far = ('\0'..=c).rev().take_while(is_digit).count();
    char::from_digit(digits_so_far.checked_sub(1)? as u32 % 10, 10)
}

/// Gives one form to the Arabic and Persian letters that writers put for each other, and drops the
/// zero-width non-joiner.
pub(super) fn fold_arabic(word: &mut String) {
    if word.is_ascii()
        || !word.contains(|c| ('\u{600}'..='\u{6ff}').contains(&c) || c == NON_JOINER)
    {
        return;
    }
    let letters = word.chars().filter(|&c| c != NON_JOINER).map(|c| match c {
        'آ' | 'أ' | 'إ' | 'ٱ' => 'ا',
        'ى' | 'ی' => 'ي',
        'ک' => 'ك',
        'ة' | 'ۀ' => 'ه',
        _ => c,
    });
    *word = letters.collect();
}

/// Takes the accents off the Latin and Greek letters of a folded word.
pub(super) fn strip_accents(word: &mut String) {
    let affected = |c| matches!(c, '\u{80}'..='\u{3ff}' | '\u{1e00}'..='\u{1fff}');
    if word.is_ascii() || !word.contains(affected) {
        return;
    }
    let mut bare = String::with_capacity(word.len());
    for c in DecomposingNormalizerBorrowed::new_nfd().normalize_iter(word.chars()) {
        match c {
            '\u{300}'..='\u{36f}' if bare.ends_with(|base| base < '\u{400}') => {}
            'æ' => bare.push_str("ae"),
            'œ' => bare.push_str("oe"),
            'þ' => bare.push_str("th"),
            'đ' | 'ð' => bare.push('d'),
            'ħ' => bare.push('h'),
            'ı' => bare.push('i'),
            'ł' => bare.push('l'),
            'ø' => bare.push('o'),
            'ŧ' => bare.push('t'),
            _ => bare.push(c),
        }
    }
    word.clear();
    word.extend(ComposingNormalizerBorrowed::new_nfc().normalize_iter(bare.chars()));
}

/// Turns a word that is too long into its head, `#` and the 64-bit FNV-1a hash of all of it.
pub(super) fn shorten(word: &mut String) {
    if word.len() <= TERM_BYTES {
        return;
    }
    let hash = word.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    word.truncate(word.floor_char_boundary(HEAD_BYTES));
    // Writing to a string cannot fail.
    let _ = write!(word, "#{hash:016x}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cuts_fold_as_the_full_path_does() {
        let letters = ('!'..='~').chain('Ѐ'..='џ').chain('\u{4dff}'..='\u{a000}');
        for letter in letters {
            for raw in [format!("{letter}"), format!("Я{letter}й")] {
                let (mut got, mut wanted) = (String::new(), String::new());
                fold(&raw, false, &mut got);
                fold_plainly(&raw, false, &mut wanted);
                assert_eq!(got, wanted);
            }
        }
    }
}
