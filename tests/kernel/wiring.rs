//! What is wired to what, and what is refused at mount.

use serde_json::json;
use tenon_config::{Row, Source};
use tenon_kernel::State;
use tenon_os::Error;

use super::lab::{EVENTS, Lab, Tweak, hub, names, puppet, variant};
use crate::support::{Rig, assert_contains, fixture};

/// A profile with nothing but a hub and two puppets.
fn lab_rig() -> Rig {
    let rig = Rig::new();
    let puppet = |id: &str, import: &[&str], provide: &[&str], config| {
        let slot = format!("slot-{id}");
        json!({
            "id": id,
            "name": variant("lab-puppet", &[("slot-x", &slot)]),
            "config": config,
            "grants": {
                "import": names(import),
                "provide": names(&[&["puppet", &slot], provide].concat()),
                "listen": names(&EVENTS),
            },
        })
    };
    let rows = json!([{ "id": "app-headless", "disabled": true }, { "insert": [
        puppet("b", &["hub", "slot-a", "shaped"], &["shaped"], json!({ "name": "b", "answer": "end" })),
        puppet("a", &["hub"], &[], json!({ "name": "a", "value": 42 })),
        { "id": "hub", "name": fixture("lab-hub"), "grants": hub().with(|row| row.grants.console = true).grants },
    ] }]);
    rig.patch(&rows.to_string())
}

#[test]
fn the_binary_runs_a_service_and_an_event_that_it_has_never_seen() {
    let run = lab_rig().run(&["run", "b", "get a", "b", "waterfall hello"]);
    assert_eq!(run.assert_code(0).stdout, "42\n(hello>a=end)\n");
}

#[test]
fn the_trace_shows_states_calls_and_denials() {
    let run = lab_rig().env("TENON_LOG", "tenon_kernel=trace").run(&["run", "b", "get a", "b", "get c"]);
    for part in ["state=Loading", "state=Active", "state=Disposed", "acme:lab/slot-a", "denied"] {
        assert_contains(&run.stderr, part);
    }
}

#[test]
fn plugins_mount_in_a_small_address_space() {
    let rig = lab_rig();
    let tenon = rig.command(&["run", "b", "get a"]);
    let mut limited = rig.program("bash");
    limited
        .args(["-c", r#"ulimit -v 4000000 && exec "$@""#, "-"])
        .arg(tenon.get_program())
        .args(tenon.get_args());
    assert_eq!(rig.start(&mut limited).finish().assert_code(0).stdout, "42\n");
}

#[tokio::test]
async fn a_consumer_waits_visibly_and_starts_when_its_provider_comes() {
    let lab = Lab::boot([puppet("b", "a")]).await;
    assert_eq!(lab.state("b"), State::Pending);
    assert_eq!(lab.detail("b"), "it needs `acme:lab/slot-a`, which no row provides");
    lab.apply([puppet("b", "a"), puppet("a", "").set("value", 7)]).await.unwrap();
    assert_eq!(lab.poke("b", "get a").await.unwrap(), "7");
}

#[tokio::test]
async fn an_optional_import_rebinds_and_never_cascades() {
    let lab = Lab::boot([puppet("a", "d")]).await;
    assert!(matches!(lab.poke("a", "get d").await, Err(Error::Unavailable(_))));
    for value in [1, 2] {
        let (_, journal) =
            lab.during(lab.apply([puppet("a", "d"), puppet("d", "").set("value", value)])).await;
        assert!(!journal.contains(&"-a".to_owned()), "{journal:?}");
        assert_eq!(lab.poke("a", "get d").await.unwrap(), value.to_string());
    }
}

#[tokio::test]
async fn a_cycle_and_a_second_provider_name_their_rows() {
    let twin = puppet("c", "").with(|row| row.id = "twin".into());
    let lab = Lab::boot([puppet("a", "b"), puppet("b", "a"), puppet("c", ""), twin, puppet("d", "")]).await;
    assert_contains(&lab.detail("a"), "cycle: `a` needs `b` needs `a`");
    assert_eq!(lab.detail("twin"), "rows `twin` and `c` both provide `acme:lab/slot-c`");
    assert_eq!(lab.state("d"), State::Active);
}

#[tokio::test]
async fn a_consumer_built_on_other_wit_is_refused_and_its_provider_runs_on() {
    let source = Source::File(variant(
        "lab-puppet",
        &[("slot-a", "slot-q"), ("slot-w", "slot-a"), ("slot-x", "slot-b")],
    ));
    let lab = Lab::boot([puppet("a", ""), puppet("b", "a").with(|row| row.source = source)]).await;
    assert_eq!((lab.state("a"), lab.state("b")), (State::Active, State::Failed));
    for part in ["row `a`", "acme:lab/slot-a", "ok: u64", "ok: u32"] {
        assert_contains(&lab.detail("b"), part);
    }
}

#[tokio::test]
async fn a_compatible_version_runs_and_another_is_refused_with_both() {
    let built_for = |id: &str, from: &str, to: &str| {
        let source = Source::File(variant("lab-puppet", &[("slot-x", &format!("slot-{id}")), (from, to)]));
        puppet(id, "").with(|row| row.source = source)
    };
    let lab = Lab::boot([
        built_for("a", "lab/hub@1.0.0", "lab/hub@1.4.0"),
        built_for("b", "lab/hub@1.0.0", "lab/hub@2.0.0"),
        built_for("c", "kernel/scopes@0.1.0", "kernel/scopes@0.2.0"),
        built_for("d", "kernel/scopes@0.1.0", "kernel/scopes@0.1.7"),
    ])
    .await;
    assert_eq!((lab.state("a"), lab.state("d")), (State::Active, State::Active));
    assert_contains(&lab.detail("b"), "used at version 2.0.0 but served at version 1.0.0; build both");
    assert_contains(&lab.detail("c"), "version 0.2.0, and this Tenon has version 0.1.0; build it");
}

#[tokio::test]
async fn an_interface_that_could_hang_or_leak_is_refused() {
    let rules = [
        ("blocking", "must be an `async func`"),
        ("infallible", "`denied(string)`, `unavailable(string)` and `cancelled`"),
        ("undisposable", "needs `dispose: static async func(this: thing)`"),
    ];
    for (kept, rule) in rules {
        // The kernel leaves WASI's interfaces alone, so this hides the other two.
        let others = rules.iter().filter(|(name, _)| *name != kept);
        let swaps: Vec<_> =
            others.map(|(name, _)| (format!("acme:bad/{name}"), format!("wasi:bad/{name}"))).collect();
        let swaps: Vec<_> = swaps.iter().map(|(from, to)| (from.as_str(), to.as_str())).collect();
        let source = Source::File(variant("lab-unwireable", &swaps));
        let lab = Lab::boot([Row { id: "bad".into(), source, ..Row::default() }]).await;
        assert_contains(&lab.detail("bad"), rule);
    }
}

#[tokio::test]
async fn the_nearest_provider_shadows_and_a_preset_is_mounted_once() {
    let nearer = puppet("a", "").set("value", 2).with(|row| row.id = "nearer".into());
    let global = vec![hub(), puppet("a", "").set("value", 1), puppet("b", "a")];
    let lab = Lab::with_presets(global, vec![("inner", vec![nearer, puppet("c", "a")])]).await;
    assert_eq!(lab.state("c"), State::Disposed, "a preset is mounted only when it is used");
    for _ in 0..2 {
        assert_eq!(lab.poke_in(Some("inner"), "c", "get a").await.unwrap(), "2");
        assert_eq!(lab.poke_in(Some("inner"), "b", "get a").await.unwrap(), "1");
    }
    assert_eq!(lab.journal().await.iter().filter(|line| *line == "+c").count(), 1);
}
