//! The top of a Markdown file, in YAML between `---` or TOML between `+++`.

use granit_parser::{Event, Parser, ScalarStyle};
use toml::de::{DeTable, DeValue};

use super::content::one_line;

/// Longer than any path that has a meaning, so the rest of one need not be copied for each value.
const KEY_BYTES: usize = 32;

#[derive(Default)]
pub struct FrontMatter {
    pub title: Option<String>,
    pub tags: Vec<String>,
    /// All but the title, each with its offset in the file, ascending.
    pub values: Vec<(usize, String)>,
    pub flaw: Option<String>,
    /// The offset of the body.
    pub end: usize,
}

/// A value that is not a Boolean or a null.
struct Scalar {
    /// The start of the keys that lead to it, in lower case and joined by dots.
    path: String,
    is_listed: bool,
    start: usize,
    text: String,
}

/// What is no mapping is not front matter.
pub fn read(markdown: &str) -> Option<FrontMatter> {
    let blank = markdown.len() - markdown.trim_start_matches('\n').len();
    let mut lines = markdown[blank..].split_inclusive('\n');
    let opening = lines.next()?;
    let fence = Some(opening.trim_end()).filter(|fence| matches!(*fence, "---" | "+++"))?;
    let start = blank + opening.len();
    let mut end = start;
    let closing = lines.find(|line| {
        end += line.len();
        line.trim_end() == fence || fence == "---" && line.trim_end() == "..."
    })?;
    let source = &markdown[start..end - closing.len()];
    let scalars = if fence == "---" {
        yaml(source).map_err(|error| error.info()).transpose()?
    } else {
        toml(source).map_err(|error| error.message().to_owned())
    };
    let mut matter = FrontMatter {
        end,
        ..FrontMatter::default()
    };
    match scalars {
        Ok(scalars) => scalars
            .into_iter()
            .for_each(|scalar| matter.add(scalar, start)),
        Err(reason) => {
            let reason = reason.trim();
            matter.flaw = Some(format!(
                "its front matter is malformed ({reason}), so it gives no title or tags"
            ));
            matter.values.push((start, source.trim_end().to_owned()));
        }
    }
    matter.values.sort_by_key(|(start, _)| *start);
    Some(matter)
}

impl FrontMatter {
    fn add(&mut self, scalar: Scalar, offset: usize) {
        let text = one_line(&scalar.text);
        match &*scalar.path {
            _ if text.is_empty() => return,
            "title" if !scalar.is_listed => return self.title = Some(text),
            // Hugo has the tags at the top, and Zola under `taxonomies`.
            "tags" | "taxonomies.tags" => {
                let separator = if text.contains(',') { ',' } else { ' ' };
                let tags = text.split(|c| c == separator && !scalar.is_listed);
                let tags = tags.map(|tag| tag.trim().trim_start_matches('#'));
                (self.tags).extend(tags.filter(|tag| !tag.is_empty()).map(str::to_owned));
            }
            _ => {}
        }
        self.values.push((offset + scalar.start, text));
    }
}

/// A mapping or a list that the parser is inside.
struct Level {
    is_list: bool,
    /// The key whose value comes next, or None if a key does.
    key: Option<String>,
}

/// It follows the parser's events and builds no tree, in which aliases could multiply without limit.
fn yaml(source: &str) -> Result<Option<Vec<Scalar>>, granit_parser::ScanError> {
    let mut scalars = Vec::new();
    let mut levels: Vec<Level> = Vec::new();
    for event in Parser::new_from_str(source) {
        let (event, span) = event?;
        let is_key = levels
            .last()
            .is_some_and(|level| !level.is_list && level.key.is_none());
        let mut key = String::new();
        match event {
            Event::Scalar { value, .. } if levels.is_empty() => {
                return Ok((value == "~" || value.is_empty()).then_some(scalars));
            }
            Event::SequenceStart { .. } if levels.is_empty() => return Ok(None),
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                let is_list = matches!(event, Event::SequenceStart { .. });
                levels.push(Level { is_list, key: None });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => _ = levels.pop(),
            Event::Scalar { value, .. } if is_key => key = value.to_lowercase(),
            Event::Scalar {
                value,
                style: ScalarStyle::Plain { .. },
                ..
            } if matches!(&*value.to_lowercase(), "~" | "null" | "true" | "false") => {}
            Event::Scalar { value, .. } => {
                let keys = levels.iter().filter_map(|level| level.key.as_deref());
                let keys = keys
                    .take(3)
                    .map(|key| &key[..key.floor_char_boundary(KEY_BYTES)]);
                scalars.push(Scalar {
                    path: Vec::from_iter(keys).join("."),
                    is_listed: levels.last().is_some_and(|level| level.is_list),
                    start: span.start.byte_offset().unwrap_or_default(),
                    text: value.into_owned(),
                });
            }
            Event::Alias { .. } => {}
            _ => continue,
        }
        // A node has ended, so a mapping turns from its key to its value, or back.
        if let Some(level) = levels.last_mut().filter(|level| !level.is_list) {
            level.key = level.key.take().xor(Some(key));
        }
    }
    Ok(Some(scalars))
}

fn toml(source: &str) -> Result<Vec<Scalar>, toml::de::Error> {
    let table = DeTable::parse(source)?;
    let top = table.get_ref().iter();
    let mut left =
        Vec::from_iter(top.map(|(key, value)| (key.get_ref().to_lowercase(), false, value)));
    let mut scalars = Vec::new();
    while let Some((mut path, is_listed, value)) = left.pop() {
        path.truncate(path.floor_char_boundary(KEY_BYTES));
        let text = match value.get_ref() {
            DeValue::Table(table) => {
                left.extend(
                    table
                        .iter()
                        .map(|(key, value)| (format!("{path}.{}", key.get_ref()), false, value)),
                );
                continue;
            }
            DeValue::Array(items) => {
                left.extend(items.iter().rev().map(|item| (path.clone(), true, item)));
                continue;
            }
            DeValue::Boolean(_) => continue,
            DeValue::String(text) => text,
            _ => source.get(value.span()).unwrap_or_default(),
        };
        scalars.push(Scalar {
            path,
            is_listed,
            start: value.span().start,
            text: text.to_owned(),
        });
    }
    Ok(scalars)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_generator_s_spelling_gives_the_same_title_and_tags() {
        for matter in [
            "---\ntitle: \"Tax: 2025\"\ntags: [home, 2025]\n---\n",
            "\n---\ntitle:\t\"Tax:\n2025\"\ntags: [\nhome,\n2025,\n]\n---\n",
            "---\nby: {title: Dr, tags: [x]}\nTitle: 'Tax: 2025'\ntags:\n  - '#home'\n  - 2025\n...\n",
            "--- \ntags: home 2025\ntitle: >-\n  Tax:\n  2025\n---\n",
            "---\ntitle: \"Tax: 2025\"\ndraft:\na: &a [b]\nc: *a\ntags: home, 2025\n---\n",
            "+++\ntitle = \"Tax: 2025\"\ntags = [\"home\", 2025]\n+++\n",
            "+++\ntitle = \"Tax: 2025\"\n[taxonomies]\ntags = [\"home\", \"2025\"]\n+++\n",
        ] {
            let read = read(&format!("{matter}Body")).unwrap();
            assert_eq!(read.title.as_deref(), Some("Tax: 2025"), "{matter}");
            assert_eq!(read.tags, ["home", "2025"], "{matter}");
            assert!(read.values.iter().any(|(_, value)| value.contains("home")));
            assert_eq!(read.end, matter.len());
        }
    }

    #[test]
    fn what_is_not_a_closed_mapping_is_not_front_matter() {
        for text in ["---\ntitle: x\n", "---\n- a\n---\n"] {
            assert!(read(text).is_none(), "{text}");
        }
    }

    #[test]
    fn malformed_front_matter_gets_a_warning() {
        for text in ["---\ntitle: a: b\n---\n", "+++\nx\n+++\n"] {
            assert!(read(text).unwrap().flaw.is_some(), "{text}");
        }
    }
}
