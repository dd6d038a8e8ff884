//! The model file. `docs/format.md` specifies the bytes.
//!
//! Decoding trusts no count: a list grows only as its members are read.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::linear::Hyperplane;
use super::model::{Class, Classifier};
use super::training::TrainingMethod;
use crate::analysis::{Analyzer, AnalyzerSpec};
use crate::codec::varint::{self, Input};
use crate::commit::names::random_id;
use crate::error::{Error, ErrorKind, Result};
use crate::mining::terms::Terms;
use crate::mining::{Keyword, Norm, TfForm, Weighting};
use crate::segment::file::IfUnknown;
use crate::storage::{Folder, Storage};

const MAGIC: [u8; 8] = *b"lexmapMD";
const VERSION: u32 = 1;

// Each one's code is its index.
const METHODS: [TrainingMethod; 3] = [
    TrainingMethod::NaiveBayes,
    TrainingMethod::Svm,
    TrainingMethod::Logistic,
];
const NORMS: [Norm; 3] = [Norm::L2, Norm::None, Norm::Pivoted];
const TF_FORMS: [TfForm; 6] = {
    use TfForm::{Boolean, Log, Max, Raw, Relative, Sublinear};
    [Raw, Relative, Boolean, Log, Sublinear, Max]
};

impl Classifier {
    /// Reads a model that [`save`](Self::save) wrote, whole.
    ///
    /// # Errors
    /// [`NotFound`](ErrorKind::NotFound), [`Io`](ErrorKind::Io), and as
    /// [`from_bytes`](Self::from_bytes).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            let (mut file, mut bytes) = read_start(path)?;
            if bytes == MAGIC {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        let bytes = read().map_err(|error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::new(ErrorKind::NotFound, "there is no model here").at(path)
            }
            _ => Error::io(path, "read the model", error),
        })?;
        Self::from_bytes(&bytes).map_err(|error| error.at(path))
    }

    /// Writes the model to a file, atomically and durably: after a crash, the path has the whole of
    /// either this model or the one before. A model that it replaces keeps its permissions, and a
    /// symbolic link to one stays a link.
    ///
    /// # Errors
    /// [`AlreadyExists`](ErrorKind::AlreadyExists) if the path has something other than a model,
    /// which stays as it is; [`Io`](ErrorKind::Io).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let is_replaceable =
            || path.is_file() && read_start(path).is_ok_and(|(_, start)| MAGIC.starts_with(&start));
        if path.exists() && !is_replaceable() {
            let message = "this is not a model, so it is not replaced by one; choose another path";
            return Err(Error::new(ErrorKind::AlreadyExists, message).at(path));
        }
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let name = target.file_name().and_then(|name| name.to_str());
        let name =
            name.ok_or_else(|| Error::invalid("a model needs a file name, in UTF-8").at(path))?;
        let folder = Folder::new(&target.with_file_name("."));
        let write = || {
            let staged = format!(".{:032x}.tmp", random_id());
            let mut file = folder.stage(&staged)?;
            if let Ok(replaced) = fs::metadata(&target) {
                fs::set_permissions(target.with_file_name(&staged), replaced.permissions())?;
            }
            file.write_all(&self.to_bytes())?;
            file.sync()?;
            file.rename(name)?;
            folder.sync_root()
        };
        write().map_err(|error| Error::io(path, "write the model", error))
    }

    /// The bytes of the model's file. The same documents and settings give the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Output([&MAGIC[..], &[0; 4], &VERSION.to_le_bytes()].concat());
        // No extensions.
        out.count(0);
        let spec = self.analyzer.spec();
        out.text(&spec.name);
        out.count(spec.version.into());
        out.list(spec.language.as_slice(), |out, code| out.text(code));
        out.list(spec.stop_words.as_slice(), |out, words| {
            out.list(words, |out, word| out.text(word))
        });
        out.code(&METHODS, self.method);
        out.code(&TF_FORMS, self.weighting.tf);
        out.code(&NORMS, self.weighting.norm);
        for number in [self.weighting.slope, self.weighting.log_base, self.pivot] {
            out.0.extend(number.to_le_bytes());
        }
        out.text(&self.label_field);
        out.list(&self.text_fields, |out, name| out.text(name));
        out.count(self.tested);
        out.count(self.correct);
        out.list(&self.classes, |out, class| {
            out.text(&class.label);
            out.count(class.documents);
            out.list(&class.words, |out, keyword| {
                out.text(&keyword.word);
                out.0.extend(keyword.weight.to_le_bytes());
            });
        });
        out.count(self.terms.len() as u64);
        for (term, idf) in self.terms.iter().zip(&self.idfs) {
            out.text(term);
            out.0.extend(idf.to_le_bytes());
        }
        for plane in &self.planes {
            let numbers = [&plane.bias].into_iter().chain(&plane.weights);
            out.0
                .extend(numbers.flat_map(|number| number.to_le_bytes()));
        }
        let checksum = crc32fast::hash(&out.0[12..]);
        out.0[8..12].copy_from_slice(&checksum.to_le_bytes());
        out.0
    }

    /// The model in the bytes of a file, in time and memory linear in their length.
    ///
    /// # Errors
    /// [`NotAModel`](ErrorKind::NotAModel) if they are no model at all;
    /// [`Damaged`](ErrorKind::Damaged); [`Unsupported`](ErrorKind::Unsupported) if the model needs a
    /// newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let damaged = |what| {
            Error::new(
                ErrorKind::Damaged,
                format!("the model is damaged: {what}; train it again"),
            )
        };
        let too_new = || {
            let message = "a newer release of lexmap wrote this model; upgrade to read it";
            Error::new(ErrorKind::Unsupported, message)
        };
        let mut input = Input(bytes);
        if input.array() != Some(MAGIC) {
            return Err(Error::new(
                ErrorKind::NotAModel,
                "this is not a lexmap model",
            ));
        }
        if input.array().map(u32::from_le_bytes) != Some(crc32fast::hash(input.0)) {
            return Err(damaged("it fails its checksum"));
        }
        let malformed = || damaged("it is malformed");
        if input
            .array()
            .map(u32::from_le_bytes)
            .ok_or_else(malformed)?
            != VERSION
        {
            return Err(too_new());
        }
        let rules = list(&mut input, |input| {
            let (_tag, rule, _bytes) = (input.array::<4>()?, input.u32()?, input.bytes()?);
            Some(IfUnknown::from_code(rule))
        });
        if rules
            .ok_or_else(malformed)?
            .contains(&IfUnknown::RefuseToRead)
        {
            return Err(too_new());
        }
        let analyzer = Analyzer::from_spec(&spec(&mut input).ok_or_else(malformed)?)?;
        body(&mut input, analyzer)
            .filter(|_| input.is_empty())
            .ok_or_else(malformed)
    }
}

/// The file, and as many bytes of it as the magic has.
fn read_start(path: &Path) -> io::Result<(File, Vec<u8>)> {
    let file = File::open(path)?;
    let mut start = Vec::new();
    (&file).take(MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok((file, start))
}

struct Output(Vec<u8>);

impl Output {
    fn count(&mut self, count: u64) {
        varint::put(&mut self.0, count);
    }

    fn text(&mut self, text: &str) {
        varint::put_bytes(&mut self.0, text.as_bytes());
    }

    fn code<T: PartialEq>(&mut self, all: &[T], value: T) {
        self.0
            .push(all.iter().take_while(|known| **known != value).count() as u8);
    }

    fn list<T>(&mut self, items: &[T], each: impl Fn(&mut Self, &T)) {
        self.count(items.len() as u64);
        items.iter().for_each(|item| each(self, item));
    }
}

/// `each` must take at least a byte.
fn list<T>(input: &mut Input, mut each: impl FnMut(&mut Input) -> Option<T>) -> Option<Vec<T>> {
    (0..input.u64()?).map(|_| each(input)).collect()
}

fn optional<T>(input: &mut Input, each: impl FnMut(&mut Input) -> Option<T>) -> Option<Option<T>> {
    list(input, each)
        .filter(|items| items.len() <= 1)
        .map(|mut items| items.pop())
}

fn text(input: &mut Input) -> Option<String> {
    input.str().map(str::to_owned)
}

fn code<T: Copy>(input: &mut Input, all: &[T]) -> Option<T> {
    all.get(usize::from(input.byte()?)).copied()
}

fn single(input: &mut Input) -> Option<f32> {
    input
        .array()
        .map(f32::from_le_bytes)
        .filter(|number| number.is_finite())
}

fn double(input: &mut Input) -> Option<f64> {
    input
        .array()
        .map(f64::from_le_bytes)
        .filter(|number| number.is_finite())
}

fn spec(input: &mut Input) -> Option<AnalyzerSpec> {
    Some(AnalyzerSpec {
        name: text(input)?,
        version: input.u32()?,
        language: optional(input, text)?,
        stop_words: optional(input, |input| list(input, text))?,
    })
}

fn class(input: &mut Input) -> Option<Class> {
    let keyword = |input: &mut Input| {
        Some(Keyword {
            word: text(input)?,
            weight: single(input)?,
        })
    };
    Some(Class {
        label: text(input)?,
        documents: input.u64()?,
        words: list(input, keyword)?,
    })
}

fn body(input: &mut Input, analyzer: Analyzer) -> Option<Classifier> {
    let method = code(input, &METHODS)?;
    let weighting = Weighting::new()
        .tf(code(input, &TF_FORMS)?)
        .norm(code(input, &NORMS)?);
    let weighting = weighting.slope(double(input)?).log_base(double(input)?);
    let pivot = double(input)?;
    let label_field = text(input)?;
    let text_fields = list(input, text)?;
    let tested = input.u64()?;
    let correct = input.u64()?;
    let classes = list(input, class)?;
    let mut terms = Terms::default();
    let idfs = list(input, |input| {
        terms.push(input.str()?);
        double(input)
    })?;
    let plane = |_| {
        Some(Hyperplane {
            bias: single(input)?,
            weights: idfs.iter().map(|_| single(input)).collect::<Option<_>>()?,
        })
    };
    let planes = classes.iter().map(plane).collect::<Option<_>>()?;
    let is_sound = weighting.validate().is_ok()
        && pivot >= 0.0
        && correct <= tested
        && classes.len() >= 2
        && classes.is_sorted_by(|a, b| a.label < b.label)
        && terms.iter().is_sorted_by(|a, b| a < b);
    is_sound.then_some(Classifier {
        analyzer,
        weighting,
        pivot,
        method,
        label_field,
        text_fields,
        classes,
        tested,
        correct,
        terms,
        idfs,
        planes,
    })
}
