//! The main content of an HTML page, as Markdown with absolute links.

use std::collections::HashMap;

use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use tenon_sdk::{Error, Result, text, urls};

const NOT_CONTENT: [&str; 12] = [
    "head", "script", "style", "noscript", "template", "svg", "canvas", "iframe", "nav", "select", "button",
    "dialog",
];
/// These need no end tag.
const SELF_ENDING: &str = "area base br col dd dt embed hr img input li link meta option p param source tbody td th \
    thead tr track wbr";
/// Conversion recurses, so a deeper page comes as plain text.
const MAX_MARKDOWN_DEPTH: usize = 200;
/// Parsing takes time in proportion to size times depth.
const MAX_DEPTH: usize = 2_000;
/// Several times what the longest manuals have, and few enough for the plugin's budgets of time and memory.
const MAX_TAGS: usize = 250_000;

pub fn of(html: &str, url: &str) -> Result<String> {
    match html.match_indices('<').nth(MAX_TAGS) {
        Some((end, _)) => {
            Ok(format!("{}\n\n[Only the first {MAX_TAGS} tags were read.]", convert(&html[..end], url)?))
        }
        None => convert(html, url),
    }
}

fn convert(html: &str, url: &str) -> Result<String> {
    if is_too_deep(html) {
        return Err(Error::failed(
            "WEB_TOO_DEEP",
            format!("{url} nests over {MAX_DEPTH} elements deep; try another source"),
        ));
    }
    let tree = HtmlToMarkdown::new()
        .html_to_tree(html)
        .map_err(|error| Error::failed("WEB_NOT_TEXT", error.to_string()))?;
    let root = tree.root();
    let first = |tag| root.find(|node| node.tag_name() == Some(tag));
    let base = first("base").and_then(|base| absolute(&base.attr("href")?, url));
    let converter = converter(base.unwrap_or_else(|| url.to_owned()));
    let convert = |node: &Node| converter.convert(node).unwrap_or_else(|_| plain_text(node));

    let main =
        root.find(|node| node.tag_name() == Some("main") || node.attr("role").as_deref() == Some("main"));
    let content =
        main.map(|main| convert(&main)).filter(|it| !it.trim().is_empty()).unwrap_or_else(|| convert(&root));
    let title = first("title").map(|title| text::one_line(&plain_text(&title), 200)).unwrap_or_default();
    Ok(if title.is_empty() || content.trim().is_empty() {
        content
    } else {
        format!("Title: {title}\n\n{content}")
    })
}

fn converter(base: String) -> HtmlToMarkdown {
    // Padding and wide bullets only cost tokens.
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Error(MAX_MARKDOWN_DEPTH),
        ..Options::default()
    };
    let link_base = base.clone();
    HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(NOT_CONTENT.into())
        .add_handler(vec!["a"], move |handlers: &dyn Handlers, element: &Element| {
            link(handlers, element, &link_base)
        })
        .add_handler(vec!["img"], move |_: &dyn Handlers, element: &Element| image(element, &base))
        .build()
}

/// A link that could not be fetched, or that leads into the page itself, is only its text.
fn link(handlers: &dyn Handlers, element: &Element, base: &str) -> Option<HandlerResult> {
    let content = handlers.walk_children_content(element.node, element.context);
    let (label, href) = (content.trim(), element.node.attr("href"));
    let is_local = href.as_deref().is_some_and(|href| href.starts_with('#'));
    if is_local && ["#", "\\#", "¶", "§", "\u{200b}"].contains(&label) {
        return None;
    }
    let target =
        href.filter(|_| !is_local && !element.context.literal).and_then(|href| absolute(&href, base));
    Some(match target {
        Some(target) if label.contains('\n') => format!("{content}\n<{target}>\n\n").into(),
        Some(target) if !label.is_empty() => {
            content.replacen(label, &format!("[{label}]({target})"), 1).into()
        }
        _ => content.into(),
    })
}

/// One with no description is decoration.
fn image(element: &Element, base: &str) -> Option<HandlerResult> {
    let alt = Some(text::one_line(&element.node.attr("alt")?, 200)).filter(|alt| !alt.is_empty())?;
    let source = element.node.attr("src").and_then(|source| absolute(&source, base));
    Some(format!("![{alt}]({})", source.unwrap_or_default()).into())
}

fn absolute(reference: &str, base: &str) -> Option<String> {
    urls::parse(reference, Some(base)).ok().map(|url| url.text.replace('(', "%28").replace(')', "%29"))
}

fn plain_text(root: &Node) -> String {
    let mut texts = Vec::new();
    root.find(|node| {
        let is_content = node
            .parent()
            .is_none_or(|parent| parent.tag_name().is_none_or(|tag| !NOT_CONTENT.contains(&tag)));
        texts.extend(node.text().filter(|_| is_content).map(|text| text.trim().to_owned()));
        false
    });
    texts.retain(|text| !text.is_empty());
    texts.join("\n")
}

/// An estimate that needs no parse: start tags less the end tags that match one.
fn is_too_deep(html: &str) -> bool {
    let (mut open, mut depth, mut in_script) = (HashMap::<String, usize>::new(), 0, false);
    html.split('<').skip(1).any(|tag| {
        let (is_end, tag) = tag.strip_prefix('/').map_or((false, tag), |rest| (true, rest));
        let name =
            tag.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default().to_ascii_lowercase();
        // In HTML itself, `<div/>` opens a `div`.
        let is_empty = tag.split('>').next().is_some_and(|inside| inside.ends_with('/'))
            && ["svg", "math"].iter().any(|it| name == *it || open.get(*it).is_some_and(|count| *count > 0));
        if name == "script" {
            in_script = !is_end;
        } else if !(in_script || is_empty || name.is_empty() || SELF_ENDING.split(' ').any(|it| it == name)) {
            let count = open.entry(name).or_default();
            if !is_end {
                (*count, depth) = (*count + 1, depth + 1);
            } else if *count > 0 {
                (*count, depth) = (*count - 1, depth - 1);
            }
        }
        depth > MAX_DEPTH
    })
}
