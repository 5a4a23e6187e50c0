//! The profile `plain`: a line prompt that never moves the cursor.

mod conversation;
mod input;
mod question;
mod questionnaire;
mod screen;

use tenon_app::{Style, flags};
use tenon_sdk::types::{Delta, Event};
use tenon_sdk::{NoConfig, Plugin, Result, Scope, exports};

use crate::conversation::Conversation;

struct Prompt;

tenon_sdk::plugin!(Prompt, exports: [app, session_event, assistant_stream], optional: [agents, approvals, fs, llm_models, question_desk]);

impl Plugin for Prompt {
    type Config = NoConfig;
}

impl exports::app::Guest for Prompt {
    async fn main(arguments: Vec<String>) -> Result<u8> {
        let started = match flags::of_conversation(arguments) {
            Ok(Some((options, images))) => Conversation::start(options, &images).await,
            Ok(None) => return tenon_app::print(flags::CONVERSATION_HELP).await.map(|()| 0),
            Err(mistake) => Err(mistake),
        };
        match started {
            Ok(conversation) => match conversation.run().await {
                // As after `| head -1`.
                Err(error) if error.code() == "CLOSED" => Ok(0),
                ended => ended,
            },
            Err(error) => Ok(tenon_app::refuse(Style::Plain, error).await),
        }
    }
}

impl exports::session_event::Guest for Prompt {
    async fn appended(scope: &Scope, session: String, events: Vec<Event>) -> Result<()> {
        screen::show_events(scope, &session, &events).await
    }
}

impl exports::assistant_stream::Guest for Prompt {
    async fn streamed(scope: &Scope, deltas: Vec<Delta>) -> Result<()> {
        screen::show_deltas(scope, &deltas).await
    }
}
