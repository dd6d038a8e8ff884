//! What a file's path says of it.

use std::path::Path;

/// A path as a document's id, which has forward slashes on every system.
///
/// A name that is not UTF-8 is written with escapes. Another file could have that very spelling, so
/// `./` goes before it, which no other path has.
pub(super) fn id(path: &Path) -> String {
    let parts = path.iter().map(|part| match part.to_str() {
        Some(part) => part.to_owned(),
        None => format!("./{}", part.as_encoded_bytes().escape_ascii()),
    });
    Vec::from_iter(parts).join("/")
}

/// The lower-case extension, before any `.gz`.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    let extension = Path::new(name.strip_suffix(".gz").unwrap_or(&name)).extension();
    extension.unwrap_or_default().to_string_lossy().into_owned()
}
