//! A Markdown file's title, tags and text, with each word on the line that it has in the file.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::content::{Content, one_line};
use super::{front_matter, html};

const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

/// The title is that of the front matter, or else the first heading of the highest level used.
pub fn content(markdown: &str, is_mdx: bool) -> Content {
    let matter = front_matter::read(markdown).unwrap_or_default();
    let mut text = Lines::new(markdown);
    for (start, value) in &matter.values {
        text.push(*start, value);
        text.out.push(' ');
    }
    let mut heading_start = 0;
    let mut title: Option<(HeadingLevel, String)> = None;
    let mut inline = Inline::default();
    let mut code_end = 0;
    let mut depth = 0;
    let body = &markdown[matter.end..];
    for (event, range) in Parser::new_ext(body, EXTENSIONS).into_offset_iter() {
        let start = matter.end + range.start;
        depth +=
            i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        match event {
            _ if range.start < code_end => {}
            Event::Start(Tag::Paragraph)
                if is_mdx && depth == 1 && is_module_code(&body[range.clone()]) =>
            {
                code_end = range.start + body[range.start..].find("\n\n").unwrap_or(body.len());
            }
            Event::Text(words) | Event::Code(words) if !inline.is_in_reading => {
                text.push(start, &words)
            }
            Event::InlineHtml(tag) => inline.tag(&tag, &mut text.out),
            Event::Start(Tag::Link { .. }) => inline.has_link = true,
            Event::Start(Tag::HtmlBlock) => {
                let visible = html::content(&body[range], false).text.unwrap_or_default();
                text.push(start, &one_line(&visible));
            }
            Event::Start(Tag::Heading { .. }) => heading_start = text.out.len(),
            Event::End(TagEnd::Heading(level))
                if title.as_ref().is_none_or(|(best, _)| level < *best) =>
            {
                title = Some((level, text.out[heading_start..].to_owned()));
                inline = Inline::default();
            }
            Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::TableRow,
            ) => {
                inline = Inline::default();
            }
            Event::End(TagEnd::TableCell | TagEnd::Image) | Event::FootnoteReference(_) => {
                text.out.push(' ')
            }
            _ => {}
        }
    }
    let title = matter.title.or(title.map(|(_, title)| title));
    Content {
        tags: matter.tags,
        flaws: Vec::from_iter(matter.flaw),
        ..Content::of_text(text.out).titled(&title.unwrap_or_default())
    }
}

/// In MDX such a paragraph is JavaScript, up to the next blank line.
fn is_module_code(paragraph: &str) -> bool {
    paragraph.starts_with("import ") || paragraph.starts_with("export ")
}

/// The HTML tags within one block.
#[derive(Default)]
struct Inline {
    /// Where the open superscript starts in the text.
    superscript: Option<usize>,
    has_link: bool,
    /// Whether it is inside a ruby's annotation.
    is_in_reading: bool,
}

impl Inline {
    fn tag(&mut self, tag: &str, text: &mut String) {
        let is_end = tag.starts_with("</");
        let mut parts = tag
            .trim_start_matches(['<', '/'])
            .split(|c: char| !c.is_ascii_alphanumeric());
        match (
            &*parts.next().unwrap_or_default().to_ascii_lowercase(),
            is_end,
        ) {
            ("rt" | "rp", _) => self.is_in_reading = !is_end,
            ("ruby", _) => self.is_in_reading = false,
            ("sup", false) => (self.superscript, self.has_link) = (Some(text.len()), false),
            ("sup", true) => {
                if let Some(start) = self.superscript.take() {
                    html::set_off_superscript(text, start, self.has_link);
                }
            }
            ("a", _) => self.has_link = true,
            // A comment has no name.
            (name, _) if name.is_empty() || html::is_inline(name) => {}
            _ => text.push(' '),
        }
    }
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
        let note = content(source, false);
        assert_eq!(note.title.unwrap(), "The boiler");
        assert_eq!(note.tags, ["home"]);
        let wanted = "\nhome \n\n\n# not a title\n\nPart\nThe boiler\n\n\nSee the plan.\n\nCall\n\na b \n\nc d ";
        assert_eq!(note.text.unwrap(), wanted);
    }

    #[test]
    fn the_values_of_the_front_matter_are_searched_on_their_lines() {
        let source = "---\ndraft: true\nby: {names: [Ann, Bo]}\nabout: >\n  A\n  quokka\n---\nBody";
        assert_eq!(
            content(source, false).text.unwrap(),
            "\n\nAnn Bo \n\nA quokka \n\n\nBody"
        );
    }

    #[test]
    fn inline_markup_neither_cuts_nor_joins_words() {
        let source = "CO<sub>2</sub> a<br>b <ruby>図<rt>と</rt>書<rt>しょ</ruby>館 it<sup>[1](#n)</sup> \
                      km<sup>2</sup> one[^n]two <rt>x\n\nnext\n\n[^n]: note";
        let text = content(source, false).text.unwrap();
        assert_eq!(one_line(&text), "CO2 a b 図書館 it 1 km2 one two next note");
    }

    #[test]
    fn the_imports_and_exports_of_mdx_are_no_text() {
        let source =
            "import Tabs from './tabs'\nexport const a = {\n  - b\n}\n\n# Duty\n\n- import tax";
        assert_eq!(
            one_line(&content(source, true).text.unwrap()),
            "Duty import tax"
        );
        assert!(
            content(source, false)
                .text
                .unwrap()
                .starts_with("import Tabs")
        );
    }

    #[test]
    fn a_rule_at_the_top_is_no_front_matter() {
        let text = content("---\nJust words\n\n---\nMore", false).text.unwrap();
        assert_eq!(one_line(&text), "Just words More");
    }
}
