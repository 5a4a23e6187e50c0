//! How hard a model is asked to think.

use tenon_sdk::{Error, Result};

/// Each adapter maps these to the levels that its provider has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    Off,
    Minimal,
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

impl Effort {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "off" | "none" => Self::Off,
            "minimal" => Self::Minimal,
            "low" => Self::Low,
            "medium" => Self::Medium,
            "high" => Self::High,
            "xhigh" => Self::XHigh,
            "max" | "ultra" => Self::Max,
            _ => {
                let choices = "off, minimal, low, medium, high, xhigh or max";
                return Err(Error::failed(
                    "INVALID_EFFORT",
                    format!("the reasoning effort is {choices}, not `{name}`"),
                ));
            }
        })
    }

    /// As OpenAI and Anthropic spell it.
    pub fn name(self) -> &'static str {
        ["none", "minimal", "low", "medium", "high", "xhigh", "max"][self as usize]
    }

    /// The nearest of DeepSeek's three levels.
    pub fn for_deepseek(self) -> Self {
        match self {
            Self::Minimal => Self::Low,
            Self::Medium | Self::XHigh => Self::High,
            level => level,
        }
    }
}
