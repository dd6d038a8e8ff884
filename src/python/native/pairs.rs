//! Hits and keywords as the plain pairs that Python gets.

use lexmap::{Hit, Keyword};

pub type Weighted = Vec<(String, f32)>;

pub fn words(keywords: &[Keyword]) -> Weighted {
    keywords
        .iter()
        .map(|keyword| (keyword.word().to_owned(), keyword.weight()))
        .collect()
}

pub fn pairs(hits: &[Hit]) -> Weighted {
    hits.iter()
        .map(|hit| (hit.id().to_owned(), hit.score()))
        .collect()
}
