//! Unloading, disposal, restarts and replacement.

use tenon_config::Source;
use tenon_kernel::State;
use tenon_os::Error;

use super::lab::{Lab, Tweak, hub, puppet};
use crate::support::assert_contains;

#[tokio::test]
async fn consumers_leave_before_a_replaced_provider_and_return_after_it() {
    let chain = |value: u32| {
        [puppet("c", "b"), puppet("a", "").set("value", value), puppet("b", "a"), puppet("d", "")]
    };
    let lab = Lab::boot(chain(1)).await;
    let (applied, journal) = lab.during(lab.apply(chain(2))).await;
    assert_eq!((applied, journal.join(" ")), (Ok(()), "-c -b -a +a +b +c".into()));
    assert_eq!(lab.poke("b", "get a").await.unwrap(), "2");
}

#[tokio::test]
async fn handles_are_dropped_newest_first_after_an_unload_and_after_a_trap() {
    let holder = || puppet("a", "").set("start", vec!["hold 1", "hold 2"]);
    let lab = Lab::boot([holder()]).await;
    let (_, journal) = lab.during(lab.poke("a", "trap")).await;
    assert_eq!(journal.join(" "), "a: trapping -2 -1 -a +a +1 +2");
    let (_, journal) = lab.during(lab.apply([])).await;
    assert_eq!(journal.join(" "), "-2 -1 -a");
}

#[tokio::test]
async fn a_plugin_that_keeps_failing_is_left_failed_with_its_panic_text() {
    let lab = Lab::boot([puppet("a", ""), puppet("b", "a"), puppet("c", "")]).await;
    for _ in 0..6 {
        assert_eq!(lab.state("b"), State::Active);
        let Err(Error::Unavailable(why)) = lab.poke("a", "trap").await else { panic!("it did not fail") };
        assert_contains(&why, "the puppet was told to");
        lab.kernel.settled().await;
    }
    assert_eq!(
        [lab.state("a"), lab.state("b"), lab.state("c")],
        [State::Failed, State::Pending, State::Active]
    );
    assert_contains(&lab.detail("a"), "commands.rs");
    assert_eq!(lab.detail("b"), "it waits for `acme:lab/slot-a` from row `a`");
}

#[tokio::test]
async fn a_replacement_that_fails_to_start_brings_the_old_one_back() {
    let lab = Lab::boot([puppet("a", "").set("value", 1), puppet("b", "a")]).await;
    for (start, why) in [("refuse", "refused to start"), ("trap", "the puppet was told to")] {
        let refused = lab.apply([puppet("a", "").set("start", vec![start]), puppet("b", "a")]).await;
        assert_contains(&refused.unwrap_err().to_string(), why);
        assert_eq!(lab.poke("b", "get a").await.unwrap(), "1");
    }
}

#[tokio::test]
async fn a_changed_file_replaces_the_plugin_and_a_corrupt_one_disturbs_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let Source::File(original) = puppet("a", "").source else { unreachable!() };
    let mut wasm = std::fs::read(original).unwrap();
    let row = || puppet("a", "").with(|row| row.source = Source::File(file.path().into()));
    std::fs::write(&file, &wasm).unwrap();
    let lab = Lab::boot([row()]).await;

    std::fs::write(&file, &wasm[..wasm.len() / 2]).unwrap();
    let (refused, journal) = lab.during(lab.apply([row()])).await;
    assert_contains(&refused.unwrap_err().to_string(), "corrupt");
    assert!(journal.is_empty(), "{journal:?}");

    wasm.extend(b"\0\x04\x03new");
    std::fs::write(&file, &wasm).unwrap();
    assert_eq!(lab.during(lab.apply([row()])).await, (Ok(()), vec!["-a".into(), "+a".into()]));
}

#[tokio::test]
async fn a_call_in_flight_finishes_before_its_plugin_unloads() {
    let lab = Lab::boot([puppet("a", "").with(|row| row.budget.drain_ms = 600_000)]).await;
    let release = async {
        while lab.state("a") != State::Unloading {
            tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        }
        lab.open_gate().await;
    };
    let (answer, applied, ()) = tokio::join!(lab.poke("a", "stall"), lab.apply([]), release);
    assert_eq!((answer, applied), (Ok("released".into()), Ok(())));
}

#[tokio::test]
async fn a_call_that_never_ends_gets_an_error_when_its_plugin_unloads() {
    let lab = Lab::boot([puppet("a", "").with(|row| row.budget.drain_ms = 10)]).await;
    let (answer, _) = tokio::join!(lab.poke("a", "stall"), lab.apply([]));
    assert_eq!(answer, Err(Error::Unavailable("plugin `a` was unloaded".into())));
}

#[tokio::test]
async fn a_caller_whose_provider_dies_gets_an_error_and_both_return() {
    let lab = Lab::with_presets(vec![hub(), puppet("a", "")], Vec::new()).await;
    assert_contains(&lab.refusal("a", "note panic").await, "the hub was told to");
    lab.kernel.settled().await;
    assert_eq!(lab.journal().await, ["+a"]);
}

#[tokio::test]
async fn cancelling_a_scope_ends_waits_in_the_scopes_inside_it() {
    let lab = Lab::boot([puppet("a", "")]).await;
    assert_eq!(lab.poke("a", "cancel-sleep").await, Err(Error::Cancelled));
    assert_eq!(lab.poke("a", "sleep 1").await.unwrap(), "woke");
}

#[tokio::test]
async fn shutdown_leaves_nothing_mounted() {
    let lab = Lab::boot([puppet("a", ""), puppet("b", "a")]).await;
    lab.kernel.shutdown().await;
    assert_eq!(lab.kernel.statuses(), []);
}
