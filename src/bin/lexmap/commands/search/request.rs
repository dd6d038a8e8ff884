//! From the flags to a request.

use std::path::Path;

use lexmap::{Request, Synonyms};

use super::args::{Args, RankingArgs, Scorer};
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::{count, quoted, warn};
use crate::tfidf::weighting::{Idf, WeightingArgs};

impl Args {
    pub(super) fn request(&self) -> Result<Request> {
        let mut request = self.filters.request();
        request.text = (!self.query.is_empty()).then(|| self.query.join(" "));
        request.all = self.all;
        request.syntax = self.syntax;
        request.prefix = self.prefix;
        request.fuzzy = self.fuzzy;
        request.correct = self.correct;
        request.feedback = self.feedback;
        request.suggest = self.suggest;
        request.complete = self.complete;
        if let Some(path) = &self.synonyms {
            request.synonyms = vec![read_synonyms(path, self)?];
        }
        request.timeout = self.timeout;
        request.k = Some(self.k);
        request.offset = self.offset;
        request.count = self.count;
        request.explain = self.explain;

        // A batch and a TREC run print no documents and no snippets.
        let is_bare = self.queries.is_some() || self.trec;
        request.fields = self.fields.clone().or(is_bare.then(Vec::new));
        request.source = self.source;
        request.no_snippet = self.no_snippet || is_bare;

        request.sort = self.order.sort.clone();
        request.after = self.order.after.clone();
        request.group = self.order.group.clone();

        request.total = self.counts.total;
        request.facet = self.counts.facet.clone();
        request.facet_unfiltered = self.counts.facet_unfiltered.clone();
        request.facet_limit = self.counts.facet_limit;
        request.histogram = self.counts.histogram.clone();
        request.stats = self.counts.stats.clone();

        self.ranking.check(self.explain)?;
        self.ranking.fill(&mut request)?;
        Ok(request)
    }
}

impl RankingArgs {
    fn fill(&self, request: &mut Request) -> Result {
        request.weight = self.weight.clone();
        request.boost = self.boost.clone();
        request.boost_by = self.boost_by.clone();
        request.k1 = self.k1;
        request.b = self.b;
        if let Scorer::Tfidf = self.scorer {
            request.scorer = Some("tfidf".to_owned());
        }
        self.weighting.fill(request)
    }

    /// Refuses the flags of the scorer that is not in use.
    fn check(&self, explains: bool) -> Result {
        let mut weighting = self.weighting.clone();
        weighting
            .idf
            .take_if(|idf| matches!(idf, Idf::Positive | Idf::Robertson));
        let tunes_bm25 = self.k1.is_some() || self.b.is_some() || !self.weight.is_empty();
        match self.scorer {
            Scorer::Bm25 if weighting != WeightingArgs::default() => Err(Failure::usage(
                "the weighting flags need --scorer tfidf; bm25 takes only --idf positive or robertson",
            )),
            Scorer::Tfidf if tunes_bm25 || explains => Err(Failure::usage(
                "--k1, --b, --weight and --explain go with --scorer bm25",
            )
            .hint("`lexmap vectors INDEX ID` prints the weights that tfidf adds up")),
            _ => Ok(()),
        }
    }
}

/// The file's text, with a warning for what in it gives no synonyms.
fn read_synonyms(path: &Path, args: &Args) -> Result<String> {
    let text = input::read_to_string(path, args.input.encoding)?;
    let is_lone = |line: &str| {
        let is_remark = line.trim_start().starts_with('#');
        !is_remark && line.contains(char::is_alphanumeric) && Synonyms::parse(line).is_empty()
    };
    let mut lone = (1..).zip(text.lines()).filter(|(_, line)| is_lone(line));
    if let Some((number, line)) = lone.next() {
        let (path, line) = (path.display(), quoted(line));
        let lines = count(1 + lone.count() as u64, "such line");
        warn(format!(
            "{path}, line {number}: {line} has no synonym ({lines}); put commas between them"
        ));
    }
    if Synonyms::parse(&text).is_empty() {
        warn(format!("{} has no synonyms", path.display()));
    }
    Ok(text)
}
