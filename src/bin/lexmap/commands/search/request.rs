//! From the flags to a request.

use std::path::Path;

use lexmap::{Request, Synonyms};

use super::args::Args;
use crate::failure::{Failure, Result};
use crate::input;
use crate::output::{count, quoted, warn};

impl Args {
    pub(super) fn request(&self) -> Result<Request> {
        // It refuses the flags of a weighting that contradict each other.
        let _ = self.ranking.weighting.weighting()?;
        let flags = serde_json::to_vec(self).map_err(Failure::new)?;
        let mut request = Request::from_json(flags).map_err(Failure::usage)?;
        request.text = (!self.query.is_empty()).then(|| self.query.join(" "));
        request.filter = self.filters.filter()?;
        if let Some(path) = &self.synonyms {
            request.synonyms = vec![read_synonyms(path, self)?];
        }
        // A batch and a TREC run print no documents and no snippets.
        if self.queries.is_some() || self.trec {
            request.fields.get_or_insert_default();
            request.no_snippet |= request.snippets.is_none();
        }
        Ok(request)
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
