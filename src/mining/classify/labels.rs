//! Reads the class of each document from a keyword field. It needs no stored text.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::mining::Space;
use crate::mining::columns::Block;
use crate::mining::labels::{LabelText, Labels, UNLABELLED};
use crate::once::try_lock;
use crate::segment::postings::Postings;
use crate::segment::records::ValueRef;

impl<'a> Space<'a> {
    /// Runs `job` on the documents as they would be if the labels were not searchable.
    pub(super) fn with_labels<T>(
        &self,
        field: &str,
        job: impl FnOnce(&Space, &Labels) -> Result<T>,
    ) -> Result<T> {
        let labels = self.labels(field)?;
        if labels.text.is_none() {
            return job(self, &labels);
        }
        let space = Space {
            statistics: self.statistics.without(field),
            hidden: Some(&labels),
            ..self.clone()
        };
        job(&space, &labels)
    }

    fn labels(&self, field: &str) -> Result<Arc<Labels>> {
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
        let is_text = self
            .corpus
            .fields
            .get(field)
            .is_some_and(|kind| kind.is_text());
        Ok(Labels {
            text: is_text.then(|| self.label_text(field)).transpose()?,
            field: field.to_owned(),
            classes: classes.collect(),
            by_document,
        })
    }

    fn label_text(&self, field: &str) -> Result<LabelText> {
        let mut text = LabelText::default();
        text.lengths.resize(self.documents(), 0);
        for (ordinal, (segment, first)) in self.segments().enumerate() {
            let analyzer = self.analyzer.at_version(segment.analyzer_version());
            let mut analysed = HashMap::new();
            for doc in segment.live_docs() {
                self.job.check_cancelled()?;
                let (terms, length) = &*analysed
                    .entry(self.values(first + doc, field)?)
                    .or_insert_with_key(|values| analyzer.count_terms(values.iter().copied()));
                text.lengths[(first + doc) as usize] = *length;
                for (term, &count) in terms {
                    let counts = &mut text.terms.entry(term.clone()).or_default().counts;
                    counts.entry(ordinal).or_default().push((doc, count));
                }
            }
        }
        let mut block = Block::new();
        for (term, label) in &mut text.terms {
            let mut offsets = Vec::new();
            label.df = self.corpus.locate(term, &mut offsets)?;
            for (ordinal, (segment, offset)) in self.corpus.segments.iter().zip(offsets).enumerate()
            {
                let Some(offset) = offset else { continue };
                let mut postings = Postings::new(segment.list_at(offset)?, self.corpus.simd)?;
                let hidden = label.counts.get(&ordinal).map_or(&[][..], Vec::as_slice);
                block.read(&mut postings, hidden, 0..segment.documents(), |docs, _| {
                    let others = docs.iter().filter(|&&doc| segment.is_live(doc));
                    label.df = label.df.saturating_sub(others.count() as u64);
                })?;
            }
        }
        Ok(text)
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
    fn values(&self, doc: u32, field: &str) -> Result<Vec<&'a str>> {
        let (segment, doc) = self.locate(doc);
        let mut labels = Vec::new();
        segment.values(doc, |name, _, value| match value {
            ValueRef::Keyword(label) if name == field && !label.is_empty() => labels.push(label),
            _ => {}
        })?;
        Ok(labels)
    }

    fn label(&self, doc: u32, field: &str) -> Result<Option<&'a str>> {
        let mut labels = self.values(doc, field)?;
        labels.dedup();
        match labels[..] {
            [first, second, ..] => Err(Error::invalid(format!(
                "the document {:?} has both {first:?} and {second:?} in {field:?}, and can be of only one class",
                self.id(doc)?
            ))),
            _ => Ok(labels.pop()),
        }
    }
}
