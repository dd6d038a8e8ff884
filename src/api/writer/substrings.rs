//! Which fields have an index of substrings. The index's metadata remembers their names.

use super::Writer;
use crate::api::Reader;
use crate::codec::varint::{self, Input};
use crate::document::FieldKind;
use crate::document::shape::same_name;
use crate::error::{Error, ErrorKind, Result};
use crate::segment::LiveSegment;
use crate::segment::sections::trigrams;

const KEY: &str = "lexmap.substrings";

fn decode(names: Option<&[u8]>) -> Vec<String> {
    let mut input = Input(names.unwrap_or_default());
    std::iter::from_fn(|| input.str().map(str::to_owned)).collect()
}

impl Reader {
    /// The fields that were given to [`Writer::index_substrings`].
    pub fn substring_fields(&self) -> Vec<String> {
        decode(self.metadata(KEY))
    }
}

impl Writer {
    /// Gives a text or keyword field an index of its substrings, with the next commit and from then on.
    /// That changes no answer, and makes [`Query::contains`](crate::Query::contains) and
    /// [`Query::regex`](crate::Query::regex) fast. It takes about twice the bytes of the field's text.
    /// Segments that have the field already are written again. The name matches in any letter case.
    ///
    /// # Errors
    /// [`ErrorKind::InvalidInput`] for a field of another kind, [`ErrorKind::NotStored`] for text that
    /// is not stored, and [`ErrorKind::Io`].
    pub fn index_substrings(&mut self, field: &str) -> Result<()> {
        self.check_running()?;
        crate::document::validate_field_name(field)?;
        match self.fields().find(|(name, _)| same_name(name, field)) {
            Some((_, kind)) if kind.is_keyword() => {}
            Some((_, FieldKind::Text)) | None if self.manifest.stores_documents => {}
            Some((_, FieldKind::Text | FieldKind::UnstoredText)) | None => {
                let message = format!(
                    "an index of substrings needs the text of {field:?}, which is not stored"
                );
                return Err(Error::new(ErrorKind::NotStored, message));
            }
            Some((_, kind)) => {
                return Err(Error::invalid(format!(
                    "an index of substrings needs a text or keyword field, and {field:?} is a {kind} field"
                )));
            }
        }
        if !self
            .substring_fields()
            .iter()
            .any(|name| same_name(name, field))
        {
            let mut names = self.metadata(KEY).unwrap_or_default().to_vec();
            varint::put_bytes(&mut names, field.as_bytes());
            self.attempt(Self::flush)?;
            self.set_metadata(KEY, names)?;
            self.pipeline.index_substrings(self.substring_fields());
        }
        self.add_missing_substrings()
    }

    pub(super) fn substring_fields(&self) -> Vec<String> {
        decode(self.metadata(KEY))
    }

    /// Writes the segments again that lack an index of substrings which they are to have.
    pub(super) fn add_missing_substrings(&mut self) -> Result<()> {
        let (named, stores) = (self.substring_fields(), self.manifest.stores_documents);
        let is_lacking = |segment: &LiveSegment| {
            let mut fields = (0..).zip(&segment.summary().fields);
            fields.any(|(number, field)| {
                trigrams::is_wanted(field, &named, stores)
                    && matches!(segment.trigrams(number), Ok(None))
            })
        };
        if !self.merges.state().segments.iter().any(is_lacking) {
            return Ok(());
        }
        self.merges.cancel();
        self.report_failed_merge()?;
        self.attempt(|writer| {
            let mut segments = writer.merges.state().segments.clone();
            for segment in segments.iter_mut().filter(|segment| is_lacking(segment)) {
                *segment = writer.merges.merger().add_substrings(segment, &named)?;
            }
            writer.merges.state().segments = segments;
            Ok(())
        })
    }
}
