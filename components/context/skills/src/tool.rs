//! The `skill` tool.

use tenon_sdk::types::Output;
use tenon_sdk::{Error, Result, Scope, Tool};

use crate::{catalog, library};

const MAX_MATCHES: usize = 10;

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Args {
    name: String,
}

pub struct LoadSkill;

impl Tool for LoadSkill {
    const NAME: &str = "skill";
    const DESCRIPTION: &str = "Loads the instructions of a skill, if any are listed in the conversation.";
    const CONCURRENT: bool = true;
    type Args = Args;

    async fn run(scope: &Scope, Args { name }: Args) -> Result<Output> {
        if let Some(skill) = library::recall(scope, &name).await.filter(|skill| skill.for_model) {
            return skill.load(scope, None).await.map(Output::text);
        }
        let library = crate::library(scope).await?;
        let why = match (library.named(&name), library.skipped_as(&name)) {
            (Some(skill), _) if skill.for_model => return skill.load(scope, None).await.map(Output::text),
            (Some(skill), _) => format!("only the user can start this skill, by typing /{}", skill.name),
            (None, Some(skipped)) => skipped.to_string(),
            (None, None) => {
                let matches = library.matching(&name).into_iter().take(MAX_MATCHES);
                let lines: Vec<_> = matches.map(|skill| catalog::line(skill, usize::MAX)).collect();
                if !lines.is_empty() {
                    return Ok(Output::text(format!(
                        "No skill has that name. These match:\n{}",
                        lines.join("\n")
                    )));
                }
                "no skill has that name or matches it; go on without one".to_owned()
            }
        };
        Err(Error::failed("SKILL_UNAVAILABLE", why))
    }
}
