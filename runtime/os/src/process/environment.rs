//! Which environment variables a command may inherit.

use std::ffi::OsString;

use url::Url;

use super::Command;
use crate::Result;
use crate::credentials::Credentials;

const CREDENTIAL_WORDS: [&str; 7] =
    ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL"];

impl Command {
    /// Adds each of `names` that the environment or the store has, unless the command sets it itself.
    pub fn pass_on(&mut self, names: &[String], stored: &Credentials) -> Result<()> {
        for name in names {
            let value = stored.look_up(name)?;
            if !value.is_empty() {
                self.environment.insert(0, (name.clone(), value));
            }
        }
        Ok(())
    }
}

pub(super) fn inheritable(secret_names: &[String]) -> Vec<(OsString, OsString)> {
    std::env::vars_os()
        .filter(|(name, value)| !is_withheld(&name.to_string_lossy(), &value.to_string_lossy(), secret_names))
        .collect()
}

fn is_withheld(name: &str, value: &str, secret_names: &[String]) -> bool {
    secret_names.iter().any(|secret| name == secret) || looks_like_credential(name, value)
}

fn looks_like_credential(name: &str, value: &str) -> bool {
    // These name git's settings, and git refuses to start if one is missing.
    if name.starts_with("GIT_CONFIG_KEY_") {
        return false;
    }
    let is_telling = |word: &str| {
        let singular = word.strip_suffix('S').unwrap_or(word);
        CREDENTIAL_WORDS.iter().any(|telling| singular.ends_with(telling))
    };
    name.to_ascii_uppercase().split(|c: char| !c.is_ascii_alphabetic()).any(is_telling)
        || Url::parse(value).is_ok_and(|url| url.password().is_some())
}

#[cfg(test)]
mod tests {
    use super::looks_like_credential;

    #[test]
    fn credentials_are_told_by_name_or_by_a_password_in_a_url() {
        for name in ["OPENAI_API_KEY", "npm_token", "PGPASSWORD", "AWS_ACCESS_KEY_ID", "APP_SECRETS", "KEY2"]
        {
            assert!(looks_like_credential(name, "x"), "{name}");
        }
        for name in ["PATH", "PWD", "TOKENIZERS_PARALLELISM", "KEYBOARD", "GIT_CONFIG_KEY_0"] {
            assert!(!looks_like_credential(name, "x"), "{name}");
        }
        assert!(looks_like_credential("DB_URL", "postgres://app:hunter2@db/app"));
        assert!(!looks_like_credential("DB_URL", "postgres://app@db/app"));
    }
}
