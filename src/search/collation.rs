//! The order of keywords in a language's dictionary.

use std::cmp::Ordering;

use crate::error::{Error, Result};

#[cfg(feature = "collation")]
pub(super) struct Collator(icu_collator::CollatorBorrowed<'static>);

#[cfg(feature = "collation")]
impl Collator {
    pub fn new(locale: &str) -> Result<Self> {
        let refusal = || {
            Error::invalid(format!(
                "{locale:?} is not a locale; give one such as und, de, sv or zh"
            ))
        };
        // The shell's own spelling is `de_DE.UTF-8`.
        let tag = locale
            .trim()
            .split('.')
            .next()
            .unwrap_or_default()
            .replace('_', "-");
        let parsed = icu_locale_core::Locale::try_from_str(&tag).map_err(|_| refusal())?;
        let collator = icu_collator::Collator::try_new(parsed.into(), Default::default());
        collator.map(Self).map_err(|_| refusal())
    }

    pub fn compare(&self, a: &str, b: &str) -> Ordering {
        self.0.compare(a, b)
    }
}

#[cfg(not(feature = "collation"))]
pub(super) enum Collator {}

#[cfg(not(feature = "collation"))]
impl Collator {
    pub fn new(_locale: &str) -> Result<Self> {
        let message = "this build of lexmap lacks the feature `collation`";
        Err(Error::new(crate::error::ErrorKind::Unsupported, message))
    }

    pub fn compare(&self, _a: &str, _b: &str) -> Ordering {
        match *self {}
    }
}
