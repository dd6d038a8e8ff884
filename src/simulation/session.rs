//! Drives a writer and the model side by side, and keeps track of the commits that may be on disk.

use std::sync::Arc;

use super::model::{self, Commit, Model, NOTE, WORDS, address};
use crate::merge::Merges;
use crate::storage::simulated::{Disk, Image};
use crate::{Analyzer, Document, ErrorKind, Index, Result, Settings, Value, Writer, WriterOptions};

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// A run of ids, and the version of their documents.
    Put {
        first: u8,
        count: u8,
        version: u8,
    },
    /// Gives a document a new version, and keeps its text.
    Update {
        id: u8,
        version: u8,
    },
    /// Gives each document that has a word, by its place in [`WORDS`], a `tree` and a `flag`.
    UpdateMatching(u8),
    /// Drops `flag`. With `text`, it also reverses each body, which is then analysed again.
    Alter {
        text: bool,
    },
    /// Gives `body` an index of substrings, and so writes again the segments that lack one.
    IndexSubstrings,
    Delete(u8),
    /// By a word's place in [`WORDS`].
    DeleteMatching(u8),
    Note(u8),
    Commit,
    Merge,
    Purge,
    /// Commits, and moves to this version of the analyzer. The model's words mean the same in each.
    Upgrade(u8),
    /// Takes in another index, of three ids from this one on.
    MergeFrom(u8),
    Rollback,
    /// Drops the writer. With `spill`, the next writes a segment for each put.
    Reopen {
        spill: bool,
        auto_merge: bool,
    },
    /// From now on merges run in the background, and only in the turns that they are given.
    MergeInBackground,
    /// Lets the merge thread pass this many of its stops.
    Advance(u8),
    /// Also closes the other handle, if there is one, which gives up its merges.
    WaitForMerges,
    /// Drops the writer and keeps its handle, as another process would. The merge threads of both
    /// handles pass this many stops, and the next writer is the other handle's.
    TakeTurns(u8),
}

impl Step {
    /// Any three bytes are a step.
    pub fn from_bytes([kind, a, b]: [u8; 3]) -> Self {
        match kind % 24 {
            0..=3 => Self::Put {
                first: a % 16,
                count: 1 + b % 4,
                version: b,
            },
            4 if b >= 240 => Self::Put {
                first: a % 16,
                count: b,
                version: a,
            },
            4 | 5 => Self::Delete(a % 16),
            6 => Self::DeleteMatching(a),
            7 if b >= 120 => Self::IndexSubstrings,
            7 => Self::Note(a),
            8..=11 => Self::Commit,
            12 if b < 80 => Self::Upgrade(1 + a % 2),
            12 if b >= 160 => Self::Purge,
            12 => Self::Merge,
            13 if b >= 120 => Self::Alter { text: a % 2 == 0 },
            13 => Self::MergeFrom(a % 16),
            14 => Self::Rollback,
            17 if b >= 120 => Self::UpdateMatching(a),
            16 | 17 => Self::Update {
                id: a % 16,
                version: b,
            },
            18 | 19 => Self::MergeInBackground,
            20..=22 => Self::Advance(1 + a % 4),
            23 if b >= 80 => Self::TakeTurns(a % 4),
            23 => Self::WaitForMerges,
            _ => Self::Reopen {
                spill: a % 2 == 0,
                auto_merge: b % 4 > 0,
            },
        }
    }
}

pub(super) struct Session {
    pub disk: Disk,
    pub writer: Option<Writer>,
    /// The handle of the next writer, if that is not to be a new one, and the handle whose turn it
    /// is not.
    handles: [Option<(Index, Arc<Merges>)>; 2],
    /// The last commit that returned, and all that were tried since. A crash must leave one of them.
    pub allowed: Vec<Commit>,
    /// How many segments were being merged when the merge thread last stopped.
    pub merging: usize,
    spill: bool,
    auto_merge: bool,
    /// What a rollback returns to.
    base: Model,
    working: Model,
}

impl Session {
    /// A process that starts on `image`, where one of `allowed` is.
    pub fn on(image: Image, allowed: Vec<Commit>) -> Self {
        Self {
            disk: image.into(),
            writer: None,
            handles: [None, None],
            allowed,
            merging: 0,
            spill: false,
            auto_merge: true,
            base: Model::default(),
            working: Model::default(),
        }
    }

    pub fn new() -> Self {
        Self::on(Image::default(), vec![None])
    }

    /// What a crash may leave during the step just taken, if `before` was allowed at its start.
    pub fn allowed_since(&self, before: Vec<Commit>) -> Vec<Commit> {
        let created = before
            .iter()
            .any(Option::is_none)
            .then(|| Some(Arc::default()));
        // The two lists overlap, and would double with each crash in a row.
        let is_gone = |old: &Commit| self.allowed.iter().all(|now| address(now) != address(old));
        before
            .into_iter()
            .filter(is_gone)
            .chain(created)
            .chain(self.allowed.clone())
            .collect()
    }

    /// The commit that a reader sees now, which must be an allowed one.
    pub fn visible(&self) -> Commit {
        model::identify(&self.disk.image(), &self.allowed).unwrap()
    }

    /// Opens the writer, and creates the index, if that is not yet done.
    pub fn open(&mut self) -> Result<()> {
        if self.writer.is_some() {
            return Ok(());
        }
        let kept = self.handles[0].take().map(|(index, _)| index);
        let index = match kept.map_or_else(|| Index::open_in(self.disk.storage()), Ok) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.allowed.push(Some(Arc::default()));
                let index = Index::create_in(self.disk.storage(), Settings::new())?;
                self.allowed = vec![Some(Arc::default())];
                index
            }
            opened => opened?,
        };
        self.base = Arc::unwrap_or_clone(self.visible().unwrap());
        self.working = self.base.clone();
        let options = WriterOptions::new().threads(1).auto_merge(self.auto_merge);
        self.writer =
            Some(index.writer_with(options.memory(if self.spill { 1 } else { 1 << 24 }))?);
        Ok(())
    }

    /// Stops the merges of every handle.
    #[cfg(test)]
    pub fn cancel_merges(&mut self) {
        (self.handles.iter().flatten()).for_each(|(_, merges)| merges.cancel());
        if let Some(writer) = &mut self.writer {
            writer.scheduler().cancel();
        }
    }

    pub fn apply(&mut self, step: Step) -> Result<()> {
        self.open()?;
        let writer = self.writer.as_mut().unwrap();
        let working = &mut self.working;
        match step {
            Step::Put {
                first,
                count,
                version,
            } => {
                for id in (0..if self.spill { count.min(30) } else { count })
                    .map(|n| first.wrapping_add(n))
                {
                    working.put(model::document(id, version));
                    writer.put(model::document(id, version))?;
                }
            }
            Step::Update { id, version } => {
                let id = format!("d{id}");
                let old = working.documents.get(&id).cloned();
                assert_eq!(writer.get(&id)?, old);
                if let Some(old) = old {
                    working.put(old.set("version", version));
                    writer.update(Document::new(id).number("version", version))?;
                }
            }
            Step::UpdateMatching(word) => {
                let word = WORDS[usize::from(word) % WORDS.len()];
                let changes = Document::new("")
                    .keyword("tree", word)
                    .boolean("flag", true);
                let mut updated = 0;
                for document in working.documents.values_mut() {
                    if model::words(document).any(|other| other == word) {
                        let tree = Value::Keyword(word.into());
                        *document = document.clone().set("tree", tree).set("flag", true);
                        updated += 1;
                    }
                }
                assert_eq!(writer.update_matching(word, &changes)?, updated);
            }
            Step::Alter { text } => {
                let convert = |document: Document| {
                    let mut words = Vec::from_iter(model::words(&document));
                    if text {
                        words.reverse();
                    }
                    let body = Value::Text(words.join(" "));
                    document.set("body", body)
                };
                for document in working.documents.values_mut() {
                    *document = convert(document.clone().without("flag"));
                }
                let flag = writer.fields().any(|(name, _)| name == "flag");
                writer.alter(flag.then_some(("flag", None)), |document| {
                    Ok(convert(document))
                })?;
            }
            Step::IndexSubstrings => writer.index_substrings("body")?,
            Step::Delete(id) => {
                working.documents.remove(&format!("d{id}"));
                writer.delete(&format!("d{id}"))?;
            }
            Step::DeleteMatching(word) => {
                let (word, before) = (
                    WORDS[usize::from(word) % WORDS.len()],
                    working.documents.len(),
                );
                (working.documents)
                    .retain(|_, document| model::words(document).all(|other| other != word));
                assert_eq!(
                    writer.delete_matching(word)?,
                    (before - working.documents.len()) as u64
                );
            }
            Step::Note(note) => {
                working.note = Some([note]);
                writer.set_metadata(NOTE, [note])?;
            }
            Step::Commit | Step::Merge | Step::Purge | Step::Upgrade(_) => {
                self.allowed.push(Some(Arc::new(working.clone())));
                let mut swept = Ok(0);
                match step {
                    Step::Merge => writer.merge()?,
                    Step::Purge => match writer.purge() {
                        Err(error) if !error.to_string().contains("the commit is made") => {
                            return Err(error);
                        }
                        made => swept = made,
                    },
                    Step::Upgrade(version) => {
                        writer.upgrade(Analyzer::standard().at_version(version.into()))?
                    }
                    _ => writer.commit()?,
                }
                self.allowed.drain(..self.allowed.len() - 1);
                self.base = working.clone();
                swept?;
            }
            Step::MergeFrom(first) => {
                let other = Index::create_in(Disk::default().storage(), Settings::new())?;
                let mut theirs = other.writer_with(WriterOptions::new().threads(1))?;
                for id in first..first + 3 {
                    working.put(model::document(id, u8::MAX));
                    theirs.put(model::document(id, u8::MAX))?;
                }
                theirs.commit()?;
                writer.merge_from(&[other.reader()?])?;
            }
            Step::Rollback => {
                *working = self.base.clone();
                writer.rollback()?;
            }
            Step::Reopen { spill, auto_merge } => {
                // Dropping the writer would wait too, but could not report a failure.
                writer.wait_for_merges()?;
                self.writer = None;
                self.spill = spill;
                self.auto_merge = auto_merge;
                return Ok(());
            }
            Step::MergeInBackground => writer.scheduler().step_by_hand(),
            Step::Advance(_) => {}
            Step::WaitForMerges => {
                let other = self.handles[1].take();
                other.map_or(Ok(()), |(index, _)| index.close())?;
                writer.wait_for_merges()?;
            }
            Step::TakeTurns(turns) => {
                self.handles[0] = Some((writer.index(), Arc::clone(writer.scheduler().merges())));
                self.writer = None;
                self.handles.swap(0, 1);
                self.merging = 0;
                for (_, merges) in self.handles.iter().flatten() {
                    self.merging += merges.advance(turns.into());
                    merges.take_failure()?;
                }
                return Ok(());
            }
        }
        let turns = match step {
            Step::Advance(turns) => turns.into(),
            _ => 0,
        };
        self.merging = writer.scheduler().advance(turns);
        writer.scheduler().take_failure()
    }
}
