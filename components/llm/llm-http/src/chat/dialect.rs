//! The servers whose requests differ.

use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// vLLM, llama.cpp and most others.
    Generic,
    OpenAi,
    OpenRouter,
    DeepSeek,
    Gemini,
    Ollama,
}

impl Dialect {
    /// For a row that names none. Only names that their makers alone serve count: `gpt-oss` and
    /// `deepseek-r1` run anywhere.
    pub fn of_model(model: &str) -> Self {
        let is_numbered =
            |family| model.strip_prefix(family).is_some_and(|rest| rest.starts_with(char::is_numeric));
        if is_numbered("gpt-") || is_numbered("o") {
            Self::OpenAi
        } else if is_numbered("gemini-") {
            Self::Gemini
        } else if is_numbered("deepseek-v") && !model.contains(':')
            || ["deepseek-flash", "deepseek-chat", "deepseek-reasoner"].contains(&model)
        {
            Self::DeepSeek
        } else {
            Self::Generic
        }
    }

    /// For Gemini a name starts with a letter or `_`.
    pub fn tool_name(self, name: &str) -> String {
        let is_unfit =
            self == Self::Gemini && name.starts_with(|first: char| first.is_numeric() || first == '-');
        if is_unfit { format!("_{name}") } else { name.into() }
    }
}
