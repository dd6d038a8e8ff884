//! The files of a folder, without the hidden and the ignored ones.
//!
//! The `ignore` crate matches the patterns. Its own walker is not used, since it lets a pattern
//! bring hidden files back, applies rules from above a repository, and blocks on a rules file that
//! is a pipe.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, Metadata};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// What a walk comes upon. Paths are relative to the folder.
pub enum Found {
    /// A regular file.
    File(PathBuf, Metadata),
    /// A subfolder, which is about to be listed.
    Folder(PathBuf, Metadata),
    /// A link, a pipe or a device.
    Special(PathBuf),
    /// A file or a folder that is there, but that the system does not show.
    Unreadable(PathBuf, io::Error),
}

/// Ends the walk by a break.
type Visit<'a> = dyn FnMut(Found) -> ControlFlow<()> + 'a;

/// Visits what is under `folder` in order of name, leaving out the folder `except`. It fails only
/// if `folder` itself cannot be listed.
pub fn walk(folder: &Path, except: Option<&Path>, visit: &mut Visit) -> io::Result<()> {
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
    walk.folder(Path::new(""), rules).map(drop)
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Where a repository keeps `info/exclude`. In a submodule or a linked worktree, `.git` is a file
/// that names another folder, and a worktree's own folder names the one that all of them share.
fn git_folder(repository: &Path) -> io::Result<PathBuf> {
    let follow = |base: &Path, name: &str, prefix: &str| {
        let target = text_of(&base.join(name))?;
        let target = target.map(|text| base.join(text.trim_start_matches(prefix).trim()));
        Ok::<_, io::Error>(target)
    };
    let own = follow(repository, ".git", "gitdir:")?;
    let own = own.unwrap_or_else(|| repository.join(".git"));
    Ok(follow(&own, "commondir", "")?.unwrap_or(own))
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
            let exclude = git_folder(folder)?.join("info/exclude");
            self.git.extend(patterns(folder, &exclude, true)?);
        }
        self.git
            .extend(patterns(folder, &folder.join(".gitignore"), true)?);
        self.own
            .extend(patterns(folder, &folder.join(".ignore"), false)?);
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
fn text_of(path: &Path) -> io::Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    let named =
        |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
    let bytes = fs::read(path).map_err(named)?;
    Ok(Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}

/// The rules that the file at `path` has for `folder`.
fn patterns(folder: &Path, path: &Path, are_git_s: bool) -> io::Result<Option<Rc<Gitignore>>> {
    let Some(text) = text_of(path)? else {
        return Ok(None);
    };
    let mut builder = GitignoreBuilder::new(folder);
    for line in text.lines() {
        let line = if are_git_s {
            &with_literal_braces(line)
        } else {
            line
        };
        // Git, too, passes over a malformed pattern.
        let _ = builder.add_line(None, line);
    }
    Ok(Some(Rc::new(builder.build().map_err(io::Error::other)?)))
}

/// Git has no alternatives, as `{a,b}` is to the `ignore` crate.
fn with_literal_braces(pattern: &str) -> String {
    let mut literal = String::new();
    let (mut is_escaped, mut is_in_class) = (false, false);
    for c in pattern.chars() {
        match c {
            _ if is_escaped => {}
            '[' | ']' => is_in_class = c == '[',
            '{' | '}' if !is_in_class => literal.push('\\'),
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
        literal.push(c);
    }
    literal
}

struct Walk<'a, 'v> {
    root: &'a Path,
    except: Option<PathBuf>,
    visit: &'a mut Visit<'v>,
}

impl Walk<'_, '_> {
    fn folder(&mut self, relative: &Path, mut rules: Rules) -> io::Result<ControlFlow<()>> {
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
            let flow = self.entry(&entry, &relative, &rules);
            let flow =
                flow.unwrap_or_else(|error| (self.visit)(Found::Unreadable(relative, error)));
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn entry(
        &mut self,
        entry: &DirEntry,
        relative: &Path,
        rules: &Rules,
    ) -> io::Result<ControlFlow<()>> {
        let kind = entry.file_type()?;
        let has_rules = !(rules.git.is_empty() && rules.own.is_empty());
        let is_left_out = has_rules && rules.ignore(&entry.path(), kind.is_dir())
            || is_marked_hidden(entry)
            || kind.is_dir() && self.except == Some(entry.path());
        if is_left_out {
            return Ok(ControlFlow::Continue(()));
        }
        let flow = (self.visit)(if kind.is_file() {
            Found::File(relative.to_owned(), entry.metadata()?)
        } else if kind.is_dir() {
            Found::Folder(relative.to_owned(), entry.metadata()?)
        } else {
            Found::Special(relative.to_owned())
        });
        if kind.is_dir() && flow.is_continue() {
            return self.folder(relative, rules.clone());
        }
        Ok(flow)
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
