//! The line below the composer.

use crate::draw::text::{Line, Style, counted};
use crate::ui::Ui;

/// From here on, the context's share is shown as a warning.
const NEARLY_FULL_PERCENT: u64 = 80;

/// Those of the agent's next step.
#[derive(Clone, Default)]
pub struct Settings {
    pub provider: String,
    pub model: String,
    pub effort: Option<String>,
    pub context_window: Option<u32>,
    pub permission: String,
    /// Unless it is the profile's own.
    pub preset: Option<String>,
}

pub fn line(ui: &Ui, columns: usize) -> Line {
    let Settings { provider, model, effort, context_window, permission, preset } = &ui.settings;
    let (status, images) = (ui.transcript.status(), ui.attachments.count());
    let usage = &status.usage;
    let percent = context_window.and_then(|window| (usage.context_tokens * 100).checked_div(window.into()));
    let context = match percent {
        Some(percent @ NEARLY_FULL_PERCENT..) => Line::of(&format!("{percent}% context"), Style::YELLOW),
        Some(percent) => Line::of(&format!("{percent}% context"), Style::DIM),
        None => Line::of(&format!("{} context", tokens(usage.context_tokens)), Style::DIM),
    };
    let spent = usage.total.prompt() + usage.total.output_tokens;
    let cost = match usage.dollars {
        Some(dollars) => Some(format!("${dollars:.*}", if dollars < 0.1 { 4 } else { 2 })),
        None => (spent > 0).then(|| format!("{} tokens", tokens(spent))),
    };
    let dim = |text: Option<String>| text.map(|text| Line::of(&text, Style::DIM));
    let is_unconfined = permission.starts_with("danger");

    let with_model = |name: String| {
        let parts = [
            status.plan_mode.then(|| Line::of("plan mode", Style::MAGENTA.and(Style::BOLD))),
            (images > 0).then(|| Line::of(&counted(images, "image"), Style::ACCENT)),
            dim(Some(effort.iter().fold(name, |name, effort| format!("{name} {effort}")))),
            Some(Line::of(permission, if is_unconfined { Style::RED } else { Style::DIM })),
            dim(preset.clone()),
            (!model.is_empty()).then(|| context.clone()),
            dim(usage.cache_hit_percent.map(|percent| format!("{percent}% cached"))),
            dim(cost.clone()),
        ];
        let parts = parts.into_iter().flatten().filter(|part| !part.is_empty());
        let joined = parts.reduce(|all, part| all.with(" · ", Style::DIM).then(part));
        joined.map(|line| Line::default().padded(2).then(line)).unwrap_or_default()
    };
    let whole = with_model(format!("{provider}/{model}"));
    if whole.width() <= columns && !model.is_empty() { whole } else { with_model(model.clone()) }
}

fn tokens(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..1_000_000 => format!("{}k", count / 1000),
        _ => format!("{}.{}M", count / 1_000_000, count / 100_000 % 10),
    }
}
