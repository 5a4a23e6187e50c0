//! Decides what to prune and what to summarise, and logs the replacement.

use tenon_log::surface::estimated_tokens;
use tenon_sdk::serde_json::json;
use tenon_sdk::types::{Item, Message, Role};
use tenon_sdk::{Result, Scope, session_writer};

use crate::meter::Reading;
use crate::prune::Pruning;
use crate::surface::{Entry, Surface, replacement, tokens};
use crate::{config, summary};

const KIND: &str = "compact-checkpoint";
/// A summary of less would hardly be shorter.
const LEAST_TOKENS: u64 = 256;

/// Does the least that leaves room to work under `limit`.
pub async fn to_fit(scope: &Scope, reading: &Reading, limit: u64) -> Result<()> {
    let share = |share: f64| (limit as f64 * share) as u64;
    let (surface, settings) = (Surface::read(scope).await?, config());
    let cut = surface.cut(share(settings.retain));
    // The model has yet to see the results after its last reply.
    let seen = surface.entries.iter().rposition(|(_, message)| message.role == Role::Assistant).unwrap_or(0);
    let pruning = Pruning::of(&surface.entries[..cut.min(seen)]);
    if reading.tokens.saturating_sub(pruning.saved_tokens) <= share(settings.threshold) / 3 * 2 {
        return pruning.apply(scope).await;
    }
    // Pruning first would spoil the cached prefix that the summary request reuses.
    if let Err(error) = summarise(scope, &surface, cut.min(seen), reading, "").await {
        pruning.apply(scope).await?;
        return Err(error);
    }
    if Reading::take(scope).await?.tokens <= share(settings.threshold) {
        return Ok(());
    }
    Pruning::of(&Surface::read(scope).await?.entries).apply(scope).await?;
    match Reading::take(scope).await? {
        reading if reading.tokens > share(settings.threshold) => all(scope, &reading, "").await,
        _ => Ok(()),
    }
}

pub async fn all(scope: &Scope, reading: &Reading, focus: &str) -> Result<()> {
    let surface = Surface::read(scope).await?;
    summarise(scope, &surface, surface.entries.len(), reading, focus).await
}

/// Replaces the entries before `cut`, if that makes them shorter.
async fn summarise(
    scope: &Scope,
    surface: &Surface,
    cut: usize,
    reading: &Reading,
    focus: &str,
) -> Result<()> {
    let start = usize::from(surface.entries.first().is_some_and(|(_, message)| message.role == Role::System));
    let Some(span) = surface.entries.get(start..cut) else { return Ok(()) };
    let carried = carried(span, &surface.entries[cut..]);
    let shadowed = tokens(span) - carried.iter().map(|message| estimated_tokens(message)).sum::<u64>();
    if shadowed < LEAST_TOKENS {
        return Ok(());
    }

    let log = |items| session_writer::append(scope, items, false);
    log(vec![Item::event("compaction/start", json!({}))]).await?;
    let replaced = async {
        let text = summary::write(scope, surface, cut, reading, focus).await?;
        let checkpoint = Message::user(KIND, format!(include_str!("checkpoint.txt"), summary = text));
        if estimated_tokens(&checkpoint) >= shadowed {
            return Ok(());
        }
        let range = json!({ "start": span[0].0, "end": span[span.len() - 1].0 });
        let record = json!({ "shadowedRange": range, "shadowedTokenCount": shadowed, "summary": text });
        let mut items = vec![Item::event("compaction/summary", record)];
        // What is carried takes the first places of the span, and the summary all the others.
        let mut rest = span;
        for message in carried {
            let place = match message.role {
                Role::System if start == 1 => &surface.entries[..1],
                _ => rest.split_off(..1).unwrap_or_default(),
            };
            items.push(replacement(place, message.clone()));
        }
        items.push(replacement(rest, checkpoint));
        log(items).await
    };
    let outcome = replaced.await;
    log(vec![Item::event("compaction/end", json!({}))]).await?;
    outcome
}

/// The latest system prompt and message of each kind to keep, unless `tail` has a later one.
fn carried<'a>(span: &'a [Entry], tail: &[Entry]) -> Vec<&'a Message> {
    let label = |message: &Message| match message.role {
        Role::System => Some("system".to_owned()),
        Role::User => Some(message.source_kind()),
        Role::Assistant | Role::Tool => None,
    };
    let mut wanted = [config().keep, vec!["system".to_owned()]].concat();
    let mut take = |message: &Message| {
        let found = label(message).and_then(|label| wanted.iter().position(|kind| *kind == label));
        found.map(|index| wanted.swap_remove(index)).is_some()
    };
    for (_, message) in tail {
        take(message);
    }
    let mut carried: Vec<_> = span.iter().rev().map(|(_, message)| message).filter(|it| take(it)).collect();
    carried.reverse();
    carried
}
