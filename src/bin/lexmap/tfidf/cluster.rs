//! `lexmap cluster`.

use std::io::Write;
use std::num::NonZero;
use std::path::PathBuf;

use super::open::SpaceArgs;
use super::words::listed;
use crate::failure::Result;
use crate::output::{Out, Safe, Style, count, json_line, object, paragraph, some_of};

/// Divide the documents into groups that are alike, by k-means
///
/// Clusters are numbered from 0, the largest first, and list their most typical documents first.
/// With --json it prints every document's cluster.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap cluster news.lexmap -k 20
  lexmap cluster news.lexmap -k 20 --min-df 5 --max-df 0.3 --seed 7 --json")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// How many clusters to make
    #[arg(short, value_name = "N")]
    k: NonZero<usize>,
    /// Fixes the random starts
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// With --json, print each cluster's size and words in place of its documents
    #[arg(long)]
    describe: bool,
    #[command(flatten)]
    space: SpaceArgs,
}

impl Args {
    pub fn run(self, out: &mut Out, json: bool) -> Result {
        let (_, tfidf) = self.space.open(&self.index, "Clustering")?;
        let style = Style::stdout();
        for (number, cluster) in tfidf.cluster(self.k.get(), self.seed)?.iter().enumerate() {
            let size = cluster.ids().len();
            if !json {
                let (name, size) = (format!("Cluster {number}"), count(size as u64, "document"));
                writeln!(
                    out,
                    "{}, {size}: {}",
                    style.name(name),
                    style.strong(Safe(&listed(cluster.words())))
                )?;
                paragraph(out, style, 4, &some_of(cluster.ids()), &[])?;
            } else if self.describe {
                let words = cluster.words();
                json_line(
                    out,
                    &object! { cluster: number, documents: size, words: words },
                )?;
            } else {
                for id in cluster.ids() {
                    json_line(out, &object! { id: id, cluster: number })?;
                }
            }
        }
        Ok(())
    }
}
