//! Reads the class of each document from a keyword field. It needs no stored text.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::mining::Space;
use crate::mining::labels::{Labels, UNLABELLED};
use crate::once::try_lock;
use crate::segment::records::ValueRef;

impl<'a> Space<'a> {
    pub(super) fn labels(&self, field: &str) -> Result<Arc<Labels>> {
        let kept = try_lock(&self.cache.labels).and_then(|kept| kept.clone());
        if let Some(labels) = kept.filter(|labels| labels.field == field) {
            return Ok(labels);
        }
        let labels = Arc::new(self.read_labels(field)?);
        if let Some(mut kept) = try_lock(&self.cache.labels) {
            *kept = Some(Arc::clone(&labels));
        }
        Ok(labels)
    }

    fn read_labels(&self, field: &str) -> Result<Labels> {
        self.refuse_if_empty()?;
        self.check_label_field(field)?;
        let mut members = BTreeMap::<&str, Vec<u32>>::new();
        for &doc in self.order()? {
            if let Some(label) = self.label(doc, field)? {
                members.entry(label).or_default().push(doc);
            }
        }
        if members.len() < 2 {
            return Err(Error::invalid(match members.keys().next() {
                None => format!("no document has a label in the field {field:?}"),
                Some(only) => format!(
                    "a classifier needs two or more classes, and every label in {field:?} is {only:?}"
                ),
            }));
        }
        let mut by_document = vec![UNLABELLED; self.documents()];
        for (class, docs) in (0..).zip(members.values()) {
            docs.iter()
                .for_each(|&doc| by_document[doc as usize] = class);
        }
        let classes = members
            .into_iter()
            .map(|(label, docs)| (label.to_owned(), docs.len() as u64));
        Ok(Labels {
            field: field.to_owned(),
            classes: classes.collect(),
            by_document,
        })
    }

    fn check_label_field(&self, field: &str) -> Result<()> {
        let fields = &self.corpus.fields;
        let fault = match fields.get(field) {
            Some(kind) if kind.is_keyword() => return Ok(()),
            Some(kind) => format!("{field:?} is a {kind} field"),
            None => format!("the index has no field {field:?}"),
        };
        Err(Error::invalid(format!(
            "{fault}, and labels must be in a keyword field"
        )))
    }

    /// An empty keyword is no label.
    fn label(&self, doc: u32, field: &str) -> Result<Option<&'a str>> {
        let (segment, doc) = self.locate(doc);
        let Some(wanted) = segment.summary().field_number(field) else {
            return Ok(None);
        };
        let mut labels = Vec::new();
        segment.attributes(doc, |number, value| match value {
            ValueRef::Keyword(label) if number == wanted && !label.is_empty() => labels.push(label),
            _ => {}
        })?;
        labels.dedup();
        match labels[..] {
            [first, second, ..] => Err(Error::invalid(format!(
                "the document {:?} has both {first:?} and {second:?} in {field:?}, and can be of only one class",
                segment.id(doc)?
            ))),
            _ => Ok(labels.pop()),
        }
    }
}
