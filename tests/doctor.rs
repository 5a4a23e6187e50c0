//! `tenon doctor`.

use crate::shell::with_namespaces_blocked;
use crate::support::{Rig, assert_contains};

#[test]
fn a_sound_machine_passes_and_no_key_is_shown_or_sent() {
    let rig = Rig::new();
    let run = rig.run(&["doctor"]);
    for line in [
        &format!("ok    the home is {}", rig.home.display()),
        &format!("ok    DEEPSEEK_API_KEY is set, and goes only to {}", rig.model.url()),
        "ok    commands run under namespaces",
        "ok    they cannot write outside the workspace",
        "ok    they cannot change .git/config",
        "ok    they cannot read hidden paths",
        "ok    they cannot reach this machine's network",
    ] {
        assert_contains(&run.assert_code(0).stdout, line);
    }
    assert!(!run.stdout.contains(Rig::API_KEY) && run.requests.is_empty());
    assert_contains(&rig.run(&["--help"]).stdout, "  doctor ");
}

#[test]
fn what_the_user_left_open_or_unset_is_a_warning() {
    let patch = "- id: sandbox\n  config: { network: true, writable: [~/.cache] }";
    let rig = Rig::new().without_env("DEEPSEEK_API_KEY").patch(patch);
    let run = rig.run(&["doctor"]);
    assert_contains(&run.assert_code(0).stdout, "warn  no key is set\n        set one of ANTHROPIC_API_KEY");
    assert_contains(&run.stdout, "warn  they can reach this machine's network");
    assert_contains(&run.stdout, "/.cache, as it does not exist");
}

#[test]
fn a_broken_patch_or_key_fails_and_the_rest_is_still_checked() {
    let run = Rig::new().patch("- id: no-such-row\n").run(&["doctor"]);
    assert_contains(&run.assert_code(1).stdout, "patch-1.yml:1");
    assert_contains(&run.stdout, "ok    commands run under");
    let run = Rig::new().env("DEEPSEEK_API_KEY", "two\nlines").run(&["doctor"]);
    assert_contains(&run.assert_code(1).stdout, "FAIL  DEEPSEEK_API_KEY holds a line break");
}

#[test]
fn blocked_namespaces_fail_with_the_fix_and_the_fix_shows_its_cost() {
    let refused = with_namespaces_blocked(&Rig::new(), &["doctor"]);
    assert_contains(&refused.assert_code(1).stdout, "landlock-only: true");

    let rig = Rig::new().patch("- id: sandbox\n  config: { landlock-only: true }");
    let accepted = with_namespaces_blocked(&rig, &["doctor"]);
    assert_contains(&accepted.assert_code(0).stdout, "without namespaces");
    assert_contains(&accepted.stdout, "ok    they cannot write outside the workspace");
    assert_contains(&accepted.stdout, "warn  they can change .git/config");
}
