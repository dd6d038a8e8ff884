//! The files of a folder, without the hidden and the ignored ones.
//!
//! The `ignore` crate matches the patterns. Its own walker is not used, since it lets a pattern
//! bring hidden files back, applies rules from above a repository, and blocks on a rules file that
//! is a pipe.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::interrupt;

/// What a walk comes upon. Paths are relative to the folder.
pub enum Found {
    File(PathBuf, Metadata),
    /// A link, a pipe or a device.
    Special(PathBuf),
    /// A file or a folder that is there, but that the system does not show.
    Unreadable(PathBuf, io::Error),
}

/// Visits what is under `folder` in order of name, leaving out the folder `except`. It fails only
/// if `folder` itself cannot be listed.
pub fn walk(folder: &Path, except: Option<&Path>, visit: &mut dyn FnMut(Found)) -> io::Result<()> {
    let root = folder.canonicalize()?;
    let mut rules = Rules::default();
    let ancestors = Vec::from_iter(root.ancestors());
    let repository = ancestors.iter().position(|folder| is_repository(folder));
    for above in ancestors[1..=repository.unwrap_or(0)].iter().rev() {
        rules.enter(above)?;
    }
    let mut walk = Walk {
        root: &root,
        except: except.and_then(|path| path.canonicalize().ok()),
        visit,
    };
    walk.folder(Path::new(""), rules)
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The patterns in force, the outermost first.
#[derive(Clone, Default)]
struct Rules {
    git: Vec<Rc<Gitignore>>,
    /// Those of `.ignore` files, which come before git's.
    own: Vec<Rc<Gitignore>>,
}

impl Rules {
    fn enter(&mut self, folder: &Path) -> io::Result<()> {
        if is_repository(folder) {
            self.git.clear();
            self.git
                .extend(patterns(folder, ".git/info/exclude")?.map(Into::into));
        }
        self.git
            .extend(patterns(folder, ".gitignore")?.map(Into::into));
        self.own
            .extend(patterns(folder, ".ignore")?.map(Into::into));
        Ok(())
    }

    fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let strongest_first = self.git.iter().chain(&self.own).rev();
        let mut verdicts = strongest_first.map(|patterns| patterns.matched(path, is_folder));
        let verdict = verdicts.find(|verdict| !verdict.is_none());
        verdict.is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Rules that cannot be read fail their folder, whose files they may be there to keep private.
fn patterns(folder: &Path, name: &str) -> io::Result<Option<Gitignore>> {
    let path = folder.join(name);
    if !path.is_file() {
        return Ok(None);
    }
    let named = |error: io::Error| io::Error::new(error.kind(), format!("{name}: {error}"));
    let bytes = fs::read(&path).map_err(named)?;
    let mut builder = GitignoreBuilder::new(folder);
    for line in encoding_rs::UTF_8.decode(&bytes).0.lines() {
        // Git, too, passes over a malformed pattern.
        let _ = builder.add_line(None, line);
    }
    builder.build().map(Some).map_err(io::Error::other)
}

struct Walk<'a> {
    root: &'a Path,
    except: Option<PathBuf>,
    visit: &'a mut dyn FnMut(Found),
}

impl Walk<'_> {
    fn folder(&mut self, relative: &Path, mut rules: Rules) -> io::Result<()> {
        interrupt::check()?;
        let folder = self.root.join(relative);
        let entries =
            fs::read_dir(&folder)?.map(|entry| entry.map(|entry| (entry.file_name(), entry)));
        let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let is_dotted = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
        if entries.iter().any(|(name, _)| is_dotted(name)) {
            rules.enter(&folder)?;
        }
        for (name, entry) in entries {
            if is_dotted(&name) {
                continue;
            }
            let relative = relative.join(name);
            if let Err(error) = self.entry(&entry, &relative, &rules) {
                (self.visit)(Found::Unreadable(relative, error));
            }
        }
        interrupt::check()
    }

    fn entry(&mut self, entry: &DirEntry, relative: &Path, rules: &Rules) -> io::Result<()> {
        let kind = entry.file_type()?;
        let has_rules = !(rules.git.is_empty() && rules.own.is_empty());
        if has_rules && rules.ignore(&entry.path(), kind.is_dir()) || is_marked_hidden(entry) {
            return Ok(());
        }
        if kind.is_file() {
            (self.visit)(Found::File(relative.to_owned(), entry.metadata()?));
        } else if !kind.is_dir() {
            (self.visit)(Found::Special(relative.to_owned()));
        } else if self.except != Some(entry.path()) {
            self.folder(relative, rules.clone())?;
        }
        Ok(())
    }
}

#[cfg(windows)]
fn is_marked_hidden(entry: &DirEntry) -> bool {
    use std::os::windows::fs::MetadataExt;
    const FILE_ATTRIBUTE_HIDDEN: u32 = 2;
    let attributes = entry.metadata().map(|metadata| metadata.file_attributes());
    attributes.is_ok_and(|attributes| attributes & FILE_ATTRIBUTE_HIDDEN != 0)
}

#[cfg(not(windows))]
fn is_marked_hidden(_: &DirEntry) -> bool {
    false
}
