//! What a fiber was refused lately, kept for a person to see.

use std::collections::VecDeque;
use std::time::SystemTime;

use parking_lot::Mutex;

const KEPT: usize = 20;
/// The plugin chooses part of each text.
const MAX_TEXT_BYTES: usize = 400;

#[derive(Clone)]
pub struct Denial {
    pub tried: String,
    pub remedy: String,
    pub count: u32,
    pub last: SystemTime,
}

#[derive(Default)]
pub struct Denials(Mutex<VecDeque<Denial>>);

impl Denials {
    pub fn note(&self, tried: &str, remedy: &str) {
        let [tried, remedy] =
            [tried, remedy].map(|it| it[..it.floor_char_boundary(MAX_TEXT_BYTES)].to_owned());
        let mut recent = self.0.lock();
        let earlier = recent.iter().position(|it| it.tried == tried).and_then(|index| recent.remove(index));
        let count = earlier.map_or(1, |it| it.count.saturating_add(1));
        recent.push_front(Denial { tried, remedy, count, last: SystemTime::now() });
        recent.truncate(KEPT);
    }

    /// The latest first.
    pub fn recent(&self) -> Vec<Denial> {
        self.0.lock().iter().cloned().collect()
    }
}
