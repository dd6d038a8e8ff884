//! `lexmap serve`.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;

use lexmap::{Index, Service, WriterOptions};

use super::open::{self, LockArgs};
use crate::failure::{Failure, Result};
use crate::output::{Out, SafeJson};

/// Answer JSON requests on standard input, one a line, for programs in any language
///
/// Each request is an object with an "op" (search, get, put, update, delete, batch, stats and
/// others) and any "id", which its answer repeats. A search's other keys are "text" and the long flags of `lexmap search`, with _
/// for - and a list for a repeatable one. Each request sees the latest commit. A bad one gets an
/// "error", and the process goes on until its input ends. It opens no socket.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lexmap serve shop.lexmap
  producer | lexmap serve part-1.lexmap --with part-2.lexmap")]
pub struct Args {
    /// The index's folder
    index: PathBuf,
    /// Another shard to search as one with INDEX, which alone takes changes; repeatable
    #[arg(long, value_name = "OTHER")]
    with: Vec<PathBuf>,
    /// Create the index if it is missing
    #[arg(long)]
    create: bool,
    #[command(flatten)]
    lock: LockArgs,
}

impl Args {
    pub fn run(self, out: &mut Out) -> Result {
        let index = if self.create {
            Index::open_or_create(&self.index)?
        } else {
            open::index(&self.index)?
        };
        let mut service =
            Service::new(index).writer_options(self.lock.add_to(WriterOptions::new()));
        for path in &self.with {
            service = service.with(open::index(path)?);
        }
        let unreadable = |error| Failure::new(format!("cannot read standard input: {error}"));
        while let Some(line) = next_line(&mut io::stdin().lock()).map_err(unreadable)? {
            if !line.trim_ascii().is_empty() {
                writeln!(out, "{}", SafeJson(&service.answer(&line)))?;
                out.flush()?;
            }
        }
        Ok(())
    }
}

/// Of a line past the limit, it keeps just enough for the service to refuse it.
fn next_line(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let room = Service::MAX_REQUEST_BYTES as u64 + 1;
    let length = input.take(room).read_until(b'\n', &mut line)?;
    if length as u64 == room && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
    }
    line.pop_if(|last| *last == b'\n');
    Ok((length > 0).then_some(line))
}
