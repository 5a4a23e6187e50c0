//! The five modes, their order, their reach and their guards.

use tenon_config::{Row, Source};
use tenon_os::Error;

use super::lab::{Lab, Tweak, emitter, hub, names, puppet};
use crate::support::assert_contains;

/// Listeners that are called in the order c, a, b.
fn listeners() -> [Row; 4] {
    [puppet("b", ""), emitter(), puppet("c", "").with(|row| row.priority = Some(-1)), puppet("a", "")]
}

#[tokio::test]
async fn a_waterfall_nests_by_priority_then_id_whatever_the_order_of_rows() {
    for reversed in [false, true] {
        let mut rows = listeners();
        if reversed {
            rows.reverse();
        }
        assert_eq!(Lab::boot(rows).await.poke("d", "waterfall x").await.unwrap(), "(((x>c>a>b=end)))");
    }
}

#[tokio::test]
async fn a_waterfall_listener_may_answer_itself() {
    let lab =
        Lab::boot([emitter(), puppet("a", ""), puppet("b", "").set("answer", "mine"), puppet("c", "")]).await;
    assert_eq!(lab.poke("d", "waterfall x").await.unwrap(), "(x>a=mine)");
}

#[tokio::test]
async fn a_listener_cannot_start_the_rest_of_a_waterfall() {
    let lab = Lab::boot([emitter(), puppet("a", "")]).await;
    assert_contains(&lab.refusal("a", "waterfall forged").await, "only while handling it");
}

#[tokio::test]
async fn serial_and_bail_stop_at_the_first_answer_or_error() {
    for mode in ["serial", "bail"] {
        let command = format!("{mode} x");
        let lab =
            Lab::boot([emitter(), puppet("a", ""), puppet("b", "").set("answer", "mine"), puppet("c", "")])
                .await;
        let (answer, journal) = lab.during(lab.poke("d", &command)).await;
        assert_eq!(
            (answer.unwrap(), journal),
            ("mine".into(), vec!["a: heard x".into(), "b: heard x".into()])
        );

        lab.apply([emitter(), puppet("a", "").set("refuses", true), puppet("b", "")]).await.unwrap();
        let (answer, journal) = lab.during(lab.poke("d", &command)).await;
        assert_eq!((answer, journal), (Err(Error::failed("REFUSED", "refused")), vec!["a: heard x".into()]));
    }
}

#[tokio::test]
async fn parallel_reaches_all_at_once_and_waits_for_all() {
    let lab = Lab::boot([emitter(), puppet("a", "").set("refuses", true), puppet("b", "")]).await;
    let release = async {
        for id in ["a", "b", "d"] {
            lab.journal_shows(&format!("{id}: heard hang")).await;
        }
        lab.open_gate().await;
    };
    let (answer, ()) = tokio::join!(lab.poke("d", "parallel hang"), release);
    assert_eq!(answer, Err(Error::failed("REFUSED", "refused")));
}

#[tokio::test]
async fn emit_waits_for_nobody_and_a_stuck_listener_costs_the_emitter_nothing() {
    let frugal = |row: Row| row.with(|row| row.budget.calls = 8);
    let lab = Lab::boot([emitter().with(|row| row.budget.calls = 64), frugal(puppet("a", ""))]).await;
    assert_eq!(lab.poke("d", "emit-many 30").await.unwrap(), "done");
    lab.journal_shows("a: heard hang").await;
    assert_eq!(lab.poke("d", "send 3").await.unwrap(), "3");
}

#[tokio::test]
async fn an_event_is_heard_in_its_scope_and_above_but_not_beside() {
    let presets = vec![("left", vec![puppet("b", "")]), ("right", vec![puppet("c", "")])];
    let lab = Lab::with_presets(vec![hub(), emitter(), puppet("a", "")], presets).await;
    assert_eq!(lab.poke_in(Some("left"), "d", "waterfall x").await.unwrap(), "((x>a>b=end))");
    assert_eq!(lab.poke_in(Some("right"), "d", "waterfall x").await.unwrap(), "((x>a>c=end))");
    assert_eq!(lab.poke("d", "waterfall x").await.unwrap(), "(x>a=end)");
}

#[tokio::test]
async fn an_event_is_refused_while_a_row_that_it_requires_is_not_active() {
    let corrupt = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&corrupt, b"\0asm\x0d\0\x01\0 torn").unwrap();
    let guard = |needs| puppet("a", needs).with(|row| row.required = names(&["asked", "shaped"]));
    let broken_guards = [
        guard("").with(|row| row.source = Source::File(corrupt.path().into())),
        guard("").set("start", vec!["trap"]),
        guard("").with(|row| row.grants.listen.clear()),
        guard("b"),
    ];
    for broken in broken_guards {
        let lab = Lab::boot([emitter(), broken]).await;
        for command in ["serial x", "waterfall x"] {
            assert_contains(&lab.refusal("d", command).await, "requires plugin `a`, which is not active");
        }
        assert_eq!(lab.poke("d", "bail x").await.unwrap(), "end", "other events go on");
        lab.apply([emitter(), guard("")]).await.unwrap();
        assert_eq!(lab.poke("d", "waterfall x").await.unwrap(), "(x>a=end)");
    }
}
