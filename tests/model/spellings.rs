//! Completions, suggestions and what they match, under filters and deletions, beside a plain count
//! of the words that the visible documents write.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use lexmap::{
    Analyzer, Document, FieldKind, Index, Query, Reader, SearchOptions, Settings, WriterOptions,
};

use super::model::edits;

/// Several spellings to a stem, the later ones rare.
const WORDS: &str = "run terminal cafe running Running runs terminate Terminal café termination \
    terminations TERMINAL RUNNING Café cafes runner terminated dying die dies terminally Runs";
const TENANTS: [&str; 3] = ["a", "b", "c"];

/// By id: the tenant, and the words.
type Model = BTreeMap<String, (&'static str, BTreeSet<&'static str>)>;

fn bare(word: &str) -> String {
    word.to_lowercase().replace('é', "e")
}

fn term(word: &str) -> String {
    let token = Analyzer::standard().tokens(word).next().unwrap();
    token.term().to_owned()
}

/// The words of `documents` that have a `distance`, best first.
fn best<'m>(
    documents: impl Iterator<Item = &'m BTreeSet<&'static str>>,
    distance: impl Fn(&str) -> Option<usize>,
) -> Vec<&'static str> {
    let mut by_lower_case = BTreeMap::<String, (&str, usize)>::new();
    for word in documents.flatten() {
        let (greatest, count) = by_lower_case.entry(word.to_lowercase()).or_default();
        (*greatest, *count) = ((*greatest).max(*word), *count + 1);
    }
    let ranked = (by_lower_case.into_values())
        .filter_map(|(word, count)| Some((distance(&bare(word))?, Reverse(count), word)));
    BTreeSet::from_iter(ranked)
        .into_iter()
        .map(|each| each.2)
        .collect()
}

fn compare(reader: &Reader, model: &Model, rng: &mut Rng) {
    let tenant = TENANTS.get(rng.usize(..4)).copied();
    let filter = tenant.map_or(Query::everything(), |name| Query::keyword("tenant", name));
    let visible = || {
        let own = model
            .values()
            .filter(|(owner, _)| tenant.is_none_or(|name| name == *owner));
        own.map(|(_, words)| words)
    };
    let terms = BTreeMap::from_iter(WORDS.split_whitespace().map(|word| (word, term(word))));
    let has_term =
        |words: &BTreeSet<&str>, term: &str| words.iter().any(|word| terms[word] == term);
    for typed in ["r", "runni", "termin", "terminatio", "caf", "d", "dy"] {
        let limit = rng.usize(1..8);
        let options = SearchOptions::new().limit(limit);
        let completes = |word: &str| word.starts_with(typed).then_some(0);
        let wanted = best(visible(), completes);
        let found = reader.complete_matching(typed, &filter, &options).unwrap();
        assert_eq!(
            found,
            wanted[..limit.min(wanted.len())],
            "{typed} for {tenant:?}"
        );

        let wanted = best(
            visible().filter(|words| has_term(words, "runner")),
            completes,
        );
        let found = reader.complete_matching(&format!("runner {typed}"), &filter, &options);
        let wanted = wanted
            .iter()
            .take(limit)
            .map(|word| format!("runner {word}"));
        assert_eq!(
            found.unwrap(),
            Vec::from_iter(wanted),
            "{typed} for {tenant:?}"
        );

        let written = best(model.values().map(|(_, words)| words), completes);
        let own = term(typed);
        let is_match = |words: &&BTreeSet<_>| {
            has_term(words, &own) || written.iter().any(|word| has_term(words, &terms[word]))
        };
        let count = reader.count(Query::prefix(typed).filter(&filter)).unwrap();
        assert_eq!(count, visible().filter(is_match).count() as u64, "{typed}");
    }
    for typed in ["terminatoins", "runnign", "terminl", "dyinng"] {
        let near = |word: &str| Some(edits(typed, word)).filter(|&edits| edits <= 2);
        let found = reader.suggest_matching(typed, &filter, &SearchOptions::new());
        assert_eq!(
            found.unwrap().as_deref(),
            best(visible(), near).first().copied(),
            "{typed}"
        );
    }
}

#[test]
fn a_word_is_offered_only_as_a_visible_document_spells_it() {
    let words = Vec::from_iter(WORDS.split_whitespace());
    for seed in super::seeds(8) {
        let mut rng = Rng::with_seed(seed);
        let index = Index::in_memory_with(Settings::new().store_documents(rng.bool())).unwrap();
        let options = WriterOptions::new().threads(1).auto_merge(rng.bool());
        let mut writer = index.writer_with(options).unwrap();
        writer.declare_field("tenant", FieldKind::Keyword).unwrap();
        let mut model = Model::new();
        let ids = [8, 40, 900][seed as usize % 3];
        for _ in 0..8 {
            for _ in 0..rng.usize(1..ids) {
                let id = rng.usize(..ids).to_string();
                if rng.u8(..4) == 0 {
                    writer.delete(&id).unwrap();
                    model.remove(&id);
                    continue;
                }
                let text = (0..rng.usize(..5)).map(|_| words[(rng.f32().powi(3) * 22.0) as usize]);
                let text = Vec::from_iter(text);
                let tenant = TENANTS[(rng.f32().powi(4) * 3.0) as usize];
                let document = Document::new(&id).text("body", text.join(" "));
                writer.put(document.keyword("tenant", tenant)).unwrap();
                model.insert(id, (tenant, text.into_iter().collect()));
            }
            if rng.u8(..3) == 0 {
                writer.merge()
            } else {
                writer.commit()
            }
            .unwrap();
            index.check().unwrap();
            (0..2).for_each(|_| compare(&index.reader().unwrap(), &model, &mut rng));
        }
    }
}
