//! The title and tags at the top of a Markdown file, in YAML between `---` or TOML between `+++`.

use yaml_rust2::parser::{Event, Parser};

use super::file::Content;

/// These describe a note. Other keys mostly hold a site generator's settings.
const SEARCHED_KEYS: [&str; 6] = [
    "aliases",
    "author",
    "authors",
    "description",
    "keywords",
    "summary",
];

/// The values of one key: a scalar, or the scalars of a list.
enum Values {
    One(String),
    List(Vec<String>),
}

type Members = Vec<(String, Values)>;

/// The title, tags and describing text, or a warning if they are malformed, and the offset of the
/// body. What is no mapping is not front matter.
pub fn read(markdown: &str) -> Option<(Content, usize)> {
    let mut lines = markdown.split_inclusive('\n');
    let opening = lines.next()?;
    let fence = Some(opening.trim_end()).filter(|fence| matches!(*fence, "---" | "+++"))?;
    let mut end = opening.len();
    let closing = lines.find(|line| {
        end += line.len();
        line.trim_end() == fence || fence == "---" && line.trim_end() == "..."
    })?;
    let matter = &markdown[opening.len()..end - closing.len()];
    let members = if fence == "---" {
        yaml(matter)
            .map_err(|error| error.info().to_owned())
            .transpose()?
    } else {
        toml(matter).map_err(|error| error.message().to_owned())
    };
    let mut content = Content::default();
    let members = members.unwrap_or_else(|reason| {
        content.warning = Some(format!(
            "its front matter is malformed ({}), so it gives no title or tags",
            reason.trim()
        ));
        Vec::new()
    });
    for (key, values) in members {
        match (&*key.to_lowercase(), values) {
            ("title", Values::One(title)) if !title.is_empty() => content.title = Some(title),
            ("tags", Values::List(tags)) => content.tags = tags,
            ("tags", Values::One(tags)) if tags.contains(',') => {
                content.tags = tags.split(',').map(str::to_owned).collect();
            }
            ("tags", Values::One(tags)) => {
                content.tags = tags.split_whitespace().map(str::to_owned).collect();
            }
            (key, values) if SEARCHED_KEYS.contains(&key) => {
                let text = content.text.get_or_insert_default();
                match values {
                    Values::One(value) => text.push_str(&value),
                    Values::List(values) => text.push_str(&values.join(", ")),
                }
                text.push(' ');
            }
            _ => {}
        }
    }
    let tags = content
        .tags
        .iter()
        .map(|tag| tag.trim().trim_start_matches('#'));
    content.tags = tags
        .filter(|tag| !tag.is_empty())
        .map(str::to_owned)
        .collect();
    Some((content, end))
}

/// It follows the parser's events and builds no tree, in which aliases could multiply without limit.
fn yaml(matter: &str) -> Result<Option<Members>, yaml_rust2::ScanError> {
    let mut parser = Parser::new_from_str(matter);
    // The outermost mapping's keys and values, in turn.
    let mut nodes = Vec::new();
    let mut depth = 0;
    let mut is_in_list = false;
    loop {
        match (parser.next_token()?.0, depth) {
            (Event::StreamEnd, _) => break,
            (Event::Scalar(..) | Event::SequenceStart(..), 0) => return Ok(None),
            (Event::Scalar(text, ..), 1) if matches!(&*text, "~" | "null") => {
                nodes.push(Values::List(Vec::new()))
            }
            (Event::Scalar(text, ..), 1) => nodes.push(Values::One(text)),
            (Event::Alias(_), 1) => nodes.push(Values::List(Vec::new())),
            (Event::Scalar(text, ..), 2) if is_in_list => {
                if let Some(Values::List(items)) = nodes.last_mut() {
                    items.push(text);
                }
            }
            (event @ (Event::SequenceStart(..) | Event::MappingStart(..)), _) => {
                if depth == 1 {
                    is_in_list = matches!(event, Event::SequenceStart(..));
                    nodes.push(Values::List(Vec::new()));
                }
                depth += 1;
            }
            (Event::SequenceEnd | Event::MappingEnd, _) => depth -= 1,
            _ => {}
        }
    }
    let mut members = Vec::new();
    let mut nodes = nodes.into_iter();
    while let (Some(key), Some(values)) = (nodes.next(), nodes.next()) {
        if let Values::One(key) = key {
            members.push((key, values));
        }
    }
    Ok(Some(members))
}

/// Hugo has the tags at the top, and Zola under `[taxonomies]`.
fn toml(matter: &str) -> Result<Members, toml::de::Error> {
    let table: toml::Table = matter.parse()?;
    let taxonomies = table.get("taxonomies").and_then(toml::Value::as_table);
    let members = table.iter().chain(taxonomies.into_iter().flatten());
    let string = |value: &toml::Value| value.as_str().map(str::to_owned);
    let read = members.filter_map(|(key, value)| {
        let values = match value.as_array() {
            Some(items) => Values::List(items.iter().filter_map(string).collect()),
            None => Values::One(string(value)?),
        };
        Some((key.clone(), values))
    });
    Ok(read.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_generator_s_spelling_gives_the_same_title_and_tags() {
        for matter in [
            "---\ntitle: \"Tax: 2025\"\ntags: [home, 2025]\n---\n",
            "---\nby: {title: Dr, tags: [x]}\nTitle: 'Tax: 2025'\ntags:\n  - '#home'\n  - 2025\n...\n",
            "--- \ntags: home 2025\ntitle: >-\n  Tax:\n  2025\n---\n",
            "---\ntitle: \"Tax: 2025\"\ndraft:\ntags: home, 2025\n---\n",
            "+++\ntitle = \"Tax: 2025\"\ntags = [\"home\", \"2025\"]\n+++\n",
            "+++\ntitle = \"Tax: 2025\"\n[taxonomies]\ntags = [\"home\", \"2025\"]\n+++\n",
        ] {
            let (content, body_start) = read(&format!("{matter}Body")).unwrap();
            assert_eq!(content.title.as_deref(), Some("Tax: 2025"), "{matter}");
            assert_eq!(content.tags, ["home", "2025"], "{matter}");
            assert_eq!(body_start, matter.len());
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
            assert!(read(text).unwrap().0.warning.is_some(), "{text}");
        }
    }
}
