//! Small indexes that use every part of the format, and questions that read every part.

use crate::storage::simulated::{Disk, Image};
use crate::{
    Date, Document, Hit, Index, Nearest, Query, Reader, Result, Results, SearchOptions, Settings,
    Step, Subject, Weighting, WriterOptions,
};

/// The start of the `n`th day from 1970 on.
pub(super) fn day(n: u32) -> Date {
    Date::from_micros(i64::from(n) * 86_400_000_000)
}

/// Every kind of stored field and value, with several values to a field.
pub(super) fn rich(n: u32) -> Document {
    let bodies = [
        "oak elm oak ash",
        "elm oak",
        "дуб oak 橡树林",
        "",
        "Oaken fir élm ash oak oak",
    ];
    Document::new(n.to_string())
        .text("title", ["oak", "fir", "elm yew"][n as usize % 3])
        .text("body", bodies[n as usize % 5])
        .keyword("tag", ["red", "green"][n as usize % 2])
        .number("year", 1990 + n % 40)
        .text("body", ["", "yew oak"][n as usize % 2])
        .number("year", -0.5 * f64::from(n % 3))
        .date("day", day(n * 11))
        .boolean("sold", n % 4 == 1)
        .text_keyword("name", ["Oak", "ashTree"][n as usize % 2])
        .stored("note", "kept")
        .bytes("raw", n.to_le_bytes())
        .vector("point", [1.0, n as f32])
}

pub(super) fn embedding(n: u32) -> [f32; 26] {
    std::array::from_fn(|at| ((n + 2) * (at as u32 + 3) % 53) as f32 - 20.0)
}

/// Over 128 of these make lists of several blocks: `oak` and `elm` are bitmaps.
pub(super) fn dense(n: u32) -> Document {
    let bodies = ["oak elm", "elm oak oak", "oak ash elm", "oak elm fir elm"];
    let mut document = Document::new(n.to_string()).text("body", bodies[(n * n / 7) as usize % 4]);
    // Just enough for the segment to have codes.
    if n < 50 {
        document = document.vector("emb", embedding(n));
    }
    if n % 40 == 7 {
        document.text("title", "oak yew")
    } else {
        document
    }
}

/// Over 4,300 of these make `oak` and `elm` lists of gaps in several blocks.
pub(super) fn sparse(n: u32) -> Document {
    let body = match (n % 33, n % 34) {
        (0, 0..=16) => "oak elm",
        (0, _) => "oak ash oak",
        (_, 0) => "elm",
        _ => "",
    };
    Document::new(n.to_string()).text("body", body)
}

/// An index with one segment for each of `commits`.
pub(super) fn index(settings: Settings, commits: impl IntoIterator<Item = Vec<Document>>) -> Image {
    let disk = Disk::default();
    let index = Index::create_in(disk.storage(), settings).unwrap();
    let mut writer = index.writer_with(options()).unwrap();
    writer.set_metadata("log", "place").unwrap();
    if index.stores_documents() {
        writer.index_substrings("title").unwrap();
    }
    for documents in commits {
        documents
            .into_iter()
            .for_each(|document| writer.put(document).unwrap());
        writer.commit().unwrap();
    }
    disk.image()
}

/// Moves all that the log holds into files, and ends it.
#[cfg(test)]
pub(super) fn end_log(writer: &mut crate::Writer) {
    let publisher = &mut writer.scheduler().state().publisher;
    let current = publisher.current().clone();
    (publisher.publish_afresh(current.manifest, current.segments)).unwrap();
}

pub(super) fn options() -> WriterOptions {
    WriterOptions::new().threads(1).auto_merge(false)
}

#[derive(Debug, PartialEq)]
pub(super) enum Answer {
    Hits(Vec<Hit>),
    Results(Results),
    Count(u64),
    Scores(Vec<Option<f32>>),
    Documents(Vec<Document>),
}

/// Each answer depends on the live documents alone.
pub(super) fn answers(reader: &Reader) -> Vec<Result<Answer>> {
    let queries = [
        Query::text("oak"),
        Query::text("oak elm ash 橡树"),
        Query::text("oak elm").all_words(),
        Query::phrase("oak elm"),
        Query::near("ash oak", 2),
        Query::text("oak").field("body").must_not("fir"),
        Query::prefix("oa"),
        Query::wildcard("*ken"),
        Query::regex("name", "sh.r"),
        Query::text("oek").with_typos(),
        Query::text("elm").filter(Query::keyword("tag", "red")),
        Query::range("year", 1992..2000).must(Query::ids(["2", "3", "131"])),
        Query::date_range("day", day(20)..day(1000)).must_not(Query::keyword("sold", "true")),
        Query::keyword_prefix("name", "O").must(Query::has("tag")),
        Query::text("oak").boost_by("year", 0.5),
    ];
    let top = SearchOptions::new().limit(3);
    let mut answers = Vec::new();
    for query in &queries {
        answers.push(reader.search_with(query, &top).map(Answer::Hits));
        answers.push(reader.count(query).map(Answer::Count));
    }
    if reader.stores_documents() {
        let pattern = Query::regex("title", "m yew|^o.k$|r");
        answers.push(reader.count(pattern).map(Answer::Count));
    }
    let counted = top
        .clone()
        .total(true)
        .facet("tag")
        .facet("name")
        .stats("year");
    for options in [
        counted.histogram("day", Step::Month),
        top.clone().sort_descending("day").sort("tag"),
        top.clone().sort("year").group("name"),
    ] {
        answers.push(reader.results(&queries[0], &options).map(Answer::Results));
    }
    for nearest in [
        Nearest::new("point", [1.0, 2.0]).with_words("oak"),
        Nearest::new("emb", embedding(7)),
    ] {
        let options = top.clone().total(true).nearest(nearest);
        answers.push(
            reader
                .results(Query::everything(), &options)
                .map(Answer::Results),
        );
    }
    let weighted = top.clone().weight("body", 2.0);
    answers.push(reader.search_with(&queries[1], &weighted).map(Answer::Hits));
    answers.push(
        reader
            .score_ids(&queries[3], ["0", "4", "132"], &top)
            .map(Answer::Scores),
    );
    let explained = reader.explain(&queries[1], "0", &top);
    answers.push(explained.map(|parts| Answer::Count(parts.is_some().into())));
    for id in ["0", "4", "132", "none"] {
        answers.push(
            reader
                .get(id)
                .map(|found| Answer::Documents(Vec::from_iter(found))),
        );
    }
    answers.push(Ok(Answer::Count(reader.stats().tokens())));
    if reader.stats().documents() < 1000 {
        let tfidf = reader.tfidf(Weighting::new()).map(|tfidf| tfidf.threads(1));
        let similar = tfidf.and_then(|tfidf| tfidf.similar(Subject::Text("oak ash"), 3));
        answers.push(similar.map(Answer::Hits));
    }
    answers
}
