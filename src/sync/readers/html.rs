//! A web page's title and the text that a reader sees, without its menus.

use html5ever::interface::NodeOrText;
use html5ever::ns;

use super::content::{Content, one_line};
use super::html_tree::{self, Element};

/// Elements whose content is no part of the text. A ruby's readings would cut its word.
const UNSEEN: &str = "script style template noscript iframe noembed noframes title desc datalist rp rt rtc annotation";
/// Elements that can stand inside a word.
const INLINE: &str = "a abbr acronym b bdi bdo big cite code data del dfn em font i ins kbd mark nobr \
                      q rb ruby s samp small span strike strong sub sup time tt u var wbr";
/// Elements, and parts of ids and classes, that may be menus. A restaurant's is not, as it has few links.
const MENU_NAMES: &str = "aside breadcrumb breadcrumbs footer header menu nav navbar navigation sidebar sidenav toc topnav";

pub fn content(html: &str, is_xhtml: bool) -> Content {
    let start = &html[..html.floor_char_boundary(1024)];
    let is_xml = is_xhtml || start.contains("<?xml") || start.contains("www.w3.org/1999/xhtml");
    let tree = html_tree::parse(html, is_xml);
    // A page that is all menu, such as a table of contents, is found by that.
    let mut text = Page::read(&tree, false);
    if text.trim().is_empty() {
        text = Page::read(&tree, true);
    }
    let lines = text.lines().map(one_line).filter(|line| !line.is_empty());
    let is_title = |own: &&Element| &*own.name.local == "title" && own.name.ns == ns!(html);
    let parts = tree
        .iter()
        .find(is_title)
        .into_iter()
        .flat_map(|title| &title.children);
    let title = String::from_iter(parts.filter_map(|part| match part {
        NodeOrText::AppendText(text) => Some(&**text),
        NodeOrText::AppendNode(_) => None,
    }));
    let cdata = title.trim().strip_prefix("<![CDATA[");
    let title = cdata
        .and_then(|rest| rest.strip_suffix("]]>"))
        .unwrap_or(&title);
    Content::of_text(Vec::from_iter(lines).join("\n")).titled(title)
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|own| own.eq_ignore_ascii_case(name))
}

pub fn is_inline(name: &str) -> bool {
    is_among(INLINE, name)
}

/// Sets off the superscript that `text` has from `start` on, unless it ends a word as in "1st",
/// "Mme" or "km2". Any other is a footnote's mark or an exponent.
pub fn set_off_superscript(text: &mut String, start: usize, is_link: bool) {
    let (before, inner) = text.split_at(start);
    let letters = before
        .chars()
        .rev()
        .take_while(|c| c.is_alphabetic())
        .take(3)
        .count();
    let is_ending = inner.chars().take(2).filter(|c| c.is_alphabetic()).count() == 2;
    if is_link
        || !(is_ending
            || (1..3).contains(&letters)
            || letters == 0 && inner.starts_with(char::is_alphabetic))
    {
        text.insert(start, ' ');
        text.push(' ');
    }
}

/// How much of each kind a page has had so far.
#[derive(Clone, Copy, Default)]
struct Counts {
    letters: usize,
    linked_letters: usize,
    links: usize,
    /// `main` and `article` elements, which no menu holds unless its end tag was forgotten.
    bodies: usize,
    top_headings: usize,
}

#[derive(Default)]
struct Page {
    text: String,
    counts: Counts,
    open_links: usize,
    /// The length of the text at the end of the last link.
    link_end: usize,
}

impl Page {
    fn read(tree: &[Element], keeps_menus: bool) -> String {
        let mut page = Self::default();
        let mut open = vec![(&tree[0], tree[0].children.iter(), 0, page.counts)];
        while let Some((element, children, start, before)) = open.last_mut() {
            match children.next() {
                Some(NodeOrText::AppendText(text)) => page.push(text),
                Some(&NodeOrText::AppendNode(child)) if is_shown(&tree[child]) => {
                    let (child, before) = (&tree[child], page.counts);
                    page.open(child);
                    open.push((child, child.children.iter(), page.text.len(), before));
                }
                Some(NodeOrText::AppendNode(_)) => {}
                None => {
                    page.close(element, *start, before);
                    if !keeps_menus && page.is_menu(element, before) {
                        page.text.truncate(*start);
                        page.counts = *before;
                    }
                    open.pop();
                }
            }
        }
        page.text
    }

    fn push(&mut self, text: &str) {
        let letters = text.chars().filter(|c| c.is_alphanumeric()).count();
        self.counts.letters += letters;
        self.counts.linked_letters += if self.open_links > 0 { letters } else { 0 };
        self.text.push_str(text);
    }

    fn open(&mut self, element: &Element) {
        let name = &*element.name.local;
        if !is_inline(name) {
            self.text.push('\n');
        }
        if link(element).is_some() {
            // Styles set apart links that touch.
            self.text
                .extend((self.link_end == self.text.len()).then_some(' '));
            self.open_links += 1;
            self.counts.links += 1;
        }
        let is_body = is_among("main article", name) || element.attribute("role") == Some("main");
        self.counts.bodies += usize::from(is_body);
        self.counts.top_headings += usize::from(name == "h1");
    }

    fn close(&mut self, element: &Element, start: usize, before: &Counts) {
        let name = &*element.name.local;
        if name == "sup" {
            let is_link = self.counts.links > before.links || self.open_links > 0;
            set_off_superscript(&mut self.text, start, is_link);
        } else if let Some(address) = link(element) {
            if address.contains('#') && self.text[start..].starts_with(|c: char| c.is_ascii_digit())
            {
                set_off_superscript(&mut self.text, start, true);
            }
            self.open_links -= 1;
            self.link_end = self.text.len();
        } else if !is_inline(name) {
            self.text.push('\n');
        }
    }

    /// Whether the element that has just closed says that it is a menu, or both looks like one and
    /// is nearly all links.
    fn is_menu(&self, element: &Element, before: &Counts) -> bool {
        let (name, now) = (&*element.name.local, &self.counts);
        if now.bodies > before.bodies {
            return false;
        }
        let mut roles = element
            .attribute("role")
            .unwrap_or_default()
            .split_whitespace();
        if name == "nav" || roles.any(|role| is_among("navigation menu menubar", role)) {
            return true;
        }
        let labels = ["id", "class"]
            .into_iter()
            .filter_map(|key| element.attribute(key));
        let mut words = labels
            .flat_map(|label| label.split([' ', '-', '_']))
            .chain([name]);
        now.links >= before.links + 3
            && now.top_headings == before.top_headings
            && 5 * (now.linked_letters - before.linked_letters)
                >= 4 * (now.letters - before.letters)
            && words.any(|word| is_among(MENU_NAMES, word))
    }
}

fn link(element: &Element) -> Option<&str> {
    (&*element.name.local == "a").then(|| element.attribute("href"))?
}

/// A browser shows what is hidden "until-found" once it is searched for, and a script shows a page
/// that is hidden whole.
fn is_shown(element: &Element) -> bool {
    let name = &*element.name.local;
    let is_hidden = element
        .attribute("hidden")
        .is_some_and(|value| !value.eq_ignore_ascii_case("until-found"));
    !is_among(UNSEEN, name) && (!is_hidden || is_among("html body", name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(html: &str) -> String {
        one_line(&content(html, false).text.unwrap())
    }

    #[test]
    fn a_page_gives_what_a_reader_sees() {
        let page = content(
            "<!DOCTYPE html><TITLE> Pumps &amp;\n a <b </TITLE><style>p > a {}</style><!-- note -->\
             <script>if (a<b) write('</div>')</script><div class=sidebar>Fish&nbsp;&#x26; <b>ch</b>ips</div>\
             <div hidden><div>inner</div>after</div><svg><title>icon</title></svg>\
             <table><tr><td>one<td>two</table><input hidden><p>last<br>line",
            false,
        );
        assert_eq!(page.title.unwrap(), "Pumps & a <b");
        assert_eq!(page.text.unwrap(), "Fish & chips\none\ntwo\nlast\nline");
    }

    #[test]
    fn what_is_hidden_ends_where_a_browser_ends_it() {
        assert_eq!(
            text("<p><span hidden>x</p><p>one<p hidden>y<p>two"),
            "one two"
        );
        assert_eq!(
            text("<ul><li hidden>x<li>one</ul><table>two<tr hidden><td>y"),
            "one two"
        );
        assert_eq!(text("<b>o<p>n</b>e<i hidden>x</p>y</i> two"), "o ne two");
    }

    #[test]
    fn xhtml_has_empty_elements_and_cdata() {
        let page = content(
            "<head><script src='a.js'/><title>X</title></head><p>one<br/>two</p>",
            false,
        );
        assert_eq!(
            (page.title.unwrap(), page.text.unwrap()),
            ("X".into(), "one\ntwo".into())
        );
        let page = content(
            "<title><![CDATA[A<B]]></title><p><![CDATA[if a<b]]> <svg><path/></svg>c",
            true,
        );
        assert_eq!(
            (page.title.unwrap(), page.text.unwrap()),
            ("A<B".into(), "if a<b\nc".into())
        );
    }

    #[test]
    fn markup_neither_cuts_nor_joins_words() {
        for (html, wanted) in [
            ("<ruby>図<rp>(<rt>と<rp>)</rp>書<rt>しょ</ruby>館", "図書館"),
            (
                "CO<sub>2</sub> 1<sup>st</sup> km<sup>2</sup> M<sup>me</sup> 2<sup>e</sup>",
                "CO2 1st km2 Mme 2e",
            ),
            (
                "Kepler<sup>1</sup>saw 10<sup>6</sup> Newton<sup>a</sup>",
                "Kepler 1 saw 10 6 Newton a",
            ),
            (
                "it<sup><a href=#n>1</a></sup> is<a href=#n><sup>2</sup></a> so<a href=#n>3</a>",
                "it 1 is 2 so 3",
            ),
            (
                "<a href=a>Home</a><a href=b>Shop</a>s wa<!-- -->ter",
                "Home Shops water",
            ),
        ] {
            assert_eq!(text(html), wanted);
        }
    }

    #[test]
    fn menus_are_left_out_unless_they_are_all_that_there_is() {
        let links = "<a href=a>Pricing</a> | <a href=b>Jobs</a> | <a href=c>Blog</a>";
        for menu in ["<nav>Pricing</nav>", "<div role=navigation>Pricing</div>"] {
            assert_eq!(text(&format!("{menu}Hours")), "Hours");
            assert_eq!(text(menu), "Pricing");
        }
        assert_eq!(
            text(&format!(
                "<p class='top main-menu'>{links}</p>Hours<footer>{links}"
            )),
            "Hours"
        );
        assert!(text(&format!("Hours<p>{links}")).contains("Pricing"));
        assert!(text(&format!("Hours<p id=menu>Soup of the day {links}")).contains("Soup"));
        assert!(text("Shop<nav>Pricing<main>Hours").contains("Hours"));
    }

    #[test]
    fn the_tree_stays_small_however_a_page_is_nested() {
        let open = String::from_iter((0..400).map(|n| format!("<b id={n}>")));
        for html in [
            "<div>".repeat(3000),
            format!("<p>{open}{}", "<p>x".repeat(1000)),
        ] {
            let html = format!("{html}<script>no</script><title>x</title>end");
            assert!(html_tree::parse(&html, false).len() < html.len());
            assert!(text(&html).ends_with("end") && !text(&html).contains("no"));
        }
    }
}
