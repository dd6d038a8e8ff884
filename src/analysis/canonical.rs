//! Keywords that look alike because Unicode can write them in several ways, as it does `é`.
//!
//! A keyword is stored as it was given. Filters, facets and groups compare it composed.

use std::borrow::Cow;

use icu_normalizer::properties::CanonicalCombiningClassMapBorrowed;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

/// No character before this one combines with another.
pub(crate) const FIRST_COMBINING: char = '\u{300}';
/// A letter with more parts than this is known only as it is composed and wholly decomposed.
const MAX_PARTS: usize = 4;

fn nfc(text: &str) -> Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// `text` in NFC. It stays as it is if NFC would replace one of its characters even alone, as it
/// does the ohm sign, since [`forms`] could not find those again.
pub(crate) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let is_replaced = |c: char| matches!(nfc(c.encode_utf8(&mut [0; 4])), Cow::Owned(_));
    match nfc(text) {
        Cow::Owned(composed) if !text.chars().any(is_replaced) => composed.into(),
        _ => text.into(),
    }
}

/// Whether no other text is composed to `text`.
pub(crate) fn has_one_form(text: &str) -> bool {
    text.is_ascii() || forms(text).all(|forms| forms.len() == 1)
}

/// For each letter of a composed text, with its marks, all the ways to write it.
pub(crate) fn forms(mut text: &str) -> impl Iterator<Item = Vec<String>> {
    let is_kept = matches!(nfc(text), Cow::Owned(_));
    let is_base = |c| CanonicalCombiningClassMapBorrowed::new().get_u8(c) == 0;
    std::iter::from_fn(move || {
        let first = text.chars().next()?.len_utf8();
        let end = text[first..]
            .find(is_base)
            .map_or(text.len(), |at| first + at);
        let letter;
        (letter, text) = text.split_at(end);
        Some(if is_kept {
            vec![letter.to_owned()]
        } else {
            forms_of_letter(letter)
        })
    })
}

fn forms_of_letter(letter: &str) -> Vec<String> {
    let decomposed = DecomposingNormalizerBorrowed::new_nfd().normalize(letter);
    let mut parts = Vec::from_iter(decomposed.chars());
    let mut forms = vec![letter.to_owned(), decomposed.into_owned()];
    if (3..=MAX_PARTS).contains(&parts.len()) {
        // Swapping in turn at the second and at the last place goes through every order of the marks.
        for turn in 0..6 {
            let at = if turn % 2 == 0 { 1 } else { parts.len() - 2 };
            parts.swap(at, at + 1);
            for joined in 1..parts.len() {
                let [start, end] = [&parts[..joined], &parts[joined..]].map(String::from_iter);
                forms.push(nfc(&start).into_owned() + &end);
            }
        }
        forms.retain(|form| nfc(form) == letter);
    }
    forms.sort_unstable();
    forms.dedup();
    forms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_letter_has_every_form_that_composes_to_it() {
        let count = |text| Vec::from_iter(forms(text).map(|forms| forms.len()));
        assert_eq!(count("aé中й"), [1, 2, 1, 2]);
        // ệ, ê and a dot, ẹ and a circumflex, and e with both marks in either order.
        assert_eq!(count("ệ각"), [5, 3]);
        assert!(
            forms("ệ각")
                .flatten()
                .all(|form| matches!(&*composed(&form), "ệ" | "각"))
        );
        assert!(has_one_form(&composed("\u{2126}e\u{301}")));
    }
}
