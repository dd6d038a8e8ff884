//! The tree that a browser would build of a page. html5ever has all the rules; this holds its nodes.

use std::borrow::Cow;
use std::cell::{Cell, Ref, RefCell};

use encoding_rs::Encoding;
use html5ever::interface::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::tendril::StrTendril;
use html5ever::tokenizer::{
    BufferQueue, Tag, TagKind, Token, TokenSink, TokenSinkResult, Tokenizer,
};
use html5ever::tree_builder::TreeBuilder;
use html5ever::{Attribute, QualName, TokenizerResult, local_name, ns};

/// As in browsers. The parser's work for a tag grows with its depth.
const MAX_DEPTH: usize = 512;
/// How far into a page its encoding is looked for. Generators put long comments and scripts first.
const HEAD_BYTES: usize = 256 << 10;
/// The tokenizer must hear of these at any depth, to pass over their content.
const RAW: [&str; 2] = ["script", "style"];

pub struct Element {
    pub name: QualName,
    attributes: Vec<Attribute>,
    /// Elements are indexes into the tree, whose first is the document.
    pub children: Vec<NodeOrText<usize>>,
    parent: Option<usize>,
    depth: usize,
}

impl Element {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|own| &*own.name.local == name);
        found.map(|attribute| &*attribute.value)
    }
}

/// With `is_xml`, CDATA is text.
pub fn parse(html: &str, is_xml: bool) -> Vec<Element> {
    let (tokenizer, input) = start(html, is_xml);
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    tokenizer.sink.builder.sink.finish()
}

/// That of the first `<meta>` that names a known one, or else that of an XML declaration.
pub fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    // A page whose declaration can be read as ASCII is not UTF-16, whatever it says.
    let known = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes()).map(Encoding::output_encoding)
    };
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]);
    let (tokenizer, input) = start(&head, false);
    loop {
        match tokenizer.feed(&input) {
            TokenizerResult::EncodingIndicator(label) if known(&label).is_some() => {
                return known(&label);
            }
            TokenizerResult::Done => break,
            _ => {}
        }
    }
    let (declaration, _) = head.trim_start().strip_prefix("<?xml")?.split_once('>')?;
    known(
        declaration
            .split_once("encoding")?
            .1
            .split(['"', '\''])
            .nth(1)?,
    )
}

fn start(html: &str, is_xml: bool) -> (Tokenizer<Tokens>, BufferQueue) {
    let tree = Tree::default();
    tree.create_comment(StrTendril::new());
    let tokens = Tokens {
        builder: TreeBuilder::new(tree, Default::default()),
        max_elements: html.len() / 3 + MAX_DEPTH,
        is_xml,
    };
    let input = BufferQueue::default();
    input.push_back(html.into());
    (Tokenizer::new(tokens, Default::default()), input)
}

/// Stands between the tokenizer and the builder, for XHTML and for the limits.
struct Tokens {
    builder: TreeBuilder<usize, Tree>,
    /// Each paragraph copies all the formatting elements that were left open before it.
    max_elements: usize,
    is_xml: bool,
}

impl TokenSink for Tokens {
    type Handle = usize;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<usize> {
        let process = |token| self.builder.process_token(token, line);
        let Token::TagToken(tag) = token else {
            return process(token);
        };
        let tree = &self.builder.sink;
        let is_too_deep = tag.kind == TagKind::StartTag && tree.depth.get() > MAX_DEPTH;
        let is_too_large = tree.elements.borrow().len() > self.max_elements;
        let ends_raw_text = tag.kind == TagKind::EndTag && tree.is_in_raw_text.take();
        if (is_too_deep || is_too_large) && !ends_raw_text && !RAW.contains(&&*tag.name) {
            return process(Token::CharacterTokens(" ".into()));
        }
        // As in XHTML, `<script/>` has no content. HTML would take the rest of the page for it.
        let is_empty = tag.self_closing && tag.kind == TagKind::StartTag && !self.is_in_drawing();
        let end = is_empty.then(|| Tag {
            kind: TagKind::EndTag,
            attrs: Vec::new(),
            self_closing: false,
            ..tag.clone()
        });
        match (process(Token::TagToken(tag)), end) {
            (indicator @ TokenSinkResult::EncodingIndicator(_), _) => indicator,
            (_, Some(end)) => process(Token::TagToken(end)),
            (result, None) => {
                tree.is_in_raw_text
                    .set(matches!(result, TokenSinkResult::RawData(_)));
                result
            }
        }
    }

    fn end(&self) {
        self.builder.end();
    }

    /// The tokenizer asks this to know whether CDATA is text.
    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.is_xml || self.is_in_drawing()
    }
}

impl Tokens {
    fn is_in_drawing(&self) -> bool {
        (self.builder).adjusted_current_node_present_but_not_in_html_namespace()
    }
}

#[derive(Default)]
struct Tree {
    elements: RefCell<Vec<Element>>,
    /// That of the node last added.
    depth: Cell<usize>,
    is_in_raw_text: Cell<bool>,
}

impl Tree {
    /// Adds `child` to `parent`, before `sibling` or else last.
    fn insert(&self, parent: usize, sibling: Option<usize>, child: NodeOrText<usize>) {
        if let NodeOrText::AppendNode(child) = &child {
            self.remove_from_parent(child);
        }
        let mut elements = self.elements.borrow_mut();
        self.depth.set(elements[parent].depth + 1);
        if let NodeOrText::AppendNode(child) = child {
            (elements[child].parent, elements[child].depth) = (Some(parent), self.depth.get());
        }
        let children = &mut elements[parent].children;
        let at = sibling.and_then(|sibling| position(children, sibling));
        children.insert(at.unwrap_or(children.len()), child);
    }
}

/// The parser works at the end of the tree, so the search starts there.
fn position(children: &[NodeOrText<usize>], wanted: usize) -> Option<usize> {
    (children.iter())
        .rposition(|child| matches!(child, NodeOrText::AppendNode(own) if *own == wanted))
}

impl TreeSink for Tree {
    type Handle = usize;
    type Output = Vec<Element>;
    type ElemName<'a> = Ref<'a, QualName>;

    fn finish(self) -> Vec<Element> {
        self.elements.into_inner()
    }

    fn get_document(&self) -> usize {
        0
    }

    fn elem_name(&self, element: &usize) -> Ref<'_, QualName> {
        Ref::map(self.elements.borrow(), |elements| &elements[*element].name)
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, _: ElementFlags) -> usize {
        let mut elements = self.elements.borrow_mut();
        elements.push(Element {
            name,
            attributes,
            children: Vec::new(),
            parent: None,
            depth: 0,
        });
        elements.len() - 1
    }

    /// An empty span, which neither shows anything nor parts words.
    fn create_comment(&self, _: StrTendril) -> usize {
        let name = QualName::new(None, ns!(html), local_name!("span"));
        self.create_element(name, Vec::new(), ElementFlags::default())
    }

    fn create_pi(&self, _: StrTendril, data: StrTendril) -> usize {
        self.create_comment(data)
    }

    fn append(&self, parent: &usize, child: NodeOrText<usize>) {
        self.insert(*parent, None, child);
    }

    fn append_before_sibling(&self, sibling: &usize, child: NodeOrText<usize>) {
        self.append_based_on_parent_node(sibling, &0, child);
    }

    fn append_based_on_parent_node(
        &self,
        sibling: &usize,
        otherwise: &usize,
        child: NodeOrText<usize>,
    ) {
        let parent = self.elements.borrow()[*sibling].parent;
        self.insert(parent.unwrap_or(*otherwise), Some(*sibling), child);
    }

    fn remove_from_parent(&self, element: &usize) {
        let mut elements = self.elements.borrow_mut();
        if let Some(parent) = elements[*element].parent.take()
            && let Some(at) = position(&elements[parent].children, *element)
        {
            elements[parent].children.remove(at);
        }
    }

    fn reparent_children(&self, from: &usize, to: &usize) {
        let children = std::mem::take(&mut self.elements.borrow_mut()[*from].children);
        children
            .into_iter()
            .for_each(|child| self.append(to, child));
    }

    fn get_template_contents(&self, template: &usize) -> usize {
        *template
    }

    fn same_node(&self, a: &usize, b: &usize) -> bool {
        a == b
    }

    fn parse_error(&self, _: Cow<'static, str>) {}
    fn append_doctype_to_document(&self, _: StrTendril, _: StrTendril, _: StrTendril) {}
    fn set_quirks_mode(&self, _: QuirksMode) {}
    fn add_attrs_if_missing(&self, _: &usize, _: Vec<Attribute>) {}
}
