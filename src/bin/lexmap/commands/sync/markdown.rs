//! A Markdown file's title, tags and text, with each word on the line that it has in the file.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::file::Content;
use super::{front_matter, html};

const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

/// The title is that of the front matter, or else the first heading of the highest level used.
pub fn content(markdown: &str) -> Content {
    let (mut content, body_start) = front_matter::read(markdown).unwrap_or_default();
    let mut text = Lines::new(markdown);
    if content.warning.is_some() {
        text.push(0, &markdown[..body_start]);
    }
    if let Some(description) = content.text.take() {
        text.push(0, &html::one_line(&description));
    }
    let mut heading_start = 0;
    let mut title: Option<(HeadingLevel, String)> = None;
    let body = &markdown[body_start..];
    for (event, range) in Parser::new_ext(body, EXTENSIONS).into_offset_iter() {
        let start = body_start + range.start;
        match event {
            Event::Text(words) | Event::Code(words) => text.push(start, &words),
            Event::Start(Tag::HtmlBlock) => {
                let visible = html::content(&body[range]).text.unwrap_or_default();
                text.push(start, &html::one_line(&visible));
            }
            Event::Start(Tag::Heading { .. }) => heading_start = text.out.len(),
            Event::End(TagEnd::Heading(level))
                if title.as_ref().is_none_or(|(best, _)| level < *best) =>
            {
                title = Some((level, html::one_line(&text.out[heading_start..])));
            }
            Event::End(TagEnd::TableCell | TagEnd::Image) | Event::InlineHtml(_) => {
                text.out.push(' ')
            }
            _ => {}
        }
    }
    let heading = title
        .map(|(_, title)| title)
        .filter(|title| !title.is_empty());
    content.title = content.title.or(heading);
    content.text = Some(text.out);
    content
}

/// Text taken from a source, with the line ends that keep each part on its line.
struct Lines<'a> {
    source: &'a str,
    /// The bytes of the source whose line ends have been counted.
    counted: usize,
    source_line: usize,
    out_line: usize,
    out: String,
}

impl<'a> Lines<'a> {
    fn new(source: &'a str) -> Self {
        Self {
            source,
            counted: 0,
            source_line: 0,
            out_line: 0,
            out: String::new(),
        }
    }

    fn push(&mut self, start: usize, words: &str) {
        if let Some(passed) = self.source.get(self.counted..start) {
            self.source_line += passed.matches('\n').count();
            self.counted = start;
        }
        let behind = self.source_line.saturating_sub(self.out_line);
        self.out.extend(std::iter::repeat_n('\n', behind));
        self.out.push_str(words);
        self.out_line += behind + words.matches('\n').count();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_left_out_and_each_word_keeps_its_line() {
        let source = "---\ntags: [home]\n---\n```\n# not a title\n```\n## Part\nThe *boiler*\n===\n\n\
                      See [the `plan`](http://x.example/sidebar).\n\n<p class=\"theme\">Call</p>\n\n|a|b|\n|-|-|\n|c|d|";
        let note = content(source);
        assert_eq!(note.title.unwrap(), "The boiler");
        assert_eq!(note.tags, ["home"]);
        let wanted =
            "\n\n\n\n# not a title\n\nPart\nThe boiler\n\n\nSee the plan.\n\nCall\n\na b \n\nc d ";
        assert_eq!(note.text.unwrap(), wanted);
    }

    #[test]
    fn what_describes_a_note_is_searched_and_its_settings_are_not() {
        let source =
            "---\nlayout: post\nauthors: [Ann, Bo]\ndescription: |\n  A\n  quokka\n---\nBody";
        assert_eq!(
            content(source).text.unwrap(),
            "Ann, Bo A quokka\n\n\n\n\n\n\nBody"
        );
    }

    #[test]
    fn a_rule_at_the_top_is_no_front_matter() {
        let text = content("---\nJust words\n\n---\nMore").text.unwrap();
        assert_eq!(html::one_line(&text), "Just words More");
    }
}
