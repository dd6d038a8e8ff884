//! `--pre`: another program that turns a file into text.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use ignore::overrides::{Override, OverrideBuilder};

use crate::failure::{Failure, Result};
use crate::input::{self, MAX_RECORD_BYTES, Unreadable};
use crate::interrupt;
use crate::output::quoted;

#[derive(clap::Args)]
#[command(next_help_heading = "Other formats")]
pub struct ConvertArgs {
    /// A command that prints a file's text, run without a shell. The file's path replaces {} or is
    /// the last argument, and the file is its standard input too
    #[arg(long, value_name = "COMMAND")]
    pre: Option<String>,
    /// The files to give to --pre, such as '*.pdf'; ! excludes; repeatable [default: all]
    #[arg(long, value_name = "GLOB", requires = "pre")]
    pre_glob: Vec<String>,
    /// The time that --pre may take for one file
    #[arg(long, value_name = "SECONDS", default_value_t = 60, requires = "pre")]
    pre_timeout: u32,
}

pub struct Converter {
    program: String,
    arguments: Vec<String>,
    globs: Override,
    timeout: Duration,
}

impl ConvertArgs {
    pub fn converter(&self) -> Result<Option<Converter>> {
        let Some(command) = &self.pre else {
            return Ok(None);
        };
        // A program's own path may have spaces and backslashes.
        let is_path = Path::new(command).is_file();
        let words = if is_path {
            Some(vec![command.clone()])
        } else {
            shlex::split(command)
        };
        let Some((program, arguments)) = words.as_deref().and_then(<[_]>::split_first) else {
            return Err(Failure::usage(
                "--pre needs a command, with every quote closed",
            ));
        };
        let mut globs = OverrideBuilder::new("");
        globs.case_insensitive(true).map_err(Failure::usage)?;
        for glob in &self.pre_glob {
            globs.add(glob).map_err(Failure::usage)?;
        }
        Ok(Some(Converter {
            program: program.clone(),
            arguments: arguments.to_vec(),
            globs: globs.build().map_err(Failure::usage)?,
            timeout: Duration::from_secs(self.pre_timeout.into()),
        }))
    }
}

impl Converter {
    pub fn takes(&self, relative: &Path) -> bool {
        !self.globs.matched(relative, false).is_ignore()
    }

    pub fn words(&self) -> (&str, &[String]) {
        (&self.program, &self.arguments)
    }

    /// The text of the file at `path`, which is absolute and so is never taken for a flag. A failure
    /// blames the file, unless the program does not start at all.
    pub fn run(&self, path: &Path) -> Result<String> {
        let input = File::open(path).map_err(Unreadable::from)?;
        let broken = |error| Failure::new(format!("cannot run --pre {}: {error}", self.program));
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
            return Err(Failure::input(format!(
                "--pre failed ({status}): {}",
                quoted(&complaint)
            )));
        }
        text.rewind().map_err(broken)?;
        input::decode(text)
            .map_err(|reason| Failure::input(format!("the output of --pre: {reason}")))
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

    fn wait(&self, child: &mut Child, output: &File) -> Result<ExitStatus> {
        let start = Instant::now();
        loop {
            interrupt::check()?;
            if let Some(status) = child.try_wait().map_err(Failure::new)? {
                return Ok(status);
            }
            if start.elapsed() > self.timeout {
                let seconds = self.timeout.as_secs();
                return Err(Failure::input(format!(
                    "--pre took over {seconds} s; --pre-timeout allows more"
                )));
            }
            if output
                .metadata()
                .is_ok_and(|output| output.len() > MAX_RECORD_BYTES as u64)
            {
                return Err(Unreadable::TooLarge.into());
            }
            // Waiting a tenth of the time so far adds at most a tenth to it.
            thread::sleep(
                (start.elapsed() / 10).clamp(Duration::from_micros(200), interrupt::POLL),
            );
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
