//! A URL can carry data out, so its origin needs a rule or a person's yes.

use serde_json::json;

use super::site::{Page, Site};
use super::{fetching, granting};
use crate::support::{Reply, Rig, Script, Terminal, assert_contains};

fn site() -> Site {
    Site::serving([("/", Page::html("the content")), ("/old", Page::moved("/"))])
}

fn rules(rig: Rig, config: &str) -> Rig {
    rig.patch(&format!("- {{ id: permissions, config: {{ {config} }} }}"))
}

fn outcomes(rig: &Rig) -> Vec<String> {
    let logs = rig.logs();
    let decided = logs.iter().flat_map(|log| log.data_of("approval/decided"));
    decided.map(|data| data["outcome"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn with_no_rule_and_nobody_to_ask_nothing_is_sent() {
    let site = site();
    let rig = granting(&[&site]);
    let text = &rig.ask(fetching([site.url("/?data=1")]), "go").tool_texts()[0];
    assert_contains(text, "there is nobody to ask");
    assert_contains(text, &format!("allow: [{{ origin: \"{}\" }}]", site.url("")));
    assert_eq!(site.paths(), [""; 0]);
    assert_eq!(rig.log().data_of("approval/asked")[0]["subject"], site.url("/?data=1"));
}

#[test]
fn a_rule_covers_its_origin_and_not_where_that_redirects() {
    let other = site();
    let allowed = Site::serving([
        ("/", Page::html("allowed")),
        ("/old", Page::moved("/")),
        ("/away", Page::moved(&other.url("/"))),
    ]);
    let rig = rules(granting(&[&allowed, &other]), &format!("allow: [{{ origin: '{}' }}]", allowed.url("")));
    let texts = rig.ask(fetching([allowed.url("/old"), allowed.url("/away")]), "go").tool_texts();
    assert_eq!(texts[0], format!("From {}:\n\nallowed", allowed.url("/")));
    assert_contains(
        &texts[1],
        &format!("redirects to {}: this call needs the user's approval", other.url("")),
    );
    assert_eq!(other.paths(), [""; 0]);
    assert_eq!(outcomes(&rig), ["allowed-by-rule", "allowed-by-rule", "unavailable"]);
}

#[test]
fn a_rule_must_fit_exactly_to_allow_and_only_the_host_to_deny() {
    let site = site();
    let (port, url) = (site.port, format!("http://localhost:{}/", site.port));
    let result = |config: &str| {
        let grants = format!("{{ import: [tenon:agent/origin-approval], http: ['{url}'] }}");
        let rig = rules(Rig::new().patch(&format!("- {{ id: tool-web, grants: {grants} }}")), config);
        rig.ask(fetching([url.clone()]), "go").tool_texts().remove(0)
    };
    let misses = format!(
        "{{ origin: localhost }}, {{ origin: 'https://localhost:{port}' }}, {{ origin: '*.host:{port}' }}, \
         {{ origin: '*', tool: other }}, {{ tool: web_fetch, command: ls }}"
    );
    assert_contains(&result(&format!("allow: [{misses}]")), "nobody to ask");
    assert_contains(
        &result("allow: [{ tool: web_fetch }], deny: [{ origin: 'https://LocalHost.' }]"),
        "rules deny it (deny rule 1",
    );
    assert_eq!(site.paths(), [""; 0]);
    assert_contains(&result(&format!("allow: [{{ origin: '*.localhost:{port}' }}]")), "the content");
    assert_contains(&result("allow: [{ tool: web_fetch }]"), "the content");
}

#[test]
fn where_commands_have_the_network_only_ask_and_deny_rules_stop_a_fetch() {
    let (free, asked, denied) = (site(), site(), site());
    let config =
        format!("ask: [{{ origin: '{}' }}], deny: [{{ origin: '{}' }}]", asked.url(""), denied.url(""));
    let rig = rules(granting(&[&free, &asked, &denied]), &config)
        .patch("- { id: sandbox, config: { network: true } }");
    let texts = rig.ask(fetching([&free, &asked, &denied].map(|site| site.url("/"))), "go").tool_texts();
    assert_contains(&texts[0], "the content");
    assert_contains(&texts[1], "nobody to ask");
    assert_contains(&texts[2], "rules deny it");
    assert_eq!((asked.paths().len(), denied.paths().len()), (0, 0));
}

#[test]
fn an_origin_rule_allows_nothing_else_and_a_bad_one_stops_the_launch() {
    let rig = rules(Rig::new(), "allow: [{ origin: '*' }]");
    let write = json!({ "file_path": "a", "content": "", "sandbox_permissions": "workspace-write", "justification": "why" });
    let run = rig.script(Script::new().calls("write", write).says("Done.")).run(&[
        "run",
        "--permission",
        "read-only",
        "go",
    ]);
    assert_contains(&run.tool_texts()[0], "nobody to ask");

    let rig = rules(Rig::new(), "deny: [{ tool: bash }, { origin: docs.test/private }]");
    let run = rig.run(&["run", "go"]);
    assert_contains(&run.assert_code(2).stderr, "deny rule 2");
    assert_contains(&run.stderr, "a site with no path");
}

#[test]
fn a_person_sees_each_whole_url_and_a_lasting_answer_covers_its_origin() {
    let refused = site();
    let allowed =
        Site::serving([("/", Page::html("allowed")), ("/away", Page::moved(&refused.url("/?moved")))]);
    let rig = granting(&[&allowed, &refused]);
    let call = |path: &str| json!({ "url": allowed.url(path) });
    let together = Reply::new().call("web_fetch", call("/?q=1")).call("web_fetch", call("/?q=1"));
    rig.script(Script::new().then(together).calls("web_fetch", call("/away")).says("Finished."));

    let mut terminal = Terminal::start(&rig, &[]);
    terminal
        .enter("go")
        .expect(&format!("to reach {}", allowed.url("")))
        .expect(&allowed.url("/?q=1"))
        .answer("a");
    terminal.expect(&refused.url("/?moved")).expect("a redirect from").answer("n").expect("Finished.");
    terminal.quit();
    assert_eq!(refused.paths(), [""; 0]);

    assert_contains(&rig.ask(fetching([allowed.url("/?later")]), "go").tool_texts()[0], "allowed");
    assert_eq!(
        outcomes(&rig),
        ["allowed-always", "allowed-by-saved", "allowed-by-saved", "rejected", "allowed-by-saved"]
    );
}

#[test]
fn plan_mode_fetches_under_the_same_rules() {
    let (allowed, other) = (site(), site());
    let rig = rules(granting(&[&allowed, &other]), &format!("allow: [{{ origin: '{}' }}]", allowed.url("")));
    rig.ask(Script::new(), "/plan on").assert_code(0);
    let run = rig.script(fetching([allowed.url("/"), other.url("/")])).run(&["run", "--continue", "go"]);
    assert_contains(&run.tool_texts()[0], "the content");
    assert_contains(&run.tool_texts()[1], "nobody to ask");
}

#[test]
fn without_the_grant_to_ask_nothing_is_fetched() {
    let site = site();
    let rig = Rig::new()
        .patch(super::ANY_ORIGIN)
        .patch(&format!("- {{ id: tool-web, grants: {{ http: ['{}'] }} }}", site.url("")));
    assert_contains(&rig.ask(fetching([site.url("/")]), "go").tool_texts()[0], "tenon:agent/origin-approval");
    assert_eq!(site.paths(), [""; 0]);
}
