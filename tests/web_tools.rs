//! `web_fetch` and `web_search`, against servers on the loopback that each test starts.

mod consent;
mod search;
mod site;

use serde_json::json;

use self::site::{Page, Site};
use crate::support::{Rig, Script, assert_contains};

const ANY_ORIGIN: &str = "- { id: permissions, config: { allow: [{ origin: '*' }] } }";

/// The loopback is not public, so each site has to be granted by name.
fn granting(sites: &[&Site]) -> Rig {
    let origins: Vec<_> = sites.iter().map(|site| site.url("")).collect();
    let grants =
        format!("{{ import: [tenon:agent/origin-approval], http: [public, {}] }}", origins.join(", "));
    Rig::new().patch(&format!("- {{ id: tool-web, grants: {grants} }}"))
}

fn fetching(urls: impl IntoIterator<Item = String>) -> Script {
    urls.into_iter()
        .fold(Script::new(), |script, url| script.calls("web_fetch", json!({ "url": url })))
        .says("Finished.")
}

/// What the model gets for each page.
fn fetch<const N: usize>(config: &str, pages: [Page; N]) -> (Site, [String; N]) {
    let site =
        Site::serving(pages.into_iter().enumerate().map(|(number, page)| (format!("/docs/{number}"), page)));
    let rig =
        granting(&[&site]).patch(ANY_ORIGIN).patch(&format!("- {{ id: tool-web, config: {{ {config} }} }}"));
    let run = rig.ask(fetching((0..N).map(|number| site.url(&format!("/docs/{number}")))), "go");
    assert_eq!(run.answer(), "Finished.");
    (site, run.tool_texts().try_into().unwrap())
}

#[test]
fn a_page_comes_as_the_markdown_of_its_main_content() {
    let html = r##"<!DOCTYPE html><title>Guide &amp; more</title><style>p { color: red }</style>
        <nav><a href="/">Home</a></nav><header>Banner</header>
        <main><h1>Install<a href="#install">¶</a></h1><script>track()</script>
        <p>Read <a href="../faq?a=1&amp;b=2">the <b>FAQ</b></a>, not <a href="javascript:x()">this</a>.</p>
        <ul><li>one<li>two</ul>
        <pre><code class="language-rust">let a = <a href="b">b</a> &lt; 2;
    done();</code></pre>
        <table><tr><th>Key<th>Use<tr><td><code>x</code><td>Exit</table>
        <img src="spacer.gif"><img alt="The plan" src="plan.png"></main><footer>Legal</footer>"##;
    let (site, [text]) = fetch("", [Page::html(html)]);
    let origin = site.url("");
    let expected = format!(
        "From {origin}/docs/0:\n\nTitle: Guide & more\n\n# Install\n\nRead [the **FAQ**]({origin}/faq?a=1&b=2), not this.\n\n\
         - one\n- two\n\n```rust\nlet a = b < 2;\n    done();\n```\n\n| Key | Use |\n| - | - |\n| `x` | Exit |\n\n\
         ![The plan]({origin}/docs/plan.png)"
    );
    assert_eq!(text, expected);
}

#[test]
fn a_page_is_read_in_its_declared_charset() {
    let utf_16: Vec<_> = "\u{feff}<p>中文".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pages = [
        Page::of("text/html; charset=\"GBK\"", b"<meta charset=utf-8><p>\xd6\xd0\xce\xc4"),
        Page::html(b"<!-- <meta charset=koi8-r> --><META CHARSET='Shift_JIS'><p>\x93\xfa\x96\x7b"),
        Page::html(b"<meta http-equiv=Content-Type content=\"text/html; charset=windows-1251\"><p>\xc4\xe0"),
        Page::of("text/html; charset=latin1", utf_16),
        Page::of("application/xml", b"<?xml version=\"1.0\" encoding=\"EUC-KR\"?>\xc7\xd1"),
        Page::of("text/plain", b"caf\xe9"),
        Page::of("text/plain", "naïve"),
    ];
    let (_, texts) = fetch("", pages);
    for (text, ending) in texts.iter().zip(["中文", "日本", "Да", "中文", "한", "café", "naïve"]) {
        assert!(text.ends_with(ending), "expected {ending} in {text}");
    }
}

#[test]
fn text_comes_as_it_is_and_the_rest_is_explained() {
    let pages = [
        Page::of("application/json", r#"{"a": "<b>"}"#),
        Page::of("application/pdf", "%PDF-1.7"),
        Page::of("application/octet-stream", b"\x7fELF\0\0\0"),
        Page::html("<h1>No such crate</h1>").status(404),
        Page::html("<div id=app></div><script>start()</script>"),
        Page::moved("/docs/5"),
        Page::moved("ftp:file"),
    ];
    let (site, [json, pdf, binary, missing, blank, looping, odd]) = fetch("", pages);
    assert!(json.ends_with("\n\n{\"a\": \"<b>\"}"), "{json}");
    assert_contains(&pdf, "is application/pdf, not text");
    assert_contains(&binary, "not text");
    assert_contains(&missing, "answered with status 404. # No such crate");
    assert_contains(&blank, "It has no text");
    assert_contains(&looping, "redirects more than 5 times");
    assert_eq!(site.paths().iter().filter(|path| *path == "/docs/5").count(), 6);
    assert_contains(&odd, "must start with http");
}

#[test]
fn a_page_without_end_is_cut_at_the_limit() {
    let (_, [text]) = fetch("max-bytes: 2000", [Page::of("text/plain", "长".repeat(1000)).endless()]);
    assert_contains(&text, &"长".repeat(666));
    assert!(text.ends_with("[Only the first 2000 bytes were downloaded.]") && text.len() < 2200, "{text}");
}

#[test]
fn a_page_of_countless_tags_is_cut_aloud() {
    let (_, [text]) = fetch("", [Page::html(format!("the start{}the end", "<!---->".repeat(300_000)))]);
    assert!(text.ends_with("the start\n\n[Only the first 250000 tags were read.]"), "{text}");
}

#[test]
fn a_page_that_stalls_ends_at_the_time_limit() {
    let (_, [text]) = fetch("fetch-timeout-ms: 200", [Page::html("<p>the start").stalling()]);
    assert_contains(&text, "took more than 200 ms");
}

#[test]
fn a_deep_page_comes_as_plain_text_and_an_absurd_one_is_refused() {
    let nested = |depth| Page::html("<div>".repeat(depth) + "the core");
    let (_, [within, deep, absurd]) = fetch("", [nested(190), nested(1_000), nested(200_000)]);
    assert!(within.ends_with("\n\nthe core") && deep.ends_with("\n\nthe core"), "{within}\n{deep}");
    assert_contains(&absurd, "nests over 2000 elements deep");

    let repeated = |tags: &str| Page::html(tags.repeat(3_000) + "the core");
    let (_, [slashed, strays, drawn]) =
        fetch("", ["<div/>", "<div></b>", "<svg><path/></svg>"].map(repeated));
    assert_contains(&slashed, "nests over 2000 elements deep");
    assert_contains(&strays, "nests over 2000 elements deep");
    assert_contains(&drawn, "the core");
}

#[test]
fn the_loopback_is_refused_in_every_spelling_even_with_full_access() {
    let site = Site::serving([("/", Page::html("private"))]);
    let hosts = ["127.0.0.1", "localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]"];
    let rig = Rig::new().patch(ANY_ORIGIN);
    rig.script(fetching(hosts.map(|host| format!("http://{host}:{}/", site.port))));
    let texts = rig.run(&["run", "--permission", "danger-full-access", "go"]).tool_texts();
    assert_eq!(texts.len(), hosts.len());
    texts.iter().for_each(|text| assert_contains(text, "which is not public; to allow it, add to its row"));
    assert_eq!(site.paths(), [""; 0]);
}

#[test]
fn a_redirect_to_a_private_address_is_not_followed() {
    let private = Site::serving([("/", Page::html("private"))]);
    let granted = Site::serving([("/", Page::moved(&private.url("/")))]);
    let run = granting(&[&granted]).patch(ANY_ORIGIN).ask(fetching([granted.url("/")]), "go");
    assert_contains(
        &run.tool_texts()[0],
        &format!("redirects to {0}: plugin `tool-web` may not reach {0}", private.url("")),
    );
    assert_eq!((granted.paths().len(), private.paths().len()), (1, 0));
}

#[test]
fn no_secret_can_be_bound_to_the_public_grant() {
    let rig = Rig::new()
        .patch("- { id: tool-web, grants: { http: [{ origin: public, secret: KEY, header: x-key }] } }");
    assert_contains(&rig.run(&["run", "go"]).assert_code(2).stderr, "expected a URL");
}
