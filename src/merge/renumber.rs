//! Gives the live documents and the fields of a merge's inputs their numbers in its output.

use std::collections::HashMap;

use crate::commit::manifest::Fields;
use crate::document::FieldKind;
use crate::error::Result;
use crate::segment::LiveSegment;
use crate::segment::source::{Convert, Source};
use crate::segment::summary::{Field, Summary};
use crate::segment::updates::Updates;

/// A change of the index's fields, which the merge applies to each document.
#[derive(Clone, Copy)]
pub(super) struct Alteration<'a> {
    pub fields: &'a Fields,
    pub convert: &'a Convert<'a>,
}

pub(super) fn renumber<'a>(
    segments: &'a [LiveSegment],
    alteration: Option<Alteration<'a>>,
) -> Result<(Summary, Vec<Source<'a>>)> {
    let mut fields = MergedFields::default();
    let new_kind = |name: &str, kind| match alteration {
        Some(Alteration { fields, .. }) => fields.get(name).copied(),
        None => Some(kind),
    };
    let mut documents = 0;
    let mut sources = Vec::with_capacity(segments.len());
    for segment in segments {
        let own = (segment.summary().fields.iter()).zip(segment.live_field_tokens());
        let numbers =
            own.map(|(own, tokens)| fields.add(&own.name, new_kind(&own.name, own.kind), tokens));
        let mut source = Source::new(segment, documents, numbers.collect())?;
        source.convert = alteration.map(|alteration| alteration.convert);
        documents += segment.live_documents();
        // A document may gain a field that its segment lacks.
        if source.convert.is_some() {
            let mut stored = segment.stored();
            for doc in segment.live_docs() {
                for (name, value) in source.document(&mut stored, doc)?.fields() {
                    fields.add(name, Some(value.kind()), 0);
                }
            }
        } else {
            let patches = segment.updates().into_iter().flat_map(Updates::all);
            for (_, patch) in patches.filter(|&(doc, _)| segment.is_live(doc)) {
                for new in patch.values() {
                    fields.add(new.field, Some(new.kind()), 0);
                }
            }
        }
        sources.push(source);
    }
    Ok((Summary::new(documents, fields.list), sources))
}

#[derive(Default)]
struct MergedFields {
    list: Vec<Field>,
    numbers: HashMap<String, usize>,
}

impl MergedFields {
    /// Gives the field's number, or one that no field has if it is dropped or only stored.
    fn add(&mut self, name: &str, kind: Option<FieldKind>, tokens: u64) -> u32 {
        let Some(kind) = kind.filter(|&kind| kind != FieldKind::Stored) else {
            return u32::MAX;
        };
        let number = self.numbers.get(name).copied().unwrap_or(self.list.len());
        if number == self.list.len() {
            let name = name.to_owned();
            self.numbers.insert(name.clone(), number);
            self.list.push(Field {
                name,
                kind: kind.with_metric(None),
                tokens: 0,
            });
        }
        self.list[number].tokens += tokens;
        number as u32
    }
}
