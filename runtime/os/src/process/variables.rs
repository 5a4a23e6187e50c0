//! Gives a command the variables that a person named for it, and fills in `${NAME}`.

use super::{Command, environment};
use crate::credentials::Credentials;
use crate::{Error, Result};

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

    /// Replaces `${NAME}` and `${NAME:-default}` with what the command would inherit, or with one of
    /// the `passed` variables. `refusal` words the error for a variable that is withheld.
    pub fn expand(
        &mut self,
        passed: &[String],
        stored: &Credentials,
        secret_names: &[String],
        refusal: impl Fn(&str) -> Error,
    ) -> Result<()> {
        let look_up = |name: &str| match std::env::var(name).ok() {
            _ if passed.iter().any(|passed| passed == name) => {
                Ok(Some(stored.look_up(name)?).filter(|value| !value.is_empty()))
            }
            Some(value) if environment::is_withheld(name, &value, secret_names) => Err(refusal(name)),
            None if !stored.lacks(name) => Err(refusal(name)),
            value => Ok(value),
        };
        let values = self.environment.iter_mut().map(|(_, value)| value);
        for text in [&mut self.program].into_iter().chain(&mut self.arguments).chain(values) {
            *text = expand(text, &look_up)?;
        }
        Ok(())
    }
}

/// Values are not expanded again, and what is no variable's name stays as it is written.
fn expand(mut text: &str, look_up: &impl Fn(&str) -> Result<Option<String>>) -> Result<String> {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once("${") {
        expanded += before;
        let reference = after.split_once('}').map(|(reference, rest)| match reference.split_once(":-") {
            Some((name, default)) => (name, Some(default), rest),
            None => (reference, None, rest),
        });
        let Some((name, default, rest)) = reference.filter(|(name, ..)| is_name(name)) else {
            expanded += "${";
            text = after;
            continue;
        };
        expanded += &match (look_up(name)?, default) {
            (Some(value), None) => value,
            (value, Some(default)) => value.filter(|value| !value.is_empty()).unwrap_or(default.to_owned()),
            (None, None) => {
                let message =
                    format!("the variable {name} is not set; set it, or write ${{{name}:-default}}");
                return Err(Error::failed("MISSING_VARIABLE", message));
            }
        };
        text = rest;
    }
    Ok(expanded + text)
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_replaced_once_and_other_text_is_kept() {
        let look_up = |name: &str| Ok((name == "A").then(|| "${B}".to_owned()));
        assert_eq!(expand("x${A}y${B:-b}${1}$A${a b}${", &look_up).unwrap(), "x${B}yb${1}$A${a b}${");
        assert!(expand("${B}", &look_up).unwrap_err().to_string().contains("B is not set"));
    }
}
