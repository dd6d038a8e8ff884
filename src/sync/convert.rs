//! The option `pre`: another program that turns a file into text.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use ignore::overrides::{Override, OverrideBuilder};

use super::SyncOptions;
use super::readers::Fault;
use crate::error::{Error, Result};
use crate::limits;
use crate::records::message::quoted;

/// The longest wait between two looks at the program: too short for a person to notice.
const POLL: Duration = Duration::from_millis(50);

pub struct Converter<'a> {
    program: String,
    arguments: Vec<String>,
    globs: Override,
    options: &'a SyncOptions,
}

impl<'a> Converter<'a> {
    pub fn new(options: &'a SyncOptions) -> Result<Option<Self>> {
        let [pre, pre_glob] = ["pre", "pre_glob"].map(|key| options.spelling.of(key));
        let Some(command) = &options.pre else {
            if options.pre_glob.is_empty() {
                return Ok(None);
            }
            return Err(Error::invalid(format!("{pre_glob} goes with {pre}")));
        };
        // A program's own path may have spaces and backslashes.
        let is_path = Path::new(command).is_file();
        let words = if is_path {
            Some(vec![command.clone()])
        } else {
            shlex::split(command)
        };
        let Some((program, arguments)) = words.as_deref().and_then(<[_]>::split_first) else {
            return Err(Error::invalid(format!(
                "{pre} needs a command, with every quote closed"
            )));
        };
        let malformed = |error| Error::invalid(format!("{pre_glob}: {error}"));
        let mut globs = OverrideBuilder::new("");
        globs.case_insensitive(true).map_err(malformed)?;
        for glob in &options.pre_glob {
            globs.add(glob).map_err(malformed)?;
        }
        Ok(Some(Self {
            program: program.clone(),
            arguments: arguments.to_vec(),
            globs: globs.build().map_err(malformed)?,
            options,
        }))
    }

    pub fn takes(&self, relative: &Path) -> bool {
        !self.globs.matched(relative, false).is_ignore()
    }

    pub fn words(&self) -> (&str, &[String]) {
        (&self.program, &self.arguments)
    }

    /// What it prints for the file at `path`, which is absolute and so is never taken for a flag. A failure
    /// blames the file, unless the program does not start at all.
    pub fn run(&self, path: &Path) -> Result<File, Fault> {
        let input = File::open(path)?;
        let pre = self.options.spelling.of("pre");
        let broken = |error| {
            Fault::Run(Error::io(
                self.program.as_ref(),
                &format!("run it for {pre}"),
                error,
            ))
        };
        // Files, unlike pipes, never block the program, and never stay open in its children.
        let mut text = tempfile::tempfile().map_err(broken)?;
        let mut complaints = tempfile::tempfile().map_err(broken)?;
        let mut command = self.command(path);
        command.stdin(input);
        command.stdout(text.try_clone().map_err(broken)?);
        command.stderr(complaints.try_clone().map_err(broken)?);
        let mut child = command.spawn().map_err(broken)?;
        let status = self.wait(&mut child, &text).inspect_err(|_| {
            let _ = child.kill();
            let _ = child.wait();
        })?;
        if !status.success() {
            let complaint = first_line(&mut complaints).unwrap_or_default();
            return Err(Fault::File(format!(
                "{pre} failed ({status}): {}",
                quoted(&complaint)
            )));
        }
        text.rewind().map_err(broken)?;
        Ok(text)
    }

    fn command(&self, path: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.arguments.iter().map(|argument| match &**argument {
            "{}" => path.as_os_str(),
            _ => OsStr::new(argument),
        }));
        if !self.arguments.iter().any(|argument| argument == "{}") {
            command.arg(path);
        }
        command
    }

    fn wait(&self, child: &mut Child, output: &File) -> Result<ExitStatus, Fault> {
        let start = Instant::now();
        let [pre, pre_timeout] = ["pre", "pre_timeout"].map(|key| self.options.spelling.of(key));
        let seconds = self.options.pre_timeout;
        loop {
            self.options
                .writer
                .cancellation
                .check()
                .map_err(Fault::Run)?;
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if start.elapsed() > Duration::from_secs(seconds.into()) {
                return Err(Fault::File(format!(
                    "{pre} took over {seconds} s; {pre_timeout} allows more"
                )));
            }
            if output.metadata()?.len() > limits::DOCUMENT_BYTES as u64 {
                return Err(Fault::File(format!(
                    "{pre} printed more than a document can hold"
                )));
            }
            // Waiting a tenth of the time so far adds at most a tenth to it.
            thread::sleep((start.elapsed() / 10).clamp(Duration::from_micros(200), POLL));
        }
    }
}

fn first_line(file: &mut File) -> io::Result<String> {
    let mut start = Vec::new();
    file.rewind()?;
    file.take(1024).read_to_end(&mut start)?;
    Ok(String::from_utf8_lossy(&start)
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned())
}
