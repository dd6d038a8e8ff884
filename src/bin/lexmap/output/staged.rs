//! Output files that take the place of earlier ones only once they are whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// A file that is written under a temporary name. Dropping it leaves the earlier file as it was.
pub struct StagedFile {
    pub file: File,
    /// The temporary name and the final one. A device or a pipe is written directly.
    rename: Option<(TempPath, PathBuf)>,
}

impl StagedFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let earlier = fs::metadata(path).ok();
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            let file = File::create(path)?;
            return Ok(Self { file, rename: None });
        }
        // A link stays a link to the new content.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(Path::new("."));
        let staged = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        let (file, temporary) = staged.into_parts();
        if let Some(earlier) = earlier {
            file.set_permissions(earlier.permissions())?;
        }
        let rename = Some((temporary, target));
        Ok(Self { file, rename })
    }

    pub fn publish(self) -> io::Result<()> {
        let Some((temporary, target)) = self.rename else {
            return Ok(());
        };
        self.file.sync_all()?;
        Ok(temporary.persist(target)?)
    }
}
