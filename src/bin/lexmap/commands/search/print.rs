//! Answers as JSON and as a TREC run. `readable` has those for a person.

use std::io::Write;

use lexmap::{Hit, Reader, Response};

use super::Args;
use crate::failure::Result;
use crate::output::{Out, Safe, Style, Trec, json_line};

#[derive(serde::Serialize)]
struct Answer<'a> {
    query_id: &'a str,
    #[serde(flatten)]
    response: &'a Response,
}

pub struct Printer<'a> {
    pub(super) args: &'a Args,
    pub(super) reader: &'a Reader,
    pub(super) style: Style,
    json: bool,
}

impl<'a> Printer<'a> {
    pub fn new(args: &'a Args, reader: &'a Reader, json: bool) -> Self {
        Self {
            args,
            reader,
            style: Style::stdout(),
            json,
        }
    }

    pub fn print(&self, out: &mut Out, id: &str, response: &Response) -> Result {
        let is_batch = self.args.queries.is_some();
        let total = response.results().total().unwrap_or_default();
        if self.json {
            json_line(
                out,
                &Answer {
                    query_id: id,
                    response,
                },
            )?;
        } else if self.args.trec {
            self.trec(out, id, response.hits())?;
        } else if self.args.count {
            if is_batch {
                write!(out, "{}\t", Safe(id))?;
            }
            writeln!(out, "{total}")?;
            self.counts(out, response.results())?;
        } else {
            if is_batch {
                writeln!(out, "{}", self.style.strong(Safe(id)))?;
            }
            self.readable(out, response)?;
        }
        Ok(())
    }

    pub(super) fn first_rank(&self) -> usize {
        self.args.offset.saturating_add(1)
    }

    /// Evaluators ignore the ranks, and order equal scores by falling id, which is the reverse of
    /// the search's order. So each score is kept below the one before it, as an `f32`, which is how
    /// `trec_eval` reads it.
    fn trec(&self, out: &mut Out, id: &str, hits: &[Hit]) -> Result {
        /// Keeps the scores below 0 short, where the next float would take 45 digits.
        const MIN_STEP: f32 = 1e-9;
        let mut ceiling = f32::INFINITY;
        for (hit, rank) in hits.iter().zip(self.first_rank()..) {
            let score = hit.score().min(ceiling);
            ceiling = score.next_down().min(score - MIN_STEP);
            writeln!(
                out,
                "{} Q0 {} {rank} {score} lexmap",
                Trec(id),
                Trec(hit.id())
            )?;
        }
        Ok(())
    }
}
