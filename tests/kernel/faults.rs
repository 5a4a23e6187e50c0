//! Ways in which one plugin could hurt another through the broker, and the budgets that stop it.

use tenon_config::Row;
use tenon_kernel::State;

use super::lab::{Lab, Tweak, hub, puppet};
use crate::support::assert_contains;

/// A hub and the puppet `a`, with 64 MB each.
async fn small_lab(tweak: impl FnOnce(&mut Row)) -> Lab {
    let small = |row: Row| row.with(|row| row.budget.memory_mb = 64);
    Lab::with_presets(vec![small(hub()), small(puppet("a", "")).with(tweak)], Vec::new()).await.marked().await
}

#[tokio::test]
async fn a_handle_outlives_its_holder_until_its_method_returns() {
    for command in ["drop-in-flight", "die-in-flight"] {
        let lab = small_lab(|_| {}).await;
        let _ = lab.poke("a", command).await;
        lab.journal_shows("waiting busy").await;
        lab.open_gate().await;
        lab.journal_shows("-busy").await;
        let busy: Vec<_> = lab.journal().await.into_iter().filter(|line| line.ends_with("busy")).collect();
        assert_eq!(busy, ["+busy", "waiting busy", "waited busy", "-busy"]);
        lab.assert_hub_survived().await;
    }
}

#[tokio::test]
async fn disposal_may_abandon_a_pending_import() {
    let lab = small_lab(|_| {}).await;
    assert_eq!(lab.poke("a", "dispose timed").await.unwrap(), "-timed");
    assert_eq!(lab.poke("a", "sleep 1").await.unwrap(), "woke");
    lab.assert_hub_survived().await;
}

#[tokio::test]
async fn plugins_may_call_each_other_back_and_a_waiting_call_stalls_no_other() {
    let lab = small_lab(|_| {}).await;
    let meanwhile = async {
        assert_eq!(lab.poke("a", "bounce 50").await.unwrap(), "landed");
        lab.open_gate().await;
    };
    assert_eq!(tokio::join!(lab.poke("a", "stall"), meanwhile).0.unwrap(), "released");
}

#[tokio::test]
async fn a_handle_in_an_abandoned_reply_is_disposed_of() {
    let lab = small_lab(|_| {}).await;
    lab.poke("a", "abandon-reply").await.unwrap();
    lab.journal_shows("+slow").await;
    lab.open_gate().await;
    lab.journal_shows("-slow").await;
    lab.assert_hub_survived().await;
}

#[tokio::test]
async fn cancelling_and_resending_cannot_pile_up_bytes_or_calls() {
    for (size, limit) in [(4 << 20, "too many bytes in flight"), (1, "too many calls in flight")] {
        let lab = small_lab(|row| row.budget.calls = 100).await;
        assert_contains(&lab.refusal("a", &format!("resend {size}")).await, limit);
        lab.open_gate().await;
        lab.assert_hub_survived().await;
    }
}

#[tokio::test]
async fn blobs_are_charged_to_whoever_fills_them() {
    let lab = small_lab(|_| {}).await;
    assert_contains(&lab.refusal("a", "fill-blobs").await, "plugin `a` holds too many bytes in blobs");
}

#[tokio::test]
async fn a_huge_argument_is_refused_before_it_reaches_a_small_provider() {
    let lab = small_lab(|row| (row.budget.memory_mb, row.budget.message_mb) = (1024, 100)).await;
    assert_contains(&lab.refusal("a", &format!("send {}", 40 << 20)).await, "message-mb");
    assert_eq!(lab.poke("a", "send 4000000").await.unwrap(), "4000000");
    lab.assert_hub_survived().await;
}

#[tokio::test]
async fn thousands_of_calls_fit_in_flight_given_the_budget() {
    let lab = small_lab(|row| row.budget.calls = 5000).await;
    assert_eq!(lab.poke("a", "fan-out 5000").await.unwrap(), "done");
}

#[tokio::test]
async fn hoarding_handles_or_memory_costs_that_plugin_alone() {
    let lab = small_lab(|row| row.budget.handles = 50).await;
    assert_contains(&lab.refusal("a", "hoard").await, "budget: { handles }");
    assert_contains(&lab.refusal("a", "grow").await, "more than 64 MB of memory");
    lab.kernel.settled().await;
    let journal = lab.journal().await;
    let count = |line: &str| journal.iter().filter(|entry| *entry == line).count();
    assert_eq!(count("+hoarded"), count("-hoarded"));
    assert_eq!(lab.poke("a", "ping").await.unwrap(), "pong");
    lab.assert_hub_survived().await;
}

#[tokio::test]
async fn a_spinning_plugin_is_stopped_and_a_waiting_one_is_not() {
    let impatient = |id| puppet(id, "").with(|row| row.budget.cpu_ms = 200);
    let lab = Lab::boot([impatient("a"), impatient("b").set("start", vec!["spin"])]).await;
    assert_eq!(lab.state("b"), State::Failed);
    assert_contains(&lab.detail("b"), "computed for 200 ms without waiting");
    assert_eq!(lab.poke("a", "sleep 500").await.unwrap(), "woke");
    assert_contains(&lab.refusal("a", "spin").await, "cpu-ms");
}

#[tokio::test]
async fn others_run_beside_a_spinning_plugin_and_it_can_be_unloaded() {
    let tireless = puppet("a", "").with(|row| (row.budget.cpu_ms, row.budget.drain_ms) = (u32::MAX, 0));
    let lab = Lab::boot([tireless, puppet("b", "")]).await;
    let meanwhile = async {
        lab.journal_shows("a: spinning").await;
        assert_eq!(lab.poke("b", "ping").await.unwrap(), "pong");
        lab.apply([puppet("b", "")]).await.unwrap();
    };
    assert_contains(&tokio::join!(lab.refusal("a", "spin"), meanwhile).0, "was unloaded");
    lab.journal_shows("-a").await;
}
