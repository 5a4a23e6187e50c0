//! The command `/goal`.

use tenon_sdk::{Error, Result, Scope};

use crate::goal::{Author, Change, Phase, Record};
use crate::rounds::Rounds;
use crate::{CONFIG, round_limit};

pub const USAGE: &str = "/goal [OBJECTIVE|pause|resume|clear|edit OBJECTIVE|rounds N]";

pub async fn run(scope: &Scope, rounds: &mut Rounds, arguments: &str) -> Result<String> {
    let (verb, rest) = arguments.split_once(char::is_whitespace).unwrap_or((arguments, ""));
    let is_open = Record::load(scope).await?.is_some_and(|record| record.goal.phase != Phase::Complete);
    let change = match (verb.to_lowercase().as_str(), rest.trim()) {
        ("", _) => {
            return Ok(Record::load(scope)
                .await?
                .map_or(format!("There is no goal. {USAGE}"), |it| format!("{it:#}")));
        }
        ("clear", "") => return Record::require(scope).await?.clear(scope).await.map(|()| "Cleared.".into()),
        ("pause", "") => Change::Pause,
        ("resume", "") => Change::Resume,
        // With no goal to edit, it is the first word of an objective.
        ("edit", objective) if is_open || objective.is_empty() => {
            Change::Edit { objective: Some((objective.into(), Author::Person)), max_rounds: None }
        }
        ("rounds", number) if !number.contains(' ') => {
            let number = number.parse().map_err(|_| Error::failed("USAGE", format!("use {USAGE}")))?;
            Change::Edit { objective: None, max_rounds: Some(round_limit(number)?) }
        }
        _ => {
            let mut record =
                Record::create(scope, arguments.into(), Author::Person, CONFIG.get().max_rounds).await?;
            return rounds.start_afresh(scope, &mut record).await.map(|()| format!("{record:#}"));
        }
    };
    let resumes = matches!(change, Change::Resume);
    let mut record = Record::require(scope).await?;
    record.change(scope, change).await?;
    if resumes {
        rounds.start_afresh(scope, &mut record).await?;
    }
    Ok(format!("{record:#}"))
}
