//! The literals that a value must have for a pattern to match it, after Cox (2012).

use regex_syntax::hir::{Class, Hir, HirKind};

/// A set of strings with more members costs more to look up than it tells.
const MAX_STRINGS: usize = 16;
/// No more of a literal is looked up, since each of its trigrams takes a lookup.
const MAX_LITERAL_BYTES: usize = 64;
/// Nor are more of the parts of a sequence.
const MAX_PARTS: usize = 8;
/// A shorter literal is in most values, and takes many lists to find.
const TELLING_BYTES: usize = 3;

#[derive(Debug, PartialEq)]
pub(crate) enum Needs {
    /// Not empty.
    Literal(Vec<u8>),
    /// The most telling first.
    All(Vec<Needs>),
    Any(Vec<Needs>),
}

/// One of a pattern's alternatives.
pub(crate) struct Branch {
    pub needs: Needs,
    /// Whether a value that has what it needs is a match.
    pub is_proof: bool,
}

type Strings = Vec<Vec<u8>>;

/// `None` if some match needs no literal. One with a line feed proves nothing `by_line`.
pub(super) fn branches(hir: &Hir, by_line: bool) -> Option<Vec<Branch>> {
    let alternatives = match hir.kind() {
        HirKind::Capture(group) => return branches(&group.sub, by_line),
        HirKind::Alternation(alternatives) => &alternatives[..],
        _ => std::slice::from_ref(hir),
    };
    let branch = |hir: &Hir| {
        let is_whole = |string: &Vec<u8>| {
            string.len() <= MAX_LITERAL_BYTES && !(by_line && string.contains(&b'\n'))
        };
        Some(Branch {
            needs: needs(hir)?,
            is_proof: hir.properties().look_set().is_empty()
                && strings(hir).is_some_and(|all| all.iter().all(is_whole)),
        })
    };
    alternatives.iter().map(branch).collect()
}

/// All the strings that it matches, if they are few. It takes every assertion to hold.
fn strings(hir: &Hir) -> Option<Strings> {
    let all = match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => vec![Vec::new()],
        HirKind::Literal(literal) => vec![literal.0.to_vec()],
        HirKind::Class(Class::Unicode(class)) => {
            let members = class.iter().flat_map(|range| range.start()..=range.end());
            members
                .take(MAX_STRINGS + 1)
                .map(|c| c.to_string().into_bytes())
                .collect()
        }
        HirKind::Class(Class::Bytes(class)) => {
            let members = class.iter().flat_map(|range| range.start()..=range.end());
            members.map(|byte| vec![byte]).collect()
        }
        HirKind::Capture(group) => strings(&group.sub)?,
        HirKind::Repetition(optional) if (optional.min, optional.max) == (0, Some(1)) => {
            strings(&optional.sub)?
                .into_iter()
                .chain([Vec::new()])
                .collect()
        }
        HirKind::Repetition(_) => return None,
        HirKind::Concat(parts) => (parts.iter()).try_fold(vec![Vec::new()], |starts, part| {
            product(&starts, &strings(part)?)
        })?,
        HirKind::Alternation(branches) => branches
            .iter()
            .map(strings)
            .collect::<Option<Vec<_>>>()?
            .concat(),
    };
    (all.len() <= MAX_STRINGS).then_some(all)
}

fn product(starts: &Strings, ends: &Strings) -> Option<Strings> {
    let joined = starts
        .iter()
        .flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat()));
    (starts.len() * ends.len() <= MAX_STRINGS).then(|| joined.collect())
}

fn any_of(strings: Strings) -> Option<Needs> {
    let literal = |mut string: Vec<u8>| {
        string.truncate(MAX_LITERAL_BYTES);
        (!string.is_empty()).then_some(Needs::Literal(string))
    };
    strings
        .into_iter()
        .map(literal)
        .collect::<Option<_>>()
        .map(Needs::Any)
}

/// `None` if it needs nothing.
fn needs(hir: &Hir) -> Option<Needs> {
    match hir.kind() {
        HirKind::Capture(group) => needs(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => needs(&repeated.sub),
        HirKind::Alternation(branches) => branches
            .iter()
            .map(needs)
            .collect::<Option<_>>()
            .map(Needs::Any),
        HirKind::Concat(parts) => {
            let (mut all, mut run) = (Vec::new(), vec![Vec::new()]);
            for part in parts {
                let own = strings(part);
                if let Some(longer) = own.as_ref().and_then(|own| product(&run, own)) {
                    run = longer;
                    continue;
                }
                all.extend(own.is_none().then(|| needs(part)).flatten());
                all.extend(any_of(std::mem::replace(
                    &mut run,
                    own.unwrap_or_else(|| vec![Vec::new()]),
                )));
            }
            all.extend(any_of(run));
            all.sort_by_key(|part| std::cmp::Reverse(part.bytes()));
            let telling = all
                .iter()
                .take_while(|part| part.bytes() >= TELLING_BYTES)
                .count();
            all.truncate(telling.clamp(1, MAX_PARTS));
            (!all.is_empty()).then_some(Needs::All(all))
        }
        _ => any_of(strings(hir)?),
    }
}

impl Needs {
    /// A value that meets it has a literal of at least this many bytes.
    fn bytes(&self) -> usize {
        match self {
            Self::Literal(literal) => literal.len(),
            Self::All(parts) => parts.first().map_or(0, Self::bytes),
            Self::Any(alternatives) => alternatives
                .iter()
                .map(Self::bytes)
                .min()
                .unwrap_or(usize::MAX),
        }
    }
}
