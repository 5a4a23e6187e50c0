//! `/plugins`: each fiber's state and memory, and what one of them may do and was denied.

use serde_json::{Map, Value};
use tenon_common::plugins::state_name;
use tenon_sdk::Result;
use tenon_sdk::inspection::{self, Fiber};
use tenon_sdk::plugins::State;

use super::menu::{self, Item, Menu};
use crate::draw::text::counted;
use crate::ui;

pub async fn browse() -> Result<()> {
    let mut fibers = inspection::fibers().await?;
    fibers.sort_by_key(|fiber| (fiber.status.state == State::Active, fiber.denials.is_empty()));
    let memory = megabytes(fibers.iter().map(|fiber| fiber.memory_bytes).sum());
    let title = format!("{}, with {memory} of memory", counted(fibers.len(), "plugin"));
    let items = fibers.iter().map(|fiber| {
        let denied = match fiber.denials.len() {
            0 => String::new(),
            count => format!("{} · ", counted(count, "denial")),
        };
        let note = format!(
            "{:9} {:>7}  {denied}{}",
            state_name(fiber.status.state),
            megabytes(fiber.memory_bytes),
            capabilities(fiber)
        );
        Item::new(&fiber.status.id, &note)
    });
    ui::say(describe(&fibers[menu::choose(Menu::new(&title, items).searchable()).await?]));
    Ok(())
}

fn describe(fiber: &Fiber) -> String {
    let (used, limit) = (megabytes(fiber.memory_bytes), megabytes(fiber.memory_limit_bytes));
    let preset = fiber.preset.as_ref().map(|name| format!(" in the preset {name}")).unwrap_or_default();
    let mut lines = vec![format!(
        "{} is {}{preset}, with {used} of its {limit}.",
        fiber.status.id,
        state_name(fiber.status.state)
    )];
    lines.extend(fiber.status.detail.clone());
    let denials =
        fiber.denials.iter().map(|it| format!("{} ({}×); it needs {}", it.tried, it.count, it.remedy));
    let lists = [("It may:", fiber.powers.clone()), ("It was not allowed to:", denials.collect())];
    for (heading, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        lines.push(heading.into());
        lines.extend(list.iter().map(|item| format!("- {item}")));
    }
    lines.join("\n")
}

/// The grants that reach outside the process, then how many interfaces it uses and offers.
fn capabilities(fiber: &Fiber) -> String {
    let grants: Map<String, Value> = serde_json::from_str(&fiber.grants).unwrap_or_default();
    let named = grants.iter().filter_map(|(name, value)| match value {
        Value::Bool(true) => Some(name.clone()),
        Value::String(extent) => Some(format!("{name}: {extent}")),
        Value::Array(list) if !list.is_empty() && !matches!(&**name, "import" | "provide" | "listen") => {
            Some(name.clone())
        }
        _ => None,
    });
    let counts =
        [("uses", fiber.needs.len()), ("provides", fiber.provides.len()), ("hears", fiber.listens.len())];
    let counts =
        counts.into_iter().filter(|&(_, count)| count > 0).map(|(verb, count)| format!("{verb} {count}"));
    named.chain(counts).collect::<Vec<_>>().join(", ")
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / f64::from(1 << 20))
}
