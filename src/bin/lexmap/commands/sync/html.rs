//! A web page's title and the text that a reader sees.

use html5gum::{DefaultEmitter, StartTag, State, Token, Tokenizer};

use super::file::Content;

/// Elements whose content is never shown as text.
const UNSEEN: &str = "script style template noscript iframe noembed noframes title desc datalist";
/// Elements that can stand inside a word.
const INLINE: &str = "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q s samp \
                      small span strike strong sub sup time tt u var wbr";
/// Elements that need no end tag, so that a tokenizer cannot tell where a hidden one ends.
const UNCLOSED: &str = "area base body br caption col colgroup dd dt embed head hr html img input li \
                        link meta optgroup option p rp rt source tbody td tfoot th thead tr track wbr";

pub fn content(html: &str) -> Content {
    let mut emitter = DefaultEmitter::default();
    // So that a `<` in a script or a title starts no tag.
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    while let Some(Ok(token)) = tokenizer.next() {
        match token {
            // In XHTML, `<script/>` has no content.
            Token::StartTag(tag) if tag.self_closing => {
                tokenizer.set_state(State::Data);
                page.separate(&tag.name);
            }
            Token::StartTag(tag) => page.open(&tag),
            Token::EndTag(tag) => page.close(&tag.name),
            Token::String(text) => page.text(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    let lines = page
        .text
        .lines()
        .map(one_line)
        .filter(|line| !line.is_empty());
    Content {
        title: Some(one_line(&page.title)).filter(|title| !title.is_empty()),
        text: Some(Vec::from_iter(lines).join("\n")),
        ..Content::default()
    }
}

/// The text with one space between its words.
pub fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn is_among(names: &str, name: &[u8]) -> bool {
    names.split(' ').any(|own| own.as_bytes() == name)
}

#[derive(Default)]
struct Page {
    title: String,
    text: String,
    /// The outermost element that is not shown, and how many of its name are open.
    unseen: Option<(Vec<u8>, usize)>,
    /// Whether the page's title has ended. Later ones belong to drawings.
    has_title: bool,
}

impl Page {
    fn open(&mut self, tag: &StartTag<()>) {
        let name = &tag.name[..];
        if let Some((unseen, depth)) = &mut self.unseen {
            *depth += usize::from(unseen == name);
            return;
        }
        // A browser shows what is hidden "until-found" once it is searched for.
        let hidden = tag.attributes.get(&b"hidden"[..]);
        let is_hidden = hidden.is_some_and(|value| &value[..] != b"until-found");
        if is_among(UNSEEN, name) || is_hidden && !is_among(UNCLOSED, name) {
            self.unseen = Some((name.to_vec(), 1));
        }
        self.separate(name);
    }

    fn close(&mut self, name: &[u8]) {
        match &mut self.unseen {
            None => self.separate(name),
            Some((unseen, depth)) if unseen == name && *depth > 1 => *depth -= 1,
            Some((unseen, _)) if unseen == name => {
                self.has_title |= name == b"title";
                self.unseen = None;
            }
            Some(_) => {}
        }
    }

    fn separate(&mut self, name: &[u8]) {
        if !is_among(INLINE, name) {
            self.text.push('\n');
        }
    }

    fn text(&mut self, text: &str) {
        match &self.unseen {
            None => self.text.push_str(text),
            Some((name, _)) if name == b"title" && !self.has_title => self.title.push_str(text),
            Some(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_gives_what_a_reader_sees() {
        let page = content(
            "<!DOCTYPE html><TITLE> Pumps &amp;\n a <b </TITLE><style>p > a {}</style><!-- note -->\
             <script>if (a<b) write('</div>')</script><div class=sidebar>Fish&nbsp;&#x26; <b>ch</b>ips</div>\
             <div hidden><div>inner</div>after</div><svg><title>icon</title></svg>\
             <table><tr><td>one<td>two</table><input hidden><p>last<br>line",
        );
        assert_eq!(page.title.unwrap(), "Pumps & a <b");
        assert_eq!(page.text.unwrap(), "Fish & chips\none\ntwo\nlast\nline");
    }

    #[test]
    fn an_element_that_closes_itself_hides_nothing() {
        let page = content("<head><script src='a.js'/><title>X</title></head><p>one<br/>two</p>");
        assert_eq!(page.title.unwrap(), "X");
        assert_eq!(page.text.unwrap(), "one\ntwo");
    }
}
