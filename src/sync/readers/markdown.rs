//! A Markdown file's title, tags and text, with each word on the line that it has in the file.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::content::Content;
use super::{front_matter, html};

const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

/// The title is that of the front matter, or else the first heading of the highest level used.
pub fn content(markdown: &str, is_mdx: bool) -> Content {
    let matter = front_matter::read(markdown).unwrap_or_default();
    let marked = is_mdx.then(|| mark_components(markdown, matter.end));
    let markdown = marked.as_deref().unwrap_or(markdown);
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
                code_end = range.start + module_code_len(&body[range.start..]);
            }
            Event::Text(words) | Event::Code(words) if !inline.is_in_reading => {
                if is_mdx {
                    text.push(start, &words.replace(COMPONENT, ""));
                } else {
                    text.push(start, &words);
                }
            }
            Event::InlineHtml(tag) => inline.tag(&tag, &mut text.out),
            Event::Start(Tag::Link { .. }) => inline.has_link = true,
            Event::Start(Tag::HtmlBlock) => {
                let block = &body[range];
                let visible = html::content(block, false).text.unwrap_or_default();
                text.push_found(start, block, &visible.replace(COMPONENT, ""));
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

/// Makes the names of MDX's components, such as `<Title>` and `<Script>`, those of no HTML element.
const COMPONENT: &str = "mdxcomponent";

fn mark_components(mdx: &str, from: usize) -> String {
    let mut marked = mdx[..from].to_owned();
    for part in mdx[from..].split_inclusive(['<', '/']) {
        let starts_name = marked.ends_with('<') || marked.ends_with("</");
        if starts_name && part.starts_with(|c: char| c.is_ascii_uppercase()) {
            marked += COMPONENT;
        }
        marked += part;
    }
    marked
}

/// The code ends at a blank line outside brackets, or at the first of all if they never close.
fn module_code_len(mdx: &str) -> usize {
    /// Brackets that stay open for longer are taken to lie in a string.
    const MAX_LINES: usize = 200;
    let (mut len, mut open, mut first_blank) = (0, 0, None);
    for (number, line) in mdx.split_inclusive('\n').enumerate() {
        if line.trim().is_empty() {
            if open <= 0 {
                return len;
            }
            first_blank.get_or_insert(len);
        }
        if let Some(first) = first_blank.filter(|_| number > MAX_LINES) {
            return first;
        }
        open += line.matches(['{', '[', '(']).count() as isize
            - line.matches(['}', ']', ')']).count() as isize;
        len += line.len();
    }
    first_blank.filter(|_| open > 0).unwrap_or(len)
}

/// In MDX such a paragraph is JavaScript.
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

    /// Puts each word of `visible` on the line where `block`, which lies at `start`, next has it.
    fn push_found(&mut self, start: usize, block: &str, visible: &str) {
        /// A word that is not found this soon was written otherwise, as with an entity.
        const REACH: usize = 1024;
        let mut at = 0;
        for (number, word) in visible.split_whitespace().enumerate() {
            let near = &block[at..block.floor_char_boundary(at + REACH)];
            let found = near.find(word).map(|offset| at + offset);
            self.push(start + found.unwrap_or(at), "");
            if number > 0 && !self.out.ends_with('\n') {
                self.out.push(' ');
            }
            self.out += word;
            at = found.map_or(at, |found| found + word.len());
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
    use crate::sync::readers::content::one_line;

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
    fn mdx_keeps_the_text_in_and_after_its_components_and_code() {
        let source = "import A from 'a'\n \nexport const m = {\n a: 1,\n\n b: 2\n}\n\n<Script src=\"x\" />\n\n\
                      # Head\n\n<Title>one</Title>\n\n<Template>\ntwo\n</Template>\n\n`<Title>`";
        let page = content(source, true);
        assert_eq!(page.title.unwrap(), "Head");
        assert_eq!(one_line(&page.text.unwrap()), "Head one two <Title>");
    }

    #[test]
    fn the_words_of_an_html_block_keep_their_lines() {
        let text = content("<div>\n<p>a &amp; b</p>\n<p>\nc</p>\n</div>", false).text;
        assert_eq!(text.unwrap(), "\na & b\n\nc");
    }

    #[test]
    fn a_rule_at_the_top_is_no_front_matter() {
        let text = content("---\nJust words\n\n---\nMore", false).text.unwrap();
        assert_eq!(one_line(&text), "Just words More");
    }
}
