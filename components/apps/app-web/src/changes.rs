//! Counts the changes to what pages show, and wakes those that wait for one.

use tenon_sdk::State;
use tenon_sdk::futures::channel::oneshot;

/// From 1, as a page that has nothing says 0.
static REVISION: State<u64> = State::new(1);
static LIST_REVISION: State<u64> = State::new(1);
static WAITING: State<Vec<oneshot::Sender<()>>> = State::new(Vec::new());

pub fn revision() -> u64 {
    REVISION.get()
}

pub fn list_revision() -> u64 {
    LIST_REVISION.get()
}

pub fn announce() {
    REVISION.with(|revision| *revision += 1);
    WAITING.set(Vec::new());
}

/// For a change that the list of sessions may show.
pub fn announce_to_list() {
    LIST_REVISION.with(|revision| *revision += 1);
    announce();
}

pub async fn after(known: u64) {
    if known == revision() {
        let (waker, woken) = oneshot::channel();
        WAITING.with(|waiting| {
            waiting.retain(|other| !other.is_canceled());
            waiting.push(waker);
        });
        woken.await.ok();
    }
}
