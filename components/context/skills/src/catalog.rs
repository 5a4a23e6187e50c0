//! The list of skills that the model gets, within a budget.

use tenon_sdk::text;

use crate::library::Library;
use crate::skill::Skill;

/// A description that is cut shorter than this says nothing.
const LEAST_DESCRIPTION_BYTES: usize = 48;
const MAX_SKIPPED: usize = 5;

pub const NONE_LEFT: &str = "The skills that were listed before are gone.";

/// `None` if there is nothing to say.
pub fn message(library: &Library, max_bytes: usize) -> Option<String> {
    let skills: Vec<_> = library.for_model().collect();
    let mut parts = Vec::new();
    if !skills.is_empty() {
        parts.push(
            "These skills hold instructions for particular tasks. When one fits, load it with the `skill` tool \
             before you start. This list replaces any earlier one."
                .to_owned(),
        );
        parts.push(described(&skills, max_bytes).unwrap_or_else(|| by_name(&skills, max_bytes)));
    }
    // One that another has replaced is no loss to the model.
    let lost =
        library.skipped.iter().filter(|it| library.named(&crate::skill::name_by_path(&it.path)).is_none());
    parts.extend(lost.take(MAX_SKIPPED).map(|skipped| format!("Note: {skipped}.")));
    (!parts.is_empty()).then(|| parts.join("\n"))
}

pub fn line(skill: &Skill, description_bytes: usize) -> String {
    let Skill { name, description, .. } = skill;
    if description.len() <= description_bytes {
        return format!("- {name}: {description}");
    }
    format!(
        "- {name}: {}…",
        &description[..description.floor_char_boundary(description_bytes - '…'.len_utf8())]
    )
}

/// The longest descriptions are shortened first. `None` if too little of them would be left.
fn described(skills: &[&Skill], max_bytes: usize) -> Option<String> {
    let size = |each: usize| -> usize {
        skills.iter().map(|skill| "- : \n".len() + skill.name.len() + skill.description.len().min(each)).sum()
    };
    let longest = skills.iter().map(|skill| skill.description.len()).max()?.max(LEAST_DESCRIPTION_BYTES);
    let lengths: Vec<_> = (LEAST_DESCRIPTION_BYTES..=longest).collect();
    let each = *lengths[..lengths.partition_point(|each| size(*each) <= max_bytes)].last()?;
    Some(skills.iter().map(|skill| line(skill, each)).collect::<Vec<_>>().join("\n"))
}

fn by_name(skills: &[&Skill], max_bytes: usize) -> String {
    let mut size = 0;
    let names = skills.iter().map(|skill| skill.name.as_str()).take_while(|name| {
        size += name.len() + ", ".len();
        size <= max_bytes
    });
    let names: Vec<_> = names.collect();
    let more = match skills.len() - names.len() {
        0 => String::new(),
        count => format!(", and {count} more"),
    };
    format!(
        "{}{more}.\nTo search their descriptions, give `skill` a few words in place of a name.",
        names.join(", ")
    )
}

/// What `/skills` shows.
pub fn for_person(library: &Library) -> String {
    let skills = library.skills.iter().map(|skill| {
        let reach = match (skill.for_person, skill.for_model) {
            (true, true) => "",
            (true, false) => " (only when you type it)",
            (false, true) => " (only for the model)",
            (false, false) => " (turned off)",
        };
        format!("/{}{reach}: {}\n  {}", skill.name, text::one_line(&skill.description, 100), skill.path)
    });
    let lines: Vec<_> =
        skills.chain(library.skipped.iter().map(|skipped| format!("Warning: {skipped}."))).collect();
    match lines.is_empty() {
        true => {
            "There are no skills. Write one as .agents/skills/NAME/SKILL.md, here or in your home.".into()
        }
        false => lines.join("\n"),
    }
}
