//! Staying at the question desk.

use tenon_sdk::question_desk::{self, Desk, Pending};
use tenon_sdk::{Error, Result, scopes};

/// Attends again if the provider restarts or is replaced.
pub async fn next_question(desk: &mut Desk) -> Result<Pending> {
    loop {
        match question_desk::next_question().await {
            Err(Error::Unavailable(_)) => {
                scopes::own().settled().await;
                *desk = question_desk::attend().await?;
            }
            next => return next,
        }
    }
}
