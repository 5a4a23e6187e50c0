//! Gives a subagent what its parent's model sees. Only messages are copied, so the parent's goal,
//! jobs and waiting input stay its own.

use tenon_sdk::types::{Item, Message, Role};
use tenon_sdk::{Result, Scope, session_reader, session_writer};

pub async fn copy_surface(parent: &Scope, child: &Scope) -> Result<()> {
    let range = session_reader::current(parent).await?.surface;
    let (mut read, mut unanswered, mut pending) = (0, 0usize, Vec::new());
    while read < range.length {
        // What is left pending at the end is the reply whose calls are running, with its results so far.
        let mut whole = Vec::new();
        for (_, message) in session_reader::surface(parent, range, read).await? {
            read += 1;
            unanswered += message.tool_calls().count();
            unanswered = unanswered.saturating_sub(usize::from(message.role == Role::Tool));
            pending.push(Item::message(Message { id: String::new(), ..message }));
            if unanswered == 0 {
                whole.append(&mut pending);
            }
        }
        session_writer::append(child, whole, false).await?;
    }
    Ok(())
}
