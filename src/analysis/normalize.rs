//! Gives one spelling to the many ways of writing a word.

use std::fmt::Write;

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

use super::class::is_invisible;

/// The most bytes in a term.
pub(crate) const TERM_BYTES: usize = 255;
/// The bytes that a longer word keeps, before its hash.
pub(crate) const HEAD_BYTES: usize = TERM_BYTES - 17;

/// A piece's characters, less the invisible ones and the line break that a pair may hold.
fn visible(raw: &str) -> impl Iterator<Item = char> {
    raw.chars()
        .filter(|&c| !is_invisible(c) && !c.is_ascii_whitespace())
}

/// Appends `raw` in lower case and composed, as the `simple` analyzer has it.
pub(super) fn lower(raw: &str, out: &mut String) {
    if raw.is_ascii() {
        return lower_ascii(raw, out);
    }
    let lower = visible(raw).collect::<String>().to_lowercase();
    out.push_str(&ComposingNormalizerBorrowed::new_nfc().normalize(&lower));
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
    let folded = match turkic {
        true => CaseMapper::new().fold_turkic_string(&composed),
        false => CaseMapper::new().fold_string(&composed),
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
