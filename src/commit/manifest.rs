//! The manifest: all that one commit is, and the log that has the commits after it.
//!
//! The members of [`Encoded`] are the same in format versions 1 and 2, but for the width of a
//! kind's code. All else is an *extension*: [`Manifest::extensions`] writes each, and [`Manifest::read_extension`] reads it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use bincode::{Decode, Encode};

use crate::analysis::{Analyzer, AnalyzerSpec};
use crate::document::FieldKind;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::segment::file::{IfUnknown, Stamp, Tag};

const MAGIC: [u8; 8] = *b"lexmapIX";
/// The version that is written. Every earlier one is read.
pub(crate) const FORMAT_VERSION: u32 = 2;
/// The magic, the checksum, the version and the generation: enough to tell two manifests apart.
pub(crate) const HEAD_BYTES: usize = 24;
/// The most that a manifest takes, on disk or once decoded.
pub(crate) const MAX_BYTES: usize = 64 << 20;

/// The extension in which version 1 has the fields whose kinds release 0.1 lacks.
const KINDS: Tag = *b"KIND";
/// The extension that marks an index as [provisional](Manifest::is_provisional).
const PROVISIONAL: Tag = *b"PROV";
/// The extension that names the [log](Manifest::log).
const LOG: Tag = *b"LOGF";

/// The kind of every field that an index has had.
pub(crate) type Fields = BTreeMap<String, FieldKind>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Manifest {
    /// One more with each publication.
    pub generation: u64,
    pub analyzer: AnalyzerSpec,
    pub stores_documents: bool,
    pub fields: Fields,
    pub metadata: BTreeMap<String, Vec<u8>>,
    pub segments: Vec<SegmentFiles>,
    pub log: Option<LogFile>,
    /// The index was created for a writer that has not committed, so it is empty and may go.
    pub is_provisional: bool,
    /// The strictest rule among the extensions read that this release does not know.
    pub unknown_extensions: IfUnknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SegmentFiles {
    pub segment: Stamp,
    pub deletions: Option<Stamp>,
    /// The live documents, so that their number is known even if the files are lost.
    pub live: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub(crate) struct LogFile {
    pub id: u128,
    pub len: u32,
}

pub(super) type EncodedStamp = (u128, u64, u32);
/// Names, each with the code of its kind, which is a `u8` in version 1.
type EncodedFields<Code> = Vec<(String, Code)>;
/// A tag, the rule for a release that does not know it, and the content.
type Extension = (Tag, u32, Vec<u8>);

/// The members in the order of the file.
#[derive(Encode, Decode)]
struct Encoded<Code = u32> {
    generation: u64,
    analyzer: (String, u32, Option<String>, Option<Vec<String>>),
    stores_documents: bool,
    fields: EncodedFields<Code>,
    metadata: Vec<(String, Vec<u8>)>,
    segments: Vec<(EncodedStamp, Option<EncodedStamp>, u32)>,
    extensions: Vec<Extension>,
}

/// Why a manifest whose checksum is right cannot be used.
enum Unreadable {
    Malformed,
    TooNew,
}

fn config() -> impl bincode::config::Config {
    bincode::config::standard()
        .with_little_endian()
        .with_fixed_int_encoding()
        .with_limit::<MAX_BYTES>()
}

pub(super) fn encode_value(value: impl Encode) -> Option<Vec<u8>> {
    bincode::encode_to_vec(value, config()).ok()
}

/// The value that `bytes` start with, and the number of bytes after it.
fn decode_value<T: Decode<()>>(bytes: &[u8]) -> Result<(T, usize), Unreadable> {
    match bincode::decode_from_slice(bytes, config()) {
        Ok((value, len)) => Ok((value, bytes.len() - len)),
        Err(_) => Err(Unreadable::Malformed),
    }
}

/// The value that `bytes` are.
pub(super) fn decode_whole<T: Decode<()>>(bytes: &[u8]) -> Option<T> {
    match decode_value(bytes) {
        Ok((value, 0)) => Some(value),
        _ => None,
    }
}

/// The checksum has ruled out damage, so a kind that is not known here is a newer one.
fn decode_fields<Code: Into<u32>>(encoded: EncodedFields<Code>) -> Result<Fields, Unreadable> {
    let decode = |(name, code): (_, Code)| Some((name, FieldKind::from_code(code.into())?));
    let fields: Option<Fields> = encoded.into_iter().map(decode).collect();
    fields.ok_or(Unreadable::TooNew)
}

impl Manifest {
    pub fn new(analyzer: AnalyzerSpec, stores_documents: bool) -> Self {
        Self {
            generation: 0,
            analyzer,
            stores_documents,
            fields: Fields::new(),
            metadata: BTreeMap::new(),
            segments: Vec::new(),
            log: None,
            is_provisional: false,
            unknown_extensions: IfUnknown::Drop,
        }
    }

    /// Takes the tokenizer of `supplied` if the index needs that custom one. `root` is for messages.
    pub fn analyzer_from(&self, supplied: &Analyzer, root: &Path) -> Result<Analyzer> {
        if supplied.spec() == self.analyzer {
            // It keeps what it has prepared, which costs more than a small commit and a search.
            return Ok(supplied.clone());
        }
        supplied
            .reopen(&self.analyzer)
            .map_err(|error| error.at(root))
    }

    /// Adds its fields to those of other indexes, if its analyzer is a version of theirs.
    pub fn join(&self, analyzer: &AnalyzerSpec, fields: &mut Fields) -> Result<()> {
        if !self.analyzer.is_compatible(analyzer) {
            let message = match (&self.analyzer.name, &analyzer.name) {
                (own, other) if own != other => {
                    format!("this index has the {own} analyzer, and the other has {other}")
                }
                _ => "this index's analyzer differs from the other's in its language or stop words"
                    .into(),
            };
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        declare(
            fields,
            self.fields.iter().map(|(name, kind)| (&**name, *kind)),
        )
    }

    /// Refuses to give its documents to an index that differs in whether it `stores` them.
    pub fn check_stores(&self, stores: bool) -> Result<()> {
        let message = match (self.stores_documents, stores) {
            (true, false) => "this index stores its documents, and the other does not",
            (false, true) => "this index does not store its documents, and the other does",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Conflict, message))
    }

    /// The file's bytes, which are sure to decode again.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let too_large = || {
            let message = "the stop words, fields and metadata take over 64 MiB";
            Error::new(ErrorKind::LimitExceeded, message)
        };
        let stamp = |stamp: Stamp| (stamp.id, stamp.len, stamp.checksum);
        let AnalyzerSpec {
            name,
            version,
            language,
            stop_words,
        } = self.analyzer.clone();
        let encoded = Encoded {
            generation: self.generation,
            analyzer: (name, version, language, stop_words),
            stores_documents: self.stores_documents,
            fields: self
                .fields
                .iter()
                .map(|(name, kind)| (name.clone(), kind.code()))
                .collect(),
            metadata: self.metadata.clone().into_iter().collect(),
            segments: self
                .segments
                .iter()
                .map(|files| (stamp(files.segment), files.deletions.map(stamp), files.live))
                .collect(),
            extensions: self.extensions().ok_or_else(too_large)?,
        };
        // Encoding ignores the limit that decoding applies.
        let body = encode_value(encoded).filter(|body| Self::parse::<u32>(body).is_ok());
        Ok(seal(FORMAT_VERSION, &body.ok_or_else(too_large)?))
    }

    /// Only the extensions that have something to say.
    fn extensions(&self) -> Option<Vec<Extension>> {
        let mut extensions = Vec::new();
        if self.is_provisional {
            extensions.push((PROVISIONAL, IfUnknown::Drop as u32, Vec::new()));
        }
        if let Some(log) = self.log {
            extensions.push((LOG, IfUnknown::RefuseToRead as u32, encode_value(log)?));
        }
        Some(extensions)
    }

    fn read_extension(&mut self, (tag, rule, content): Extension) -> Result<(), Unreadable> {
        match tag {
            KINDS => match decode_value(&content)? {
                (fields, 0) => self.fields.extend(decode_fields::<u8>(fields)?),
                _ => return Err(Unreadable::Malformed),
            },
            LOG => self.log = Some(decode_whole(&content).ok_or(Unreadable::Malformed)?),
            PROVISIONAL => self.is_provisional = self.segments.is_empty(),
            _ => match IfUnknown::from_code(rule) {
                IfUnknown::RefuseToRead => return Err(Unreadable::TooNew),
                rule => self.unknown_extensions = self.unknown_extensions.max(rule),
            },
        }
        Ok(())
    }

    pub fn decode(bytes: &[u8], path: &Path) -> Result<Self> {
        let sealed = bytes
            .strip_prefix(&MAGIC)
            .and_then(<[u8]>::split_first_chunk);
        let sealed =
            sealed.filter(|(checksum, rest)| crc32fast::hash(rest).to_le_bytes() == **checksum);
        let Some((version, body)) = sealed.and_then(|(_, rest)| rest.split_first_chunk()) else {
            return Err(Error::damaged(path, "it fails its checksum"));
        };
        let version = u32::from_le_bytes(*version);
        if !(1..=FORMAT_VERSION).contains(&version) {
            let message = format!(
                "the index has format version {version}, and this release of lexmap reads up to \
                 version {FORMAT_VERSION}; upgrade to open it"
            );
            return Err(Error::new(ErrorKind::Unsupported, message).at(path));
        }
        let parsed = match version {
            1 => Self::parse::<u8>(body),
            _ => Self::parse::<u32>(body),
        };
        parsed.map_err(|reason| match reason {
            Unreadable::TooNew => Error::too_new(path, "read"),
            Unreadable::Malformed => Error::damaged(path, "it is malformed"),
        })
    }

    fn parse<Code: Decode<()> + Into<u32>>(body: &[u8]) -> Result<Self, Unreadable> {
        let (encoded, bytes_left): (Encoded<Code>, _) = decode_value(body)?;
        let stamp = |(id, len, checksum)| Stamp { id, len, checksum };
        let files = |(segment, deletions, live): (_, Option<_>, _)| SegmentFiles {
            segment: stamp(segment),
            deletions: deletions.map(stamp),
            live,
        };
        let (name, version, language, stop_words) = encoded.analyzer;
        let analyzer = AnalyzerSpec {
            name,
            version,
            language,
            stop_words,
        };
        let mut manifest = Self {
            generation: encoded.generation,
            fields: decode_fields(encoded.fields)?,
            metadata: encoded.metadata.into_iter().collect(),
            segments: encoded.segments.into_iter().map(files).collect(),
            ..Self::new(analyzer, encoded.stores_documents)
        };
        // Before the other checks, since an unknown extension may be what changes their rules.
        for extension in encoded.extensions {
            manifest.read_extension(extension)?;
        }
        manifest.is_provisional &= manifest.log.is_none();
        let mut ids = HashSet::new();
        let distinct = (manifest.segments.iter()).all(|files| ids.insert(files.segment.id));
        if !distinct || bytes_left > 0 {
            return Err(Unreadable::Malformed);
        }
        Ok(manifest)
    }
}

/// The manifest `bytes` as version 1 has it. It has no log and no vector field.
#[cfg(test)]
pub(crate) fn as_version_1(bytes: &[u8]) -> Vec<u8> {
    let new: Encoded = decode_whole(&bytes[seal(1, &[]).len()..]).unwrap();
    let narrow = |(name, code)| (name, u8::try_from(code).unwrap());
    let old = Encoded {
        generation: new.generation,
        analyzer: new.analyzer,
        stores_documents: new.stores_documents,
        fields: new.fields.into_iter().map(narrow).collect(),
        metadata: new.metadata,
        segments: new.segments,
        extensions: new.extensions,
    };
    seal(1, &encode_value(old).unwrap())
}

/// Puts the header, which is the same in every format version, before `body`.
pub(crate) fn seal(version: u32, body: &[u8]) -> Vec<u8> {
    let rest = [&version.to_le_bytes(), body].concat();
    [&MAGIC[..], &crc32fast::hash(&rest).to_le_bytes(), &rest].concat()
}

pub(crate) fn conflict(name: &str, known: FieldKind, kind: FieldKind) -> Error {
    let message = match known
        .dimension()
        .zip(kind.dimension())
        .filter(|(a, b)| a != b)
    {
        Some((known, given)) => {
            format!("the vectors of {name:?} have {known} values, and cannot also have {given}")
        }
        None => format!("{name:?} is a {known} field, and cannot also be a {kind} field"),
    };
    Error::new(ErrorKind::Conflict, message)
}

/// Records the kind of each field. If one is known as another kind, of which neither
/// [admits](FieldKind::admits) the other, or they are too many, it records none.
pub(crate) fn declare<'a>(
    fields: &mut Fields,
    kinds: impl IntoIterator<Item = (&'a str, FieldKind)>,
) -> Result<()> {
    let (mut new, mut count) = (BTreeMap::<_, FieldKind>::new(), fields.len());
    for (name, kind) in kinds {
        let known = new.get(name).or_else(|| fields.get(name)).copied();
        let joined = match known {
            Some(known) => known
                .joined(kind)
                .ok_or_else(|| conflict(name, known, kind))?,
            None => kind.with_metric(Some(kind.metric().unwrap_or_default())),
        };
        if known == Some(joined) {
            continue;
        }
        new.insert(name, joined);
        count += usize::from(known.is_none());
        limits::check(count, limits::FIELDS, "fields in an index")?;
    }
    fields.extend(new.into_iter().map(|(name, kind)| (name.to_owned(), kind)));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Manifest {
        let mut manifest =
            Manifest::new(Analyzer::standard().with_stop_words(["the"]).spec(), true);
        let segment = Stamp {
            id: u128::MAX,
            len: 5 << 32,
            checksum: 7,
        };
        manifest.segments.push(SegmentFiles {
            segment,
            deletions: Some(segment),
            live: 3,
        });
        manifest.fields.insert("год".into(), FieldKind::Number);
        manifest.metadata.insert("log".into(), vec![1, 2]);
        manifest
    }

    fn decode(bytes: &[u8]) -> Result<Manifest, ErrorKind> {
        Manifest::decode(bytes, Path::new("manifest")).map_err(|error| error.kind())
    }

    #[test]
    fn a_language_is_known_only_by_the_code_that_a_writer_stores() {
        for (code, is_known) in [("da", true), ("dA", false), ("danish", false)] {
            let mut manifest = sample();
            manifest.analyzer.language = Some(code.into());
            let analyzer = manifest.analyzer_from(&Analyzer::standard(), Path::new(""));
            assert_eq!(analyzer.is_ok(), is_known, "{code}");
        }
    }

    #[test]
    fn a_manifest_round_trips() {
        assert_eq!(decode(&sample().encode().unwrap()), Ok(sample()));
    }

    #[test]
    fn a_newer_version_is_told_from_damage() {
        let mut bytes = sample().encode().unwrap();
        assert_eq!(decode(&as_version_1(&bytes)), Ok(sample()));
        assert_eq!(decode(&seal(3, &bytes[16..])), Err(ErrorKind::Unsupported));
        bytes[12] = 3;
        assert_eq!(decode(&bytes), Err(ErrorKind::Damaged));
    }

    /// The sample as another release might have written it.
    fn edited(edit: impl FnOnce(&mut Encoded)) -> Vec<u8> {
        let mut encoded = members(&sample());
        edit(&mut encoded);
        seal(FORMAT_VERSION, &encode_value(encoded).unwrap())
    }

    fn members(manifest: &Manifest) -> Encoded {
        let bytes = manifest.encode().unwrap();
        decode_value(&bytes[16..]).ok().unwrap().0
    }

    #[test]
    fn every_kind_of_field_is_written_once() {
        for kind in (0..300).filter_map(FieldKind::from_code) {
            let mut manifest = sample();
            manifest.fields.insert("field".into(), kind);
            assert!(members(&manifest).extensions.is_empty());
            assert_eq!(decode(&manifest.encode().unwrap()), Ok(manifest));
        }
    }

    #[test]
    fn the_extension_of_kinds_overrides_the_list() {
        let with_code = |code: u8| {
            let content = encode_value(vec![("год", code)]).unwrap();
            let bytes = edited(|encoded| encoded.extensions.push((KINDS, 2, content)));
            decode(&bytes).map(|manifest| manifest.fields["год"])
        };
        assert_eq!(with_code(1), Ok(FieldKind::Keyword));
        assert_eq!(with_code(207), Err(ErrorKind::Unsupported));
    }

    #[test]
    fn nothing_else_in_a_newer_manifest_makes_it_damaged() {
        let unknown_kind = edited(|encoded| encoded.fields[0].1 = 207);
        assert_eq!(decode(&unknown_kind), Err(ErrorKind::Unsupported));

        for (rule, expected) in [(0, ErrorKind::Damaged), (2, ErrorKind::Unsupported)] {
            let repeated_segment = edited(|encoded| {
                encoded.segments.push(encoded.segments[0]);
                encoded.extensions.push((*b"NEXT", rule, Vec::new()));
            });
            assert_eq!(decode(&repeated_segment), Err(expected));
        }
    }
}
