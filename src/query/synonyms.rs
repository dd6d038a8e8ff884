//! Groups of words that stand for each other.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use super::plan::Phrase;
use super::words::{self, Word};
use crate::analysis::Analyzer;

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
struct Table {
    analyzer: Analyzer,
    groups: Vec<Vec<Phrase>>,
    /// By a member's first term: its words, and its group's number.
    members: HashMap<String, Vec<(Vec<Word>, usize)>>,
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

    /// The length of the longest member that `words` start with, and that member's synonyms,
    /// itself included, sorted.
    pub(super) fn longest_at(
        &self,
        analyzer: &Analyzer,
        words: &[Word],
    ) -> Option<(usize, Vec<Phrase>)> {
        let table = self.table(analyzer);
        let candidates = table.members.get(&words.first()?.term)?;
        let found = candidates
            .iter()
            .filter(|(member, _)| starts_with(words, member));
        let length = found.clone().map(|(member, _)| member.len()).max()?;
        let longest = found.filter(|(member, _)| member.len() == length);
        let mut all: Vec<_> = longest
            .flat_map(|&(_, group)| &table.groups[group])
            .collect();
        all.sort_unstable();
        all.dedup();
        Some((length, all.into_iter().cloned().collect()))
    }

    fn table(&self, analyzer: &Analyzer) -> Arc<Table> {
        let mut tables = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(table) = tables.iter().find(|table| table.analyzer == *analyzer) {
            return table.clone();
        }
        let table = Arc::new(Table::new(&self.groups, analyzer));
        tables.truncate(TABLES - 1);
        tables.insert(0, table.clone());
        table
    }
}

/// Characters that are neighbours in the member must be neighbours in `words` too.
fn starts_with(words: &[Word], member: &[Word]) -> bool {
    let same = |(word, wanted): (&Word, &Word)| {
        word.term == wanted.term && (wanted.pair.is_none() || word.pair.is_some())
    };
    words.len() >= member.len() && words.iter().zip(member).all(same)
}

impl Table {
    fn new(groups: &[Vec<String>], analyzer: &Analyzer) -> Self {
        let mut table = Self {
            analyzer: analyzer.clone(),
            groups: vec![Vec::new(); groups.len()],
            members: HashMap::new(),
        };
        for (number, group) in groups.iter().enumerate() {
            for member in group {
                let words = words::cut(analyzer, member, false);
                if let Some(first) = words.first() {
                    table.groups[number].push(words::phrase(&words, 0));
                    let alike = table.members.entry(first.term.clone()).or_default();
                    alike.push((words, number));
                }
            }
        }
        table
    }
}

impl fmt::Debug for Synonyms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Synonyms").field(&self.groups).finish()
    }
}
