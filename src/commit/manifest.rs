//! The manifest: all that one commit is. The only user of bincode.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use bincode::{Decode, Encode};

use crate::analysis::{Analyzer, AnalyzerSpec};
use crate::document::FieldKind;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;
use crate::segment::file::{IfUnknown, Stamp};

const MAGIC: [u8; 8] = *b"lexmapIX";
pub(crate) const FORMAT_VERSION: u32 = 1;
/// The magic, the checksum, the version and the generation: enough to tell two manifests apart.
pub(crate) const HEAD_BYTES: usize = 24;
/// The most that a manifest takes, on disk or once decoded.
pub(crate) const MAX_BYTES: usize = 64 << 20;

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
    /// The strictest rule among the extensions read, of which this release knows none.
    pub extensions: IfUnknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SegmentFiles {
    pub segment: Stamp,
    pub deletions: Option<Stamp>,
    /// The live documents, so that their number is known even if the files are lost.
    pub live: u32,
}

type EncodedStamp = (u128, u64, u32);

/// The members in the order of the file.
#[derive(Encode, Decode)]
struct Encoded {
    generation: u64,
    analyzer: (String, u32, Option<String>, Option<Vec<String>>),
    stores_documents: bool,
    fields: Vec<(String, u8)>,
    metadata: Vec<(String, Vec<u8>)>,
    segments: Vec<(EncodedStamp, Option<EncodedStamp>, u32)>,
    extensions: Vec<([u8; 4], u32, Vec<u8>)>,
}

fn config() -> impl bincode::config::Config {
    bincode::config::standard()
        .with_little_endian()
        .with_fixed_int_encoding()
        .with_limit::<MAX_BYTES>()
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
            extensions: IfUnknown::Drop,
        }
    }

    /// `root` is for messages.
    pub fn analyzer(&self, root: &Path) -> Result<Analyzer> {
        Analyzer::from_spec(&self.analyzer).map_err(|error| error.at(root))
    }

    /// Adds its fields to those of other indexes, if its terms mean what theirs do.
    pub fn join(&self, analyzer: &AnalyzerSpec, fields: &mut Fields) -> Result<()> {
        if self.analyzer != *analyzer {
            let message = match (&self.analyzer.name, &analyzer.name) {
                (own, other) if own != other => format!("this index has the {own} analyzer, and the other has {other}"),
                _ => "this index's analyzer differs from the other's in its language, stop words or version".into(),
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
            extensions: Vec::new(),
        };
        // Encoding ignores the limit that decoding applies.
        let body = bincode::encode_to_vec(encoded, config())
            .ok()
            .filter(|body| Self::parse(body).is_some());
        let too_large = || {
            Error::new(
                ErrorKind::LimitExceeded,
                "the stop words, fields and metadata take over 64 MiB",
            )
        };
        Ok(seal(FORMAT_VERSION, &body.ok_or_else(too_large)?))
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
        if version != FORMAT_VERSION {
            let message = format!(
                "the index has format version {version}, and this release of lexmap reads version \
                 {FORMAT_VERSION}; upgrade to open it"
            );
            return Err(Error::new(ErrorKind::Unsupported, message).at(path));
        }
        match Self::parse(body) {
            Some(manifest) if manifest.extensions == IfUnknown::RefuseToRead => {
                Err(Error::too_new(path, "read"))
            }
            Some(manifest) => Ok(manifest),
            None => Err(Error::damaged(path, "it is malformed")),
        }
    }

    fn parse(body: &[u8]) -> Option<Self> {
        let (encoded, len): (Encoded, _) = bincode::decode_from_slice(body, config()).ok()?;
        let stamp = |(id, len, checksum)| Stamp { id, len, checksum };
        let (name, version, language, stop_words) = encoded.analyzer;
        let mut ids = HashSet::new();
        let distinct = encoded
            .segments
            .iter()
            .all(|((id, ..), ..)| ids.insert(*id));
        let fields = encoded
            .fields
            .into_iter()
            .map(|(name, kind)| Some((name, FieldKind::from_code(kind)?)));
        let segments = encoded
            .segments
            .into_iter()
            .map(|(segment, deletions, live)| SegmentFiles {
                segment: stamp(segment),
                deletions: deletions.map(stamp),
                live,
            });
        let rules = encoded
            .extensions
            .iter()
            .map(|(_, rule, _)| IfUnknown::from_code(*rule));
        (distinct && len == body.len()).then_some(Self {
            generation: encoded.generation,
            analyzer: AnalyzerSpec {
                name,
                version,
                language,
                stop_words,
            },
            stores_documents: encoded.stores_documents,
            fields: fields.collect::<Option<_>>()?,
            metadata: encoded.metadata.into_iter().collect(),
            segments: segments.collect(),
            extensions: rules.max().unwrap_or(IfUnknown::Drop),
        })
    }
}

/// Puts the header, which is the same in every format version, before `body`.
pub(crate) fn seal(version: u32, body: &[u8]) -> Vec<u8> {
    let rest = [&version.to_le_bytes(), body].concat();
    [&MAGIC[..], &crc32fast::hash(&rest).to_le_bytes(), &rest].concat()
}

/// Records the kind of each field. If one is known as another kind, or they are too many, it
/// records none.
pub(crate) fn declare<'a>(
    fields: &mut Fields,
    kinds: impl IntoIterator<Item = (&'a str, FieldKind)>,
) -> Result<()> {
    let mut new = BTreeMap::new();
    for (name, kind) in kinds {
        let known = fields
            .get(name)
            .copied()
            .unwrap_or_else(|| *new.entry(name).or_insert(kind));
        if known != kind {
            let message = format!("{name:?} is a {known} field, and cannot also be a {kind} field");
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        limits::check(
            fields.len() + new.len(),
            limits::FIELDS,
            "fields in an index",
        )?;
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
    fn a_manifest_round_trips() {
        assert_eq!(decode(&sample().encode().unwrap()), Ok(sample()));
    }

    #[test]
    fn a_newer_version_is_told_from_damage() {
        let mut bytes = sample().encode().unwrap();
        assert_eq!(decode(&seal(2, &bytes[16..])), Err(ErrorKind::Unsupported));
        bytes[12] = 2;
        assert_eq!(decode(&bytes), Err(ErrorKind::Damaged));
    }

    #[test]
    fn an_unknown_extension_is_treated_as_it_asks() {
        let bytes = sample().encode().unwrap();
        let with_rule = |rule: u32| {
            let extension = [
                &1_u64.to_le_bytes()[..],
                b"NEXT",
                &rule.to_le_bytes(),
                &[0; 8],
            ]
            .concat();
            let body = [&bytes[16..bytes.len() - 8], &extension].concat();
            decode(&seal(FORMAT_VERSION, &body)).map(|manifest| manifest.extensions)
        };
        assert_eq!(with_rule(0), Ok(IfUnknown::Drop));
        assert_eq!(with_rule(1), Ok(IfUnknown::RefuseToWrite));
        assert_eq!(with_rule(2), Err(ErrorKind::Unsupported));
    }
}
