//! Groups of words that stand for each other.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::phrases;
use super::plan::Phrase;
use crate::analysis::{Analyzer, QueryWord, StopWords};
use crate::cancel::Cancellation;
use crate::error::Result;
use crate::once::try_lock;

/// Tables kept for the analyzers last used. A program seldom has more than one.
const TABLES: usize = 4;

/// Groups of words or phrases that match each other, for [`Query::synonyms`](crate::Query::synonyms).
///
/// Members are analysed like any text, so one form of each word is enough. The first search takes
/// time in step with the list. Later ones, with this value or its clones, cost a lookup per word.
///
/// ```
/// use lexmap::{Query, Synonyms};
///
/// let synonyms = Synonyms::parse("car, automobile\n电脑，计算机").group(["NYC", "New York"]);
/// let query = Query::text("cars in new york").synonyms(&synonyms);
/// ```
#[derive(Clone, Default)]
pub struct Synonyms {
    groups: Arc<Vec<Vec<String>>>,
    tables: Arc<Mutex<Vec<Arc<Table>>>>,
}

/// The groups as one analyzer sees them.
pub(super) struct Table {
    analyzer: Analyzer,
    groups: Vec<Vec<Phrase>>,
    /// By their first terms.
    members: HashMap<String, Vec<Member>>,
}

struct Member {
    /// Each word's term, and whether it makes a bigram with the next.
    words: Vec<(String, bool)>,
    group: usize,
}

impl Synonyms {
    /// No groups.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads one group a line, with commas between its members. Full-width commas, `、`, semicolons
    /// and tabs serve too, and so does `=>`, since members are equals. Lines that start with `#`
    /// are passed over, as are those with fewer than two members.
    pub fn parse(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']);
        (lines.filter(|line| !line.trim_start().starts_with('#'))).fold(Self::new(), |all, line| {
            let separators = [',', '，', '、', '،', ';', '；', '\t'];
            let members = line.split("=>").flat_map(|side| side.split(separators));
            all.group(members.map(|member| member.trim().trim_matches('"')))
        })
    }

    /// Adds a group. A word in several groups matches the members of all of them, but those members
    /// do not thereby match each other.
    #[must_use]
    pub fn group(mut self, members: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let members = members.into_iter().map(|member| member.as_ref().to_owned());
        let members: Vec<String> = members.filter(|member| !member.is_empty()).collect();
        if members.len() > 1 {
            Arc::make_mut(&mut self.groups).push(members);
            self.tables = Arc::default();
        }
        self
    }

    /// Whether there are no groups.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub(super) fn table(
        &self,
        analyzer: &Analyzer,
        cancellation: &Cancellation,
    ) -> Result<Arc<Table>> {
        let fits = |table: &&Arc<Table>| {
            table.analyzer == *analyzer && table.analyzer.version() == analyzer.version()
        };
        if let Some(table) = try_lock(&self.tables).and_then(|kept| kept.iter().find(fits).cloned())
        {
            return Ok(table);
        }
        let table = Arc::new(Table::new(&self.groups, analyzer, cancellation)?);
        if let Some(mut kept) = try_lock(&self.tables) {
            kept.retain(|other| !fits(&other));
            kept.truncate(TABLES - 1);
            kept.insert(0, table.clone());
        }
        Ok(table)
    }
}

impl Member {
    /// Characters that are neighbours in the member must be neighbours in `words` too.
    fn starts(&self, words: &[QueryWord]) -> bool {
        let same = |(word, (term, has_bigram)): (&QueryWord, &(String, bool))| {
            word.term == *term && (!has_bigram || word.bigram.is_some())
        };
        words.len() >= self.words.len() && words.iter().zip(&self.words).all(same)
    }
}

impl Table {
    /// Those of all the members, in no order.
    pub fn first_terms(&self) -> impl Iterator<Item = &str> {
        self.members.keys().map(String::as_str)
    }

    fn new(
        groups: &[Vec<String>],
        analyzer: &Analyzer,
        cancellation: &Cancellation,
    ) -> Result<Self> {
        let mut table = Self {
            analyzer: analyzer.clone(),
            groups: vec![Vec::new(); groups.len()],
            members: HashMap::new(),
        };
        for (group, members) in groups.iter().enumerate() {
            cancellation.check()?;
            for member in members {
                let words = analyzer.query_words(member, StopWords::Kept, cancellation)?;
                match &words[..] {
                    [] => continue,
                    [word] => table.groups[group].extend(phrases::forms(word)),
                    _ => table.groups[group].push(phrases::phrase(&words, 0)),
                }
                let alike = table.members.entry(words[0].term.clone()).or_default();
                let words = words
                    .into_iter()
                    .map(|word| (word.term, word.bigram.is_some()));
                alike.push(Member {
                    words: words.collect(),
                    group,
                });
            }
        }
        Ok(table)
    }

    /// The length of the longest member that `words` start with, and that member's synonyms,
    /// itself included, sorted.
    pub fn longest_at(&self, words: &[QueryWord]) -> Option<(usize, Vec<Phrase>)> {
        let candidates = self.members.get(&words.first()?.term)?;
        let found = candidates.iter().filter(|member| member.starts(words));
        let length = found.clone().map(|member| member.words.len()).max()?;
        Some((
            length,
            self.synonyms_of(found.filter(|member| member.words.len() == length)),
        ))
    }

    /// The synonyms of the one word that has `term`, sorted.
    pub fn of_term(&self, term: &str) -> Vec<Phrase> {
        let candidates = self.members.get(term).into_iter().flatten();
        self.synonyms_of(candidates.filter(|member| member.words.len() == 1))
    }

    fn synonyms_of<'m>(&self, members: impl Iterator<Item = &'m Member>) -> Vec<Phrase> {
        let mut all: Vec<_> = members
            .flat_map(|member| &self.groups[member.group])
            .collect();
        all.sort_unstable();
        all.dedup();
        all.into_iter().cloned().collect()
    }
}

impl PartialEq for Synonyms {
    fn eq(&self, other: &Self) -> bool {
        self.groups == other.groups
    }
}

impl fmt::Debug for Synonyms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Synonyms").field(&self.groups).finish()
    }
}
