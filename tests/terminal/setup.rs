//! The first start, with no key.

use std::os::unix::fs::PermissionsExt;

use super::screen::{MENU, Screen};
use super::{ENTER, ESC, replies, withdraw};
use crate::support::{Reply, Rig, Script, Terminal};

const ASKED: &str = "ANTHROPIC_API_KEY (not shown):";

#[test]
fn the_guide_stores_a_key_unseen_tries_it_and_asks_again_if_it_is_wrong() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY");
    rig.script(Script::new().then(Reply::error(401, "invalid x-api-key")).says("OK").says("Hello."));
    let stored = rig.home.join("credentials/ANTHROPIC_API_KEY");
    let mut screen = Screen::of(rig.command(&[]));
    screen.sees("Welcome to Tenon").press("2").sees(ASKED).press("sk-wrong-key\r").sees("invalid x-api-key");
    screen.sees(MENU);
    assert!(!stored.exists());
    screen.press("2").sees(ASKED).press("sk-right-keyX\x7f").sees("****").press(ENTER);
    screen.sees("answers. You are ready").ask("hi", "Hello.").quit();

    let requests = rig.model.requests();
    let keys: Vec<_> = requests.iter().map(|request| request.header("x-api-key").unwrap()).collect();
    assert_eq!(keys, ["sk-wrong-key", "sk-right-key", "sk-right-key"]);
    assert!(!screen.output.contains("sk-") && !requests[2].text.contains("Say OK"));
    assert_eq!(stored.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(rig.logs().len(), 1);
    Screen::start(&rig, &[]).sees("anthropic/").quit();
}

#[test]
fn backing_out_stores_nothing_and_says_what_is_missing() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY");
    let mut screen = Screen::of(rig.command(&[]));
    screen.sees("Welcome").press("5").sees("OPENAI_BASE_URL=").sees(MENU).press("2").sees(ASKED);
    screen.press("sk-half").sees("****").press(ESC).sees(MENU).press(ESC);
    assert_eq!(screen.terminal.finish(), Some(2));
    screen.is_given_back().sees("no model provider is ready");
    assert!(!rig.home.join("credentials/ANTHROPIC_API_KEY").exists() && rig.log_files().is_empty());
}

#[test]
fn choosing_a_model_with_no_key_asks_for_it_and_no_line_of_the_paste_reaches_the_composer() {
    let rig = Rig::new();
    let mut screen = Screen::start(rig.script(replies(&["Hello."])), &[]);
    screen.enter("/model").sees(MENU).press("2").sees(ASKED).press("sk-first-line\rsk-second-line\r");
    screen.sees("The model is now anthropic/").ask("hi", "Hello.").quit();
    assert_eq!(rig.model.requests()[0].header("x-api-key"), Some("sk-first-line"));
    assert!(!screen.output.contains("sk-"));
}

#[test]
fn without_the_consent_grant_no_key_is_asked_for() {
    let rig = Rig::new();
    withdraw(&rig, "consent");
    Screen::start(&rig, &[]).enter("/login").sees(MENU).press("1").sees("may not ask for a key").quit();
}

#[test]
fn a_key_that_is_refused_later_can_be_replaced_with_login() {
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY");
    Terminal::start(&rig, &["credentials", "set", "ANTHROPIC_API_KEY"])
        .wait_for_no_echo()
        .press("sk-old\n")
        .finish();
    let mut screen =
        Screen::start(rig.script(Script::new().then(Reply::error(401, "revoked")).says("Hello.")), &[]);
    screen
        .ask("hi", "/login stores another key")
        .enter("/login")
        .sees(MENU)
        .press("1")
        .sees(ASKED)
        .press("sk-new\r");
    screen.sees("Stored ANTHROPIC_API_KEY").ask("again", "Hello.").quit();
    assert_eq!(rig.model.requests()[1].header("x-api-key"), Some("sk-new"));
}
