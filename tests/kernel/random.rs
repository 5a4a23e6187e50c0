//! Random mounts, unmounts, replacements and traps, checked against the hub's journal and a fresh boot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tenon_config::Row;
use tenon_kernel::State;

use super::lab::{Lab, Tweak, puppet};

const IDS: [&str; 4] = ["a", "b", "c", "d"];
/// Slot `d` is an optional import, so it makes no dependency.
const NEEDED: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Debug)]
enum Change {
    /// Mounts or replaces.
    Mount {
        id: &'static str,
        needs: String,
        value: u32,
        starts: bool,
    },
    Unmount(&'static str),
}

/// A change, and a puppet that traps while it is being applied.
fn step() -> impl Strategy<Value = (Change, Option<&'static str>)> {
    let id = || select(&IDS[..]);
    let mount = (id(), subsequence(&NEEDED[..], 0..=2), 0..3u32, prop::bool::weighted(0.85)).prop_map(
        |(id, needs, value, starts)| Change::Mount {
            id,
            needs: needs.concat().replace(id, ""),
            value,
            starts,
        },
    );
    (prop_oneof![4 => mount, 1 => id().prop_map(Change::Unmount)], prop::option::weighted(0.3, id()))
}

fn row(id: &str, needs: &str, value: u32, starts: bool) -> Row {
    static PUPPETS: LazyLock<BTreeMap<&str, Row>> =
        LazyLock::new(|| IDS.map(|id| (id, puppet(id, ""))).into());
    let needed = needs.chars().map(|slot| format!("acme:lab/slot-{slot}"));
    let start = if starts { vec![] } else { vec!["refuse"] };
    let row = PUPPETS[id].clone().with(|row| row.grants.import.extend(needed));
    row.set("name", format!("{id}<{needs}")).set("value", value).set("start", start)
}

/// Replays the journal, checking the order of comings and goings, and returns who is registered.
fn registered(journal: &[String]) -> BTreeSet<String> {
    let mut live: BTreeMap<&str, &str> = BTreeMap::new();
    let mut trapped = BTreeSet::new();
    for line in journal {
        if let Some(id) = line.strip_suffix(": trapping") {
            trapped.insert(id);
        } else if let Some((id, needs)) = line.strip_prefix('+').and_then(|name| name.split_once('<')) {
            assert!(live.insert(id, needs).is_none(), "two of {id} at once: {journal:?}");
            assert!(
                !live.values().any(|needs| needs.contains(id)),
                "a consumer outlived the old {id}: {journal:?}"
            );
            trapped.remove(id);
        } else if let Some((id, _)) = line.strip_prefix('-').and_then(|name| name.split_once('<')) {
            assert!(live.remove(id).is_some(), "{id} was disposed of twice: {journal:?}");
            let has_consumer = live.values().any(|needs| needs.contains(id));
            assert!(!has_consumer || trapped.contains(id), "{id} left before a consumer: {journal:?}");
        }
    }
    live.into_keys().map(str::to_owned).collect()
}

async fn play(steps: Vec<(Change, Option<&'static str>)>) {
    let lab = Lab::boot([]).await.marked().await;
    let mut rows = BTreeMap::new();
    for (change, victim) in steps {
        let mut proposed = rows.clone();
        match change {
            Change::Mount { id, needs, value, starts } => proposed.insert(id, row(id, &needs, value, starts)),
            Change::Unmount(id) => proposed.remove(id),
        };
        let trap = async { lab.poke(victim?, "trap").await.err() };
        if tokio::join!(lab.apply(proposed.values().cloned()), trap).0.is_ok() {
            rows = proposed;
        }
        lab.kernel.settled().await;
        let active = IDS.iter().filter(|id| lab.state(id) == State::Active).map(|id| id.to_string());
        assert_eq!(registered(&lab.journal().await), active.collect());
    }
    let fresh = Lab::boot(rows.values().rev().cloned()).await;
    assert_eq!(lab.kernel.statuses(), fresh.kernel.statuses());
    for (id, slot) in IDS.iter().flat_map(|id| NEEDED.map(|slot| (id, slot))) {
        let get = format!("get {slot}");
        assert_eq!(lab.poke(id, &get).await, fresh.poke(id, &get).await);
    }
    lab.assert_hub_survived().await;
    lab.kernel.shutdown().await;
    fresh.kernel.shutdown().await;
}

#[test]
fn any_history_of_changes_ends_as_a_fresh_boot_would() {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
    let config = Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&prop::collection::vec(step(), 5..25), |steps| {
        let settles = async { tokio::time::timeout(Duration::from_secs(300), play(steps)).await };
        runtime.block_on(settles).expect("the graph never settled");
        Ok(())
    });
    outcome.unwrap();
}
