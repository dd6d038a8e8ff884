//! Scratch indexes, and seeded documents to fill them with.

use fastrand::Rng;
use lexmap::{
    Analyzer, Document, Index, Keyword, Reader, Settings, TfIdf, Weighting, WriterOptions,
};

pub struct Scratch {
    pub index: Index,
    pub folder: tempfile::TempDir,
}

impl Scratch {
    pub fn new(settings: Settings) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let index = Index::create_with(folder.path().join("index"), settings).unwrap();
        Self { index, folder }
    }

    /// Documents `a`, `b`, … with these texts.
    pub fn of(analyzer: Analyzer, texts: &[&str]) -> Self {
        let scratch = Self::new(Settings::new().analyzer(analyzer));
        let document = |(id, text): (char, &&str)| Document::new(id).text("text", *text);
        scratch.commit(('a'..).zip(texts).map(document), &[]);
        scratch
    }

    pub fn holding(settings: Settings, documents: &[Document]) -> Self {
        let scratch = Self::new(settings);
        scratch.commit(documents.iter().cloned(), &[]);
        scratch
    }

    /// The same live documents after a random history: several segments, replacements and deletes.
    pub fn churned(settings: Settings, documents: &[Document], random: &mut Rng) -> Self {
        let (scratch, mut shuffled) = (Self::new(settings), documents.to_vec());
        random.shuffle(&mut shuffled);
        for some in shuffled.chunks(documents.len() * 2 / 5 + 1) {
            let (mut puts, mut deletes) = (Vec::new(), Vec::new());
            for document in some {
                let ghost = |id| {
                    Document::new(id)
                        .text("text", "ghost w0 w1 w1 w7")
                        .keyword("label", "ghost")
                };
                match random.u32(..8) {
                    0 => puts.push(ghost(document.id().to_owned())),
                    1 => {
                        deletes.push(format!("{}-ghost", document.id()));
                        puts.extend(deletes.last().cloned().map(ghost));
                    }
                    _ => {}
                }
                puts.push(document.clone());
            }
            scratch.commit(puts, &[]);
            scratch.commit([], &deletes);
        }
        scratch
    }

    pub fn commit(&self, puts: impl IntoIterator<Item = Document>, deletes: &[String]) {
        let options = WriterOptions::new().auto_merge(false);
        let mut writer = self.index.writer_with(options).unwrap();
        puts.into_iter()
            .for_each(|document| writer.put(document).unwrap());
        deletes.iter().for_each(|id| writer.delete(id).unwrap());
        writer.commit().unwrap();
    }

    pub fn reader(&self) -> Reader {
        self.index.reader().unwrap()
    }

    pub fn tfidf(&self) -> TfIdf {
        self.reader().tfidf(Weighting::new()).unwrap()
    }
}

pub fn simple() -> Settings {
    Settings::new().analyzer(Analyzer::simple())
}

/// Words of very unequal frequency, with empty texts, copies and near copies among them. With
/// `everywhere`, every text has that word, and none is empty.
pub fn random_documents(random: &mut Rng, count: usize, everywhere: &str) -> Vec<Document> {
    let word =
        |random: &mut Rng| format!("w{} ", (count as f64 * 2.0).powf(random.f64()) as u32 - 1);
    let mut texts: Vec<String> = Vec::new();
    for n in 0..count {
        let text = match random.u32(..20) {
            0 => everywhere.to_owned(),
            1 if n > 0 => texts[random.usize(..n)].clone(),
            2..=4 if n > 0 => word(random) + &texts[random.usize(..n)],
            5 => word(random).repeat(random.usize(1..400)) + everywhere,
            _ => {
                (0..random.usize(1..25))
                    .map(|_| word(random))
                    .collect::<String>()
                    + everywhere
            }
        };
        texts.push(text);
    }
    let document = |(n, text): (usize, String)| {
        let label = ["x", "y", "z"][text.len() % 3];
        Document::new(format!("d{n}"))
            .text("text", text)
            .keyword("label", label)
    };
    texts.into_iter().enumerate().map(document).collect()
}

/// Documents `t0-0`, `t1-1`, … labelled by topic, whose words are half their topic's and half anyone's.
pub fn topical(random: &mut Rng, topics: usize, count: usize) -> Vec<Document> {
    let document = |n| {
        let topic = format!("t{}", n % topics);
        let words =
            (0..8).map(|_| format!("{topic}w{} any{} ", random.u32(..10), random.u32(..40)));
        let text: String = words.collect();
        Document::new(format!("{topic}-{n}"))
            .text("text", text)
            .keyword("label", topic)
    };
    (0..count).map(document).collect()
}

pub fn words(keywords: &[Keyword]) -> Vec<&str> {
    keywords.iter().map(Keyword::word).collect()
}

#[track_caller]
pub fn near(got: f32, wanted: f64) {
    let error = (f64::from(got) - wanted).abs();
    assert!(
        error <= 1e-6 * wanted.abs().max(1.0),
        "{got} is not {wanted}"
    );
}

#[track_caller]
pub fn fails<T>(result: lexmap::Result<T>, kind: lexmap::ErrorKind, phrase: &str) {
    let error = result.err().expect("it should fail");
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(phrase), "{error}");
}
