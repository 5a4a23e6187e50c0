//! Pages that are fetched, and replies that a browser draws.

use serde_json::Value;

use super::terminal::MARKUP;
use crate::Target;
use crate::input::text;
use crate::sources::{charset, html, web_markdown};

pub const HTML: Target = Target {
    name: "html",
    words: "<p>¦</p>¦<div>¦</div>¦<div/>¦<b>¦</b>¦</x>¦<a href=\"¦<a href=x>¦<a href=#>¦</a>¦\">¦<img alt=a src=¦>¦<ul><li>¦<ol start=¦99999999999999999999¦<li>¦</ul>¦<dd>¦<table>¦<tr>¦<td>¦<th colspan=¦</table>¦<pre>¦<code>¦</code>¦<blockquote>¦<h1>¦<br>¦<main>¦<title>¦</title>¦<base href=¦<script>¦</script>¦<svg>¦<template>¦<!--¦-->¦&amp;¦`¦*¦<",
    check: |input| {
        let page = format!("<script>secret</script>{}", text(input));
        if let Ok(markdown) = html::of(&page, "https://example.com/") {
            assert!(!markdown.contains("secret") || text(input).contains('c'), "a script was shown");
        }
    },
};

pub const CHARSET: Target = Target {
    name: "charset",
    words: "<meta ¦charset¦=¦\"¦>¦<!--¦-->¦<?xml ¦encoding¦utf-16¦gbk¦iso-2022-kr¦latin1",
    check: |input| {
        charset::decode(input, &text(input), true, true);
        let text = text(input);
        let page = format!("<meta charset=utf-8>{text}");
        assert_eq!(charset::decode(page.as_bytes(), "text/html", true, false), page);
    },
};

pub const MARKDOWN: Target = Target {
    name: "web-markdown",
    words: MARKUP,
    check: |input| {
        let tree = serde_json::to_value(web_markdown::parse(&text(input))).unwrap();
        tree.as_array().into_iter().flatten().for_each(|node| assert_safe(node, 0));
    },
};

fn assert_safe(node: &Value, depth: usize) {
    let is_web = |address: &str| ["http:", "https:", "mailto:"].iter().any(|it| address.starts_with(it));
    assert!(depth <= 33 && (node["tag"] != "a" || node["detail"].as_str().is_some_and(is_web)), "{node}");
    node["children"].as_array().into_iter().flatten().for_each(|child| assert_safe(child, depth + 1));
}
