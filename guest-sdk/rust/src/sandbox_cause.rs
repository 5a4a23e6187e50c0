//! A refusal by the sandbox looks like any other failure, and a model would try to repair it.

use crate::Scope;

const WRITE_REFUSALS: [&str; 2] = ["read-only file system", "device or resource busy"];
/// What a hidden path answers, and every refusal where Landlock or Seatbelt stands alone.
const ACCESS_REFUSALS: [&str; 2] = ["permission denied", "operation not permitted"];
const NETWORK_REFUSALS: [&str; 5] =
    ["network is unreachable", "could not resolve", "failure in name resolution", "eai_again", "enetunreach"];

/// The rule of the sandbox that a failed command seems to have met, by what it `printed`.
pub fn sandbox_cause(scope: &Scope, printed: &str) -> Option<String> {
    let ceiling = Some(scope.ceiling()).filter(|ceiling| ceiling.sandboxed)?;
    let printed = printed.to_ascii_lowercase();
    let mentions = |refusals: &[&str]| refusals.iter().any(|refusal| printed.contains(refusal));
    let rule = if mentions(&WRITE_REFUSALS) {
        match ceiling.writable.as_slice() {
            [] => "commands may change no files".to_owned(),
            roots => format!(
                "commands may write only in {}, and not to protected paths such as .git/config and .git/hooks",
                roots.join(", ")
            ),
        }
    } else if !ceiling.network && mentions(&NETWORK_REFUSALS) {
        "commands have no network".to_owned()
    } else if mentions(&ACCESS_REFUSALS) {
        "it hides credentials and the machine's sockets, and limits where commands may write".to_owned()
    } else {
        return None;
    };
    Some(rule)
}
