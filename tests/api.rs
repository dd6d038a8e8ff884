//! What programs rely on that no signature shows, and the calls that only they make.

use std::error::Error as StdError;
use std::fmt::Debug;
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

use lexmap::*;

/// Fails to compile unless each type has the bounds.
macro_rules! assert_impl {
    ([$($bounds:tt)+]: $($type:ty),+ $(,)?) => {
        const _: () = {
            const fn has<T: $($bounds)+>() {}
            $(has::<$type>();)+
        };
    };
}

assert_impl!([Send + Sync + Unpin + Debug]: Matrix, WriterOptions);
assert_impl!([Send + Sync + Unpin + Debug + UnwindSafe + RefUnwindSafe]:
    Analyzer, Bm25Idf, Classifier, Cluster, Document, Duplicate, Error, ErrorKind, Explanation,
    FieldKind, Fusion, Hit, IdfForm, Index, Keyword, Norm, Number, Prediction, Query, Reader,
    Salvage, ScorePart, SearchOptions, Settings, Snippet, SnippetOptions, Stats, Subject, Synonyms,
    TfForm, TfIdf, Token, Training, TrainingMethod, Value, Vector, Weighting, Writer,
);
assert_impl!([Clone]: Fusion, Index, Query, Reader, Subject, TfIdf, Training);
assert_impl!([Clone + Default]:
    Analyzer, SearchOptions, Settings, SnippetOptions, Synonyms, Weighting, WriterOptions,
);
assert_impl!([Clone + PartialEq]:
    Analyzer, Classifier, Cluster, Document, Duplicate, Explanation, Hit, Keyword, Number,
    Prediction, ScorePart, Snippet, Stats, Token, Value, Vector, Weighting,
);
assert_impl!([Copy + Eq + Hash]:
    Bm25Idf, ErrorKind, FieldKind, IdfForm, Norm, TfForm, TrainingMethod,
);
assert_impl!([StdError + 'static]: Error);

fn lamps() -> (tempfile::TempDir, Index) {
    let folder = tempfile::tempdir().unwrap();
    let index = Index::create(folder.path()).unwrap();
    let mut writer = index.writer().unwrap();
    for id in ["a", "b"] {
        let lamp = Document::new(id).text("title", "Brass lamp");
        writer.put(lamp.text("body", "Rewired in oak")).unwrap();
    }
    writer.commit().unwrap();
    (folder, index)
}

fn count_elsewhere(items: impl Iterator + Send) -> usize {
    std::thread::scope(|scope| scope.spawn(|| items.count()).join().unwrap())
}

#[test]
fn iterators_can_move_to_another_thread() {
    let (_folder, index) = lamps();
    let reader = index.reader().unwrap();
    let tfidf = reader.tfidf(Weighting::new()).unwrap();
    assert_eq!(count_elsewhere(reader.documents()), 2);
    assert_eq!(count_elsewhere(reader.fields()), 2);
    assert_eq!(count_elsewhere(reader.analyzer().tokens("a b c")), 3);
    assert_eq!(count_elsewhere(tfidf.duplicates(0.9).unwrap()), 1);
    assert_eq!(count_elsewhere(tfidf.matrix().unwrap().rows()), 2);
}

#[test]
fn results_outlive_the_names_that_found_them() {
    let (_folder, index) = lamps();
    let reader = index.reader().unwrap();
    let tfidf = reader.tfidf(Weighting::new()).unwrap();
    let document = reader.get(&String::from("a")).unwrap().unwrap();
    let title = document.get_str(&String::from("title"));
    let bodies: Vec<_> = document.get_all(&String::from("body")).collect();
    let matrix = tfidf.matrix_of([&String::from("b")]).unwrap();
    assert_eq!((title, bodies.len()), (Some("Brass lamp"), 1));
    assert_eq!(matrix.ids().next().unwrap().unwrap(), "b");
}

#[test]
fn a_field_is_replaced_whole() {
    let note = Document::new("a").keyword("tag", "x").number("n", 1);
    let note = note.keyword("tag", "y");
    let tags: Vec<_> = note.get_all("tag").filter_map(Value::as_str).collect();
    assert_eq!((tags, note.get_str("n")), (vec!["x", "y"], None));
    assert_eq!(note.without("tag"), Document::new("a").number("n", 1));
}

#[test]
fn a_snippet_keeps_to_the_chosen_fields() {
    let (_folder, index) = lamps();
    let reader = index.reader().unwrap();
    let document = reader.get("a").unwrap().unwrap();
    let html = |options: SnippetOptions| {
        let snippet = reader.snippet_with("lamp", &document, &options).unwrap();
        snippet.map(|snippet| snippet.to_html())
    };
    let body = SnippetOptions::new().field("body");
    assert_eq!(html(body.clone().max_chars(7)).unwrap(), "Rewired");
    let either = html(body.field("title")).unwrap();
    assert_eq!(either, "Brass <mark>lamp</mark>");
    assert_eq!(html(SnippetOptions::new().field("notes")), None);
}

#[test]
fn settings_apply_only_to_an_index_that_is_new() {
    let folder = tempfile::tempdir().unwrap();
    let ids_only = Settings::new().store_documents(false);
    let created = Index::open_or_create_with(folder.path(), ids_only).unwrap();
    let opened = Index::open_or_create(folder.path()).unwrap();
    assert!(!created.stores_documents() && !opened.stores_documents());
}

#[test]
fn removed_metadata_is_gone_from_the_next_commit() {
    let (_folder, index) = lamps();
    let mut writer = index.writer().unwrap();
    writer.set_metadata("place", "17").unwrap();
    writer.commit().unwrap();
    writer.remove_metadata("place").unwrap();
    let mut reader = index.reader().unwrap();
    assert_eq!(reader.metadata("place"), Some(&b"17"[..]));
    writer.commit().unwrap();
    assert!(reader.refresh().unwrap());
    assert_eq!(reader.metadata("place"), None);
}
