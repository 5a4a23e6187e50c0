//! All of an adapter that does not depend on its protocol.

use std::rc::Rc;

use tenon_sdk::http::{self, BodyPart, Request};
use tenon_sdk::types::{Dispatch, FailedAttempt, Failure, Outcome, Provider};
use tenon_sdk::{Error, PerAgent, Result, Scope, State, keep, llm_registry};

use crate::exchange::exchange;
use crate::history::{BYTES_PER_TOKEN, History};
use crate::round::Audience;
use crate::{Config, Decoder, Effort, Fields, Items, Round, failure};

const IDLE_TIMEOUT_MS: u64 = 300_000;
/// A reply is given at least this fraction of the context window, as the room is only an estimate.
const LEAST_ROOM_DIVISOR: u64 = 64;
const REFUSALS_OF_REASONING: [&str; 3] =
    ["bound to a different conversation", "invalid `signature`", "encrypted content"];

/// Where a row's requests go, and how they are spelt.
pub struct Endpoint {
    /// Follows the base URL.
    pub path: &'static str,
    /// The name of the field that lists the messages.
    pub list: &'static str,
    pub headers: &'static [(&'static str, &'static str)],
    pub protocol_for: Box<ProtocolFor>,
}

type ProtocolFor = dyn Fn(&Dispatch) -> Box<dyn Protocol>;

/// One wire protocol, as spoken for one request.
pub trait Protocol {
    /// Writes every field but `model`, `stream` and the list, or refuses the request.
    fn settings(&self, ask: &Ask, fields: &mut Fields) -> Result<(), Failure>;
    /// Must give the same bytes for the same round each time, or the provider's cache is lost.
    fn encode(&self, system: Option<&str>, round: &Round, items: &mut Items);
    fn decoder(&self) -> Box<dyn Decoder + '_>;
}

/// A dispatch, and what follows from the row and the history.
pub struct Ask<'a> {
    pub dispatch: &'a Dispatch,
    pub system: Option<&'a str>,
    pub effort: Option<Effort>,
    /// An estimate, from the provider's last count where there is one.
    pub prompt_tokens: u64,
    max_tokens: Option<u32>,
}

impl Ask<'_> {
    /// The cap on the reply: the one that was set, or else `default`. Some servers refuse a cap that
    /// would not fit beside the prompt, so it is cut to the room that is left.
    pub fn cap(&self, default: Option<u32>) -> Option<u32> {
        let cap = self.max_tokens.or(default)?;
        let room = self.dispatch.context_window.map(u64::from).and_then(|window| {
            Some(window.checked_sub(self.prompt_tokens)?.max(window.div_ceil(LEAST_ROOM_DIVISOR)))
        });
        Some(room.map_or(cap, |room| cap.min(room as u32)))
    }
}

/// The state of an adapter. [`adapter!`](crate::adapter!) makes one and exports it.
pub struct Adapter {
    row: State<Option<Rc<(Config, Endpoint)>>>,
    histories: PerAgent<History>,
    refusals: PerAgent<Refusals>,
}

/// How many entries of a surface have had their reasoning, and their images, refused by a model.
#[derive(Clone, Default)]
struct Refusals {
    model: String,
    revision: u64,
    reasoning: u32,
    images: u32,
}

impl Adapter {
    #[expect(clippy::new_without_default, reason = "it is only ever a `static`")]
    pub const fn new() -> Self {
        Self { row: State::new(None), histories: PerAgent::new(), refusals: PerAgent::new() }
    }

    pub async fn activate(&self, endpoint: Endpoint, config: Config) -> Result<()> {
        config.reasoning_effort.as_deref().map(Effort::named).transpose()?;
        // Any other fault is left for the request to report. Passing over a provider that has its key
        // would send the conversation somewhere that the user did not expect.
        let missing_key =
            http::check(&endpoint.url(&config)).err().filter(|error| error.code() == "MISSING_SECRET");
        let provider = Provider {
            name: config.provider.clone(),
            aliases: config.aliases.clone(),
            default_model: config.default_model.clone(),
            rank: config.rank,
            not_ready: missing_key.map(|error| error.to_string()),
        };
        self.row.set(Some(Rc::new((config, endpoint))));
        llm_registry::register(provider).await.map(keep)
    }

    pub async fn send(&self, scope: &Scope, dispatch: Dispatch) -> Result<Outcome> {
        let row = self.row.get().ok_or_else(|| Error::Unavailable("the adapter is not active".into()))?;
        let (config, endpoint) = &*row;
        let protocol = (endpoint.protocol_for)(&dispatch);
        let encode =
            |system: Option<&str>, round: &Round, items: &mut Items| protocol.encode(system, round, items);
        let mut refusals = self.refusals_for(scope, &dispatch);
        let audience = Audience {
            providers: config.aliases.iter().chain([&config.provider]).cloned().collect(),
            model: dispatch.model.clone(),
            reasoning_from: refusals.reasoning,
            images_from: if dispatch.takes_images { refusals.images } else { u32::MAX },
        };
        // An aside has a history of its own, and leaves the conversation's as it is.
        let is_aside = !dispatch.extra.is_empty();
        let kept = if is_aside { None } else { self.histories.remove(scope) };
        let mut history = History::update(kept, scope, dispatch.surface, audience, &encode).await?;
        history.extend(dispatch.extra.iter().cloned(), &encode)?;

        let mut outcome = match settings(&*protocol, config, &dispatch, &history) {
            Ok(fields) => {
                let opening = fields.open_list(endpoint.list);
                let closing = history.last_round(&encode) + "]}";
                let body =
                    vec![BodyPart::Text(opening), BodyPart::Blob(&history.settled), BodyPart::Text(closing)];
                exchange(scope, endpoint.head(config), body, &mut *protocol.decoder(), !is_aside).await
            }
            Err(failure) => failure::outcome(failure),
        };
        match &mut outcome {
            Outcome::Replied(reply) => {
                let counted =
                    reply.usage.map(|of| of.input_tokens + of.cache_read_tokens + of.cache_write_tokens);
                history.counted = counted.map(|tokens| (history.estimated_tokens, tokens));
            }
            Outcome::Failed(FailedAttempt { failure, .. }) => {
                refusals.learn(failure, dispatch.surface.length, history.has_images);
            }
        }
        // After a cancel the agent may be gone, and nothing would remove these again.
        if !scope.is_cancelled() && dispatch.surface.length > 0 {
            self.refusals.insert(scope, refusals);
            if !is_aside {
                self.histories.insert(scope, history);
            }
        }
        Ok(outcome)
    }

    /// A nearer row may have the same provider's name, so only one that has had the conversation answers.
    pub fn base_url(&self, scope: &Scope, provider: &str) -> Option<String> {
        let (config, _) = &*self.row.get()?;
        let has_sent = self.refusals.get(scope).is_some();
        (has_sent && config.provider == provider).then(|| config.base_url.clone())
    }

    pub fn forget(&self, scope: &Scope) {
        self.histories.remove(scope);
        self.refusals.remove(scope);
    }

    fn refusals_for(&self, scope: &Scope, Dispatch { model, surface, .. }: &Dispatch) -> Refusals {
        let known = self
            .refusals
            .get(scope)
            .filter(|known| (&known.model, known.revision) == (model, surface.revision));
        known.unwrap_or_else(|| Refusals {
            model: model.clone(),
            revision: surface.revision,
            ..Refusals::default()
        })
    }
}

impl Endpoint {
    fn url(&self, config: &Config) -> String {
        let base = config.base_url.trim();
        let (base, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        format!("{}{}{query}", base.trim_end_matches('/'), self.path)
    }

    fn head(&self, config: &Config) -> Request {
        let own = [("content-type", "application/json"), ("accept", "text/event-stream")];
        let is_replaced = |name: &str| config.headers.keys().any(|set| set.eq_ignore_ascii_case(name));
        let own = own.iter().chain(self.headers).filter(|(name, _)| !is_replaced(name));
        Request {
            method: "POST".into(),
            url: self.url(config),
            headers: own
                .map(|&(name, value)| (name.into(), value.into()))
                .chain(config.headers.clone())
                .collect(),
            idle_timeout_ms: config.idle_timeout_ms.unwrap_or(IDLE_TIMEOUT_MS),
        }
    }
}

/// The fields of the body that precede its messages.
fn settings<'a>(
    protocol: &dyn Protocol,
    config: &'a Config,
    dispatch: &Dispatch,
    history: &History,
) -> Result<Fields<'a>, Failure> {
    let effort = dispatch.reasoning_effort.as_deref().or(config.reasoning_effort.as_deref());
    let tool_bytes: usize =
        dispatch.tools.iter().map(|tool| tool.description.len() + tool.parameters.len()).sum();
    let (estimated_then, counted) = history.counted.unwrap_or((0, tool_bytes as u64 / BYTES_PER_TOKEN));
    let ask = Ask {
        dispatch,
        system: history.system.as_deref(),
        effort: effort.map(Effort::named).transpose().map_err(failure::of_error)?,
        prompt_tokens: counted.saturating_add(history.estimated_tokens - estimated_then),
        max_tokens: dispatch.max_tokens.or(config.max_tokens),
    };
    let mut fields = Fields::new(&config.body);
    fields.put("model", &dispatch.model);
    fields.put("stream", true);
    protocol.settings(&ask, &mut fields)?;
    Ok(fields)
}

impl Refusals {
    /// Refused reasoning or a refused image would fail every later request too. So it is left out
    /// from now on, which makes the request worth another try.
    fn learn(&mut self, failure: &mut Failure, entries: u32, has_images: bool) {
        if !matches!(failure.code.as_str(), "INVALID_REQUEST" | "SERVER") {
            return;
        }
        let words = failure.message.to_ascii_lowercase();
        let refused = if REFUSALS_OF_REASONING.iter().any(|phrase| words.contains(phrase)) {
            &mut self.reasoning
        } else if has_images && (words.contains("image") || words.contains("multimodal")) {
            &mut self.images
        } else {
            return;
        };
        if *refused < entries {
            *refused = entries;
            (failure.retryable, failure.retry_after_ms) = (true, Some(0));
        }
    }
}

/// Makes the crate a plugin that serves one provider. It takes a `fn(&Config) -> Result<Endpoint>`.
#[macro_export]
macro_rules! adapter {
    ($endpoint:path) => {
        static ADAPTER: $crate::Adapter = $crate::Adapter::new();

        struct Exports;

        impl tenon_sdk::Plugin for Exports {
            type Config = $crate::Config;

            async fn activate(config: Self::Config) -> tenon_sdk::Result<()> {
                ADAPTER.activate($endpoint(&config)?, config).await
            }
        }

        impl tenon_sdk::exports::llm_adapter::Guest for Exports {
            async fn send(
                _: &tenon_sdk::plugins::Plugin,
                scope: &tenon_sdk::Scope,
                dispatch: tenon_sdk::types::Dispatch,
            ) -> tenon_sdk::Result<tenon_sdk::types::Outcome> {
                ADAPTER.send(scope, dispatch).await
            }
        }

        impl tenon_sdk::exports::agent_disposed::Guest for Exports {
            async fn disposed(scope: &tenon_sdk::Scope) -> tenon_sdk::Result<()> {
                ADAPTER.forget(scope);
                Ok(())
            }
        }

        impl tenon_sdk::exports::llm_address::Guest for Exports {
            async fn base_url(
                scope: &tenon_sdk::Scope,
                provider: String,
            ) -> tenon_sdk::Result<Option<String>> {
                Ok(ADAPTER.base_url(scope, &provider))
            }
        }

        tenon_sdk::plugin!(Exports, exports: [llm_adapter, agent_disposed, llm_address], optional: [llm_address]);
    };
}
