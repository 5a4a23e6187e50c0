//! Markdown as a tree that is safe to draw. HTML in it stays text, and an image becomes a link, since
//! fetching it would tell its address whatever the model had put there.

use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag};
use serde::Serialize;

/// Deeper elements give their text to the one around them.
const MAX_DEPTH: usize = 32;
const SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

#[derive(Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    Element(Element),
}

#[derive(Serialize)]
pub struct Element {
    tag: String,
    /// A link's address, a block's language, a list's first number or a cell's alignment.
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
    children: Vec<Node>,
}

fn element(tag: &str, detail: Option<String>) -> Element {
    Element { tag: tag.into(), detail, children: Vec::new() }
}

#[derive(Default)]
struct Table {
    alignments: Vec<Alignment>,
    is_in_head: bool,
    column: usize,
}

fn open(tag: Tag, table: &mut Table) -> Element {
    let plain = |tag| element(tag, None);
    match tag {
        Tag::Paragraph => plain("p"),
        Tag::Heading { level, .. } => element(&level.to_string(), None),
        Tag::BlockQuote(_) => plain("blockquote"),
        Tag::CodeBlock(CodeBlockKind::Fenced(info)) => {
            element("pre", info.split([' ', ',']).next().map(str::to_lowercase))
        }
        Tag::CodeBlock(CodeBlockKind::Indented) | Tag::HtmlBlock => plain("pre"),
        Tag::List(Some(first)) => element("ol", Some(first.to_string())),
        Tag::List(None) => plain("ul"),
        Tag::Item => plain("li"),
        Tag::Emphasis => plain("em"),
        Tag::Strong => plain("strong"),
        Tag::Strikethrough => plain("del"),
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }
            if SCHEMES.iter().any(|it| dest_url.starts_with(it)) =>
        {
            element("a", Some(dest_url.into_string()))
        }
        Tag::Table(alignments) => {
            table.alignments = alignments;
            plain("table")
        }
        Tag::TableHead | Tag::TableRow => {
            (table.is_in_head, table.column) = (tag == Tag::TableHead, 0);
            plain("tr")
        }
        Tag::TableCell => {
            table.column += 1;
            let alignment = match table.alignments.get(table.column - 1) {
                Some(Alignment::Center) => Some("centre".into()),
                Some(Alignment::Right) => Some("right".into()),
                _ => None,
            };
            element(if table.is_in_head { "th" } else { "td" }, alignment)
        }
        _ => plain("span"),
    }
}

pub fn parse(text: &str) -> Vec<Node> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let (mut top, mut open_elements, mut depth, mut table) = (Vec::new(), Vec::new(), 0, Table::default());
    for event in Parser::new_ext(text, options) {
        let node = match event {
            Event::Start(tag) => {
                depth += 1;
                open_elements.extend((depth <= MAX_DEPTH).then(|| open(tag, &mut table)));
                continue;
            }
            Event::End(_) => {
                depth -= 1;
                let Some(closed) = open_elements.pop_if(|_| depth < MAX_DEPTH) else { continue };
                Node::Element(closed)
            }
            Event::Code(text) => Node::Element(Element {
                children: vec![Node::Text(text.into_string())],
                ..element("code", None)
            }),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => Node::Text(text.into_string()),
            // Models end lines where they mean to.
            Event::SoftBreak | Event::HardBreak => Node::Element(element("br", None)),
            Event::Rule => Node::Element(element("hr", None)),
            Event::TaskListMarker(is_done) => Node::Element(element("task", is_done.then(|| "done".into()))),
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => continue,
        };
        open_elements.last_mut().map_or(&mut top, |parent| &mut parent.children).push(node);
    }
    top
}
