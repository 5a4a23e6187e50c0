//! What `tenon run` was asked to do, with all that goes with it.

use std::pin::pin;

use tenon_app::{Attachments, Run};
use tenon_sdk::Result;
use tenon_sdk::console::{self, Channel};
use tenon_sdk::futures::future::{Either, select};
use tenon_sdk::types::{Delivery, Message, TurnEnd};

use crate::arguments::Request;
use crate::input::{self, Piped};
use crate::schema::Schema;
use crate::usage;

pub struct Task {
    message: Message,
    material: Material,
    schema: Option<Schema>,
}

/// What standard input has for the task.
enum Material {
    Known(Option<Message>),
    Awaited(Piped),
}

impl Task {
    pub async fn prepare(Request { words, reads_input, images, schema }: Request) -> Result<Self> {
        let attachments = Attachments::of(&images).await?;
        let schema = match schema {
            Some(path) => Some(Schema::load(&path).await?),
            None => None,
        };
        let (text, material) = match words {
            None => (input::whole().await?, Material::Known(None)),
            Some(text) if reads_input => (text, Material::Known(input::as_material(&input::whole().await?))),
            Some(text) if console::is_terminal(Channel::Stdin) => (text, Material::Known(None)),
            Some(text) => (text, Material::Awaited(Piped::listen().await)),
        };
        if text.trim().is_empty() {
            return Err(usage("the task is empty; give it as an argument or on standard input"));
        }
        Ok(Self { message: attachments.with_text(text), material: material.if_begun().await?, schema })
    }
}

impl Material {
    async fn if_begun(self) -> Result<Self> {
        match self {
            Self::Awaited(piped) if piped.has_begun() => piped.finish().await.map(Self::Known),
            other => Ok(other),
        }
    }
}

impl tenon_app::Task for Task {
    async fn carry_out(self, run: &Run) -> Result<Option<TurnEnd>> {
        let Self { message, material, schema } = self;
        if let Some(schema) = &schema {
            run.agent.send(schema.briefing(run).await?, Delivery::Inject).await?;
        }
        let end = match material.if_begun().await? {
            Material::Awaited(piped) => ask_while_listening(run, message, piped).await?,
            Material::Known(material) => {
                if let Some(material) = material {
                    run.agent.send(material, Delivery::Inject).await?;
                }
                run.ask(message).await?
            }
        };
        match (schema, end) {
            (Some(schema), Some(TurnEnd::Completed)) => schema.collect(run).await,
            (_, end) => Ok(end),
        }
    }
}

/// A slow producer's output joins the work once it is whole, and the answer waits for it.
async fn ask_while_listening(run: &Run, message: Message, piped: Piped) -> Result<Option<TurnEnd>> {
    let mut asking = pin!(run.ask(message));
    if let Either::Right((end, _)) = select(pin!(piped.begun()), &mut asking).await {
        return end;
    }
    let mut reading = pin!(piped.finish());
    let (material, end) = match select(&mut reading, &mut asking).await {
        Either::Left((material, _)) => (material?, None),
        Either::Right((Ok(end @ Some(TurnEnd::Completed)), _)) => (reading.await?, Some(end)),
        Either::Right((end, _)) => return end,
    };
    let has_material = material.is_some();
    if let Some(material) = material {
        run.agent.send(material, Delivery::Steer).await?;
    }
    let end = match end {
        Some(end) => end,
        None => asking.await?,
    };
    if has_material { run.settle().await } else { Ok(end) }
}
