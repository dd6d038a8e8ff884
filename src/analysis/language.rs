//! The languages on offer, and which of them stems a given word.

use std::borrow::Cow;

use frostem::{Algorithm, Stemmer};
use icu_properties::CodePointMapData;
use icu_properties::props::Script;

use super::russian;

#[derive(Debug, PartialEq)]
pub(super) struct Language {
    /// ISO 639-1.
    pub code: &'static str,
    algorithm: Algorithm,
    scripts: &'static [Script],
}

const fn language(
    code: &'static str,
    algorithm: Algorithm,
    scripts: &'static [Script],
) -> Language {
    Language {
        code,
        algorithm,
        scripts,
    }
}

const LATIN: &[Script] = &[Script::Latin];
pub(super) const ENGLISH: Language = language("en", Algorithm::English, LATIN);
pub(super) const RUSSIAN: Language = language("ru", Algorithm::Russian, &[Script::Cyrillic]);

pub(super) const LANGUAGES: &[Language] = &[
    language("ar", Algorithm::Arabic, &[Script::Arabic]),
    language("ca", Algorithm::Catalan, LATIN),
    language("cs", Algorithm::Czech, LATIN),
    language("da", Algorithm::Danish, LATIN),
    language("de", Algorithm::German, LATIN),
    language("el", Algorithm::Greek, &[Script::Greek]),
    ENGLISH,
    language("eo", Algorithm::Esperanto, LATIN),
    language("es", Algorithm::Spanish, LATIN),
    language("et", Algorithm::Estonian, LATIN),
    language("eu", Algorithm::Basque, LATIN),
    language("fa", Algorithm::Persian, &[Script::Arabic]),
    language("fi", Algorithm::Finnish, LATIN),
    language("fr", Algorithm::French, LATIN),
    language("ga", Algorithm::Irish, LATIN),
    language("hi", Algorithm::Hindi, &[Script::Devanagari]),
    language("hu", Algorithm::Hungarian, LATIN),
    language("hy", Algorithm::Armenian, &[Script::Armenian]),
    language("id", Algorithm::Indonesian, LATIN),
    language("it", Algorithm::Italian, LATIN),
    language("lt", Algorithm::Lithuanian, LATIN),
    language("ne", Algorithm::Nepali, &[Script::Devanagari]),
    language("nl", Algorithm::Dutch, LATIN),
    language("no", Algorithm::Norwegian, LATIN),
    language("pl", Algorithm::Polish, LATIN),
    language("pt", Algorithm::Portuguese, LATIN),
    language("ro", Algorithm::Romanian, LATIN),
    RUSSIAN,
    language("sr", Algorithm::Serbian, &[Script::Latin, Script::Cyrillic]),
    language("st", Algorithm::Sesotho, LATIN),
    language("sv", Algorithm::Swedish, LATIN),
    language("ta", Algorithm::Tamil, &[Script::Tamil]),
    language("tr", Algorithm::Turkish, LATIN),
    language("uk", Algorithm::Ukrainian, &[Script::Cyrillic]),
    language("yi", Algorithm::Yiddish, &[Script::Hebrew]),
];

impl Language {
    /// Finds a language by its two- or three-letter code or its English name.
    pub fn find(name: &str) -> Option<&'static Self> {
        let algorithm = Algorithm::from_name(name).ok()?;
        LANGUAGES.iter().find(|known| known.algorithm == algorithm)
    }

    /// `chosen`, with English and Russian where it leaves their scripts free.
    pub fn in_force(chosen: Option<&'static Self>) -> impl Iterator<Item = &'static Self> {
        let free = move |default: &&Self| {
            chosen.is_none_or(|chosen| !chosen.scripts.contains(&default.scripts[0]))
        };
        (chosen.into_iter()).chain([&ENGLISH, &RUSSIAN].into_iter().filter(free))
    }

    /// The language of a folded word. Stemmers work on endings, so the last letter decides.
    pub fn of(word: &str, chosen: Option<&'static Self>) -> Option<&'static Self> {
        let script = match word.chars().next_back()? {
            'a'..='z' => Script::Latin,
            last => CodePointMapData::<Script>::new().get(last),
        };
        Self::in_force(chosen).find(|language| language.scripts.contains(&script))
    }

    pub fn is(&self, other: &Self) -> bool {
        self.algorithm == other.algorithm
    }

    /// Replaces a folded word with its stem, unless nothing would be left.
    pub fn stem(&self, word: &mut String, version: u32) {
        if version >= 2 && self.is(&RUSSIAN) {
            *word = russian::stem(word);
            return;
        }
        let stemmer = Stemmer::new(self.algorithm);
        let mut min_chars = 1;
        while let Cow::Owned(stem) = stemmer.stem(word)
            && stem != *word
            && stem.chars().count() >= min_chars
        {
            *word = stem;
            // One pass takes «альбомы» to «альбом», but «альбом» to «альб».
            if !self.is(&RUSSIAN) {
                break;
            }
            min_chars = 4;
        }
    }
}
