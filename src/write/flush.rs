//! Writes a buffer as a segment.

use super::buffer::{Buffer, Owner, PLACES_TO_AN_OWNER};
use super::resolve::Fresh;
use super::strings::Strings;
use super::words::PAIR;
use crate::commit::workspace::Workspace;
use crate::error::Result;
use crate::segment::column::ColumnWriter;
use crate::segment::dictionary::DictionaryWriter;
use crate::segment::file::{FileWriter, Tag};
use crate::segment::postings::{ListWriter, Stretch};
use crate::segment::stored::StoredWriter;
use crate::segment::summary::Summary;
use crate::segment::{LiveSegment, lengths, tags};

/// About this many tokens of a term are turned into postings at a time.
const STRETCH: usize = 2048;

/// `buffer` holds at least one document.
pub(super) fn flush(mut buffer: Buffer, workspace: &Workspace) -> Result<Fresh> {
    let summary = Summary::new(buffer.documents(), std::mem::take(&mut buffer.fields));
    let mut replaced = Vec::new();
    let segment = workspace.write_segment(|file| {
        write_terms(&mut buffer, &summary, file)?;
        write_keywords(&buffer, &summary, file)?;
        write_stored(&mut buffer, file)?;
        write_column(&buffer.attributes, tags::ATTRIBUTES, file)?;
        write_column(&buffer.layouts, tags::LAYOUTS, file)?;
        write_column(&buffer.ids, tags::IDS, file)?;
        replaced = write_id_dictionary(&buffer.ids, file)?;
        let longest = buffer.lengths.iter().copied().max().unwrap_or(0);
        lengths::write_lengths(file, longest, buffer.lengths.iter().copied())?;
        file.section(tags::SUMMARY, &[&summary.encode()])
    })?;
    let segment = LiveSegment::from(segment).without(&replaced)?;
    Ok(Fresh {
        segment,
        arrivals: buffer.arrivals,
    })
}

fn write_column(strings: &Strings, tag: Tag, file: &mut FileWriter) -> Result<()> {
    let mut column = ColumnWriter::default();
    strings
        .iter()
        .try_for_each(|string| column.push(file, string))?;
    column.finish(file, tag)
}

/// Gives the documents that a later one in the buffer replaces.
fn write_id_dictionary(ids: &Strings, file: &mut FileWriter) -> Result<Vec<u32>> {
    let (mut dictionary, mut replaced) = (DictionaryWriter::default(), Vec::new());
    for (id, docs) in ids.groups(&ids.sorted()) {
        if let Some((&last, earlier)) = docs.split_last() {
            dictionary.insert(file, id, last.into())?;
            replaced.extend_from_slice(earlier);
        }
    }
    dictionary.finish(file, tags::ID_DICTIONARY)?;
    Ok(replaced)
}

fn write_stored(buffer: &mut Buffer, file: &mut FileWriter) -> Result<()> {
    let mut stored = StoredWriter::default();
    let last = buffer.packer.as_mut().and_then(|packer| packer.take());
    for block in buffer.blocks.drain(..).chain(last) {
        stored.push(file, &block)?;
    }
    stored.finish(file)
}

fn write_keywords(buffer: &Buffer, summary: &Summary, file: &mut FileWriter) -> Result<()> {
    let (mut dictionary, mut list) = (DictionaryWriter::default(), ListWriter::new(summary));
    for (key, uses) in buffer.keywords.groups(&buffer.keywords.sorted()) {
        let mut docs: Vec<u32> = uses
            .iter()
            .map(|&at| buffer.keyword_docs[at as usize])
            .collect();
        docs.dedup();
        list.begin(docs.len() as u64);
        for doc in docs {
            let lengths = &[buffer.lengths[doc as usize]];
            list.extend(
                file,
                Stretch {
                    docs: &[doc],
                    frequencies: &[1],
                    lengths,
                    positions: &[0],
                },
            )?;
        }
        if let Some(offset) = list.finish(file)? {
            dictionary.insert(file, key, offset)?;
        }
    }
    dictionary.finish(file, tags::KEYWORDS)
}

fn write_terms(buffer: &mut Buffer, summary: &Summary, file: &mut FileWriter) -> Result<()> {
    let mut log = std::mem::take(&mut buffer.log);
    let terms = &buffer.words.terms;
    let sorted = terms.sorted();
    let mut term_of_word = vec![0; terms.len()];
    for (term, (_, words)) in (0..).zip(terms.groups(&sorted)) {
        words
            .iter()
            .for_each(|&word| term_of_word[word as usize] = term);
    }
    let (places, ends) = sort_log(&mut log, buffer, &term_of_word);
    drop(log);

    let (mut dictionary, mut list) = (DictionaryWriter::default(), ListWriter::new(summary));
    let (mut scratch, mut start) = (Scratch::default(), 0);
    for ((term, _), end) in terms.groups(&sorted).zip(ends) {
        let mut rest = &places[std::mem::replace(&mut start, end as usize)..end as usize];
        // Some tokens repeat within a document.
        list.begin(rest.len() as u64 * 2 / 3);
        while !rest.is_empty() {
            list.extend(
                file,
                scratch.take_stretch(&mut rest, &buffer.owners, &buffer.lengths),
            )?;
        }
        if let Some(offset) = list.finish(file)? {
            dictionary.insert(file, term, offset)?;
        }
    }
    dictionary.finish(file, tags::TERMS)
}

/// A counting sort. Gives every token's place, by term and then ascending, and each term's end.
fn sort_log(log: &mut [u32], buffer: &Buffer, term_of_word: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let mut cursors = vec![0_u32; term_of_word.len()];
    for entry in log.iter_mut() {
        let term = term_of_word[(*entry & !PAIR) as usize];
        cursors[term as usize] += 1;
        *entry = *entry & PAIR | term;
    }
    let mut total = 0;
    for cursor in &mut cursors {
        total += std::mem::replace(cursor, total);
    }
    let (mut places, mut start) = (vec![0; log.len()], 0);
    for value in &buffer.logged {
        let mut place = value.first_place.wrapping_sub(1);
        for entry in
            &log[std::mem::replace(&mut start, value.log_end as usize)..value.log_end as usize]
        {
            place = place.wrapping_add(u32::from(entry & PAIR == 0));
            let cursor = &mut cursors[(entry & !PAIR) as usize];
            places[*cursor as usize] = place;
            *cursor += 1;
        }
    }
    (places, cursors)
}

#[derive(Default)]
struct Scratch {
    docs: Vec<u32>,
    frequencies: Vec<u32>,
    lengths: Vec<u32>,
    positions: Vec<u32>,
}

impl Scratch {
    /// Turns the front of `places`, up to the end of some document, into postings.
    fn take_stretch(
        &mut self,
        places: &mut &[u32],
        owners: &[Owner],
        lengths: &[u32],
    ) -> Stretch<'_> {
        let owner = |place: u32| owners[(place / PLACES_TO_AN_OWNER) as usize];
        let least = places.len().min(STRETCH);
        let last = owner(places[least - 1]).doc;
        let tokens = least
            + places[least..]
                .iter()
                .take_while(|&&place| owner(place).doc == last)
                .count();
        let taken;
        (taken, *places) = places.split_at(tokens);
        for column in [&mut self.docs, &mut self.frequencies, &mut self.lengths] {
            column.resize(STRETCH, 0);
        }
        self.positions.resize(self.positions.len().max(tokens), 0);

        // Without a branch: each token overwrites its document's entry, and leaves its end there.
        let (mut posting, mut previous) = (usize::MAX, u32::MAX);
        for ((&place, position), end) in taken.iter().zip(&mut self.positions).zip(1..) {
            let Owner { doc, first_place } = owner(place);
            posting = posting.wrapping_add(usize::from(doc != previous));
            (self.docs[posting], self.frequencies[posting]) = (doc, end);
            (*position, previous) = (place - first_place, doc);
        }
        let (len, mut start) = (posting + 1, 0);
        for ((&doc, end), length) in self.docs[..len]
            .iter()
            .zip(&mut self.frequencies)
            .zip(&mut self.lengths)
        {
            *end -= std::mem::replace(&mut start, *end);
            *length = lengths[doc as usize];
        }
        Stretch {
            docs: &self.docs[..len],
            frequencies: &self.frequencies[..len],
            lengths: &self.lengths[..len],
            positions: &self.positions[..tokens],
        }
    }
}
