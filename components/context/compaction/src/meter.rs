//! How full the context is. Sizes are estimates; the provider's counts give their scale.

use std::collections::BTreeMap;

use tenon_log::surface::{BYTES_PER_TOKEN, estimated_tokens};
use tenon_sdk::types::{Dispatch, Head, ModelInfo, Role, ToolSchema, Usage};
use tenon_sdk::{PerAgent, Result, Scope, llm_models, session_reader};

use crate::surface::Surface;

/// A count far from the estimate is more likely a server that miscounts.
const SCALES: (f64, f64) = (0.5, 4.0);

#[derive(Clone, Default)]
struct Meter {
    model: String,
    tools: u64,
    /// The provider's tokens for each estimated one.
    scale: Option<f64>,
    /// Below the least that the provider has refused.
    refused: Option<u64>,
    /// Where the last compaction left it.
    floor: u64,
    recoveries: u32,
    /// What the last reading saw.
    seen: Option<(ModelInfo, Head)>,
}

static METERS: PerAgent<Meter> = PerAgent::new();

pub struct Reading {
    /// Of the surface and the tools.
    pub tokens: u64,
    /// The window on the same scale, if it is known.
    pub limit: Option<u64>,
    meter: Meter,
}

pub fn begin_request(scope: &Scope, tools: &[ToolSchema]) {
    let bytes: usize =
        tools.iter().map(|it| it.name.len() + it.description.len() + it.parameters.len()).sum();
    METERS.with(scope, |meter| (meter.tools, meter.recoveries) = (bytes as u64 / BYTES_PER_TOKEN, 0));
}

pub fn count_recovery(scope: &Scope) -> u32 {
    METERS.with(scope, |meter| {
        meter.recoveries += 1;
        meter.recoveries
    })
}

pub async fn note_floor(scope: &Scope) -> Result<()> {
    let tokens = Reading::take(scope).await?.tokens;
    METERS.with(scope, |meter| meter.floor = tokens);
    Ok(())
}

pub fn forget(scope: &Scope) {
    METERS.remove(scope);
}

impl Reading {
    pub async fn take(scope: &Scope) -> Result<Self> {
        Ok(Self::of(scope, llm_models::current(scope).await?, session_reader::current(scope).await?))
    }

    /// Asks nobody if the dispatch is what was last read, as it is unless the request is repeated.
    pub async fn take_for(scope: &Scope, dispatch: &Dispatch) -> Result<Self> {
        let is_same = |(info, head): &(ModelInfo, Head)| {
            (&info.provider, &info.model, head.surface)
                == (&dispatch.provider, &dispatch.model, dispatch.surface)
        };
        match METERS.with(scope, |meter| meter.seen.take()).filter(is_same) {
            Some((info, head)) => Ok(Self::of(scope, info, head)),
            None => Self::take(scope).await,
        }
    }

    fn of(scope: &Scope, info: ModelInfo, head: Head) -> Self {
        let model = format!("{}/{}", info.provider, info.model);
        let meter = METERS.with(scope, |meter| {
            if meter.model != model {
                *meter = Meter { model, tools: meter.tools, ..Meter::default() };
            }
            // Something else has made room, so what held the last compaction up may be gone.
            meter.floor = meter.floor.min(head.estimated_tokens + meter.tools);
            meter.seen = Some((info.clone(), head.clone()));
            meter.clone()
        });
        let window =
            info.context_window.map(|window| (f64::from(window) / meter.scale.unwrap_or(1.0)) as u64);
        let limit = window.into_iter().chain(meter.refused).min();
        Self { tokens: head.estimated_tokens + meter.tools, limit, meter }
    }

    /// Where the last compaction could not get far below the threshold, the next waits for real growth.
    pub fn is_due(&self, threshold: f64) -> bool {
        self.limit.is_some_and(|limit| {
            let floor = self.meter.floor;
            let grown = floor + (limit.saturating_sub(floor) / 2).max(limit / 20);
            self.tokens > ((limit as f64 * threshold) as u64).max(grown)
        })
    }

    pub fn calibrate(&self, scope: &Scope, usage: &Usage) {
        let counted = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
        let scale = counted as f64 / self.tokens.max(1) as f64;
        METERS.with(scope, |meter| {
            meter.scale = (scale >= SCALES.0).then(|| scale.min(SCALES.1));
            meter.refused.take_if(|refused| *refused < self.tokens);
        });
    }

    pub fn note_overflow(&self, scope: &Scope) {
        let refused = self.tokens / 10 * 9;
        METERS.with(scope, |meter| meter.refused = Some(meter.refused.map_or(refused, |it| it.min(refused))));
    }

    pub fn shown(&self) -> u64 {
        self.scaled(self.tokens)
    }

    fn scaled(&self, tokens: u64) -> u64 {
        (tokens as f64 * self.meter.scale.unwrap_or(1.0)).round() as u64
    }

    /// The largest part first.
    pub fn breakdown(&self, surface: &Surface) -> String {
        let mut parts = BTreeMap::from([("tool definitions".to_owned(), self.meter.tools)]);
        for (_, message) in &surface.entries {
            let part = match (message.role, message.source_kind().as_str()) {
                (Role::System, _) => "system prompt".to_owned(),
                (Role::Assistant, _) => "the model's replies".to_owned(),
                (Role::Tool, _) => "tool results".to_owned(),
                (Role::User, "user") => "your messages".to_owned(),
                (Role::User, kind) => kind.to_owned(),
            };
            *parts.entry(part).or_default() += estimated_tokens(message);
        }
        let mut parts: Vec<_> = parts.into_iter().filter(|(_, tokens)| *tokens > 0).collect();
        parts.sort_by_key(|(_, tokens)| std::cmp::Reverse(*tokens));
        let room = self.limit.map(|limit| format!(" of {}", self.scaled(limit))).unwrap_or_default();
        let lines = parts.iter().map(|(part, tokens)| format!("\n{:>10}  {part}", self.scaled(*tokens)));
        format!("The context holds about {}{room} tokens:{}", self.shown(), lines.collect::<String>())
    }
}
