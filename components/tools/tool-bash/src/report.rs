//! What the model reads of a finished command.

use tenon_sdk::types::{Captured, Finished};
use tenon_sdk::{Escalation, Scope};

const WRITE_REFUSALS: [&str; 2] = ["read-only file system", "device or resource busy"];
/// What a hidden path answers, and every refusal where Landlock or Seatbelt stands alone.
const ACCESS_REFUSALS: [&str; 2] = ["permission denied", "operation not permitted"];
const NETWORK_REFUSALS: [&str; 5] =
    ["network is unreachable", "could not resolve", "failure in name resolution", "eai_again", "enetunreach"];

pub fn describe(finished: &Finished, timeout_ms: u64, scope: &Scope) -> String {
    let parts = [
        stream(&finished.stdout),
        stream(&finished.stderr).map(|text| format!("[stderr]\n{text}")),
        finished
            .timed_out
            .then(|| format!("[timed out after {timeout_ms} ms; all that it started was killed]")),
        finished.signal.map(|signal| format!("[killed by signal {signal}]")),
        finished.exit_code.filter(|&code| code != 0).map(|code| format!("[exit code: {code}]")),
        sandbox_hint(finished, scope),
    ];
    let joined = parts.into_iter().flatten().reduce(|text, part| {
        let separator = if text.ends_with('\n') { "" } else { "\n" };
        text + separator + &part
    });
    joined.unwrap_or_else(|| "(no output)".to_owned())
}

fn stream(Captured { text, omitted_bytes, spill_file }: &Captured) -> Option<String> {
    if *omitted_bytes == 0 {
        return (!text.is_empty()).then(|| text.clone());
    }
    let saved = spill_file.as_ref().map(|path| format!("; the start is saved in {path}")).unwrap_or_default();
    Some(format!("[the first {omitted_bytes} bytes are cut{saved}]\n{text}"))
}

/// A refusal by the sandbox looks like any other failure, and a model would try to repair it.
fn sandbox_hint(finished: &Finished, scope: &Scope) -> Option<String> {
    if finished.exit_code == Some(0) {
        return None;
    }
    let ceiling = Some(scope.ceiling()).filter(|ceiling| ceiling.sandboxed)?;
    let printed = [finished.stdout.text.as_str(), &finished.stderr.text].concat().to_ascii_lowercase();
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
    Some(format!("[the sandbox may be the cause: {rule}. {}]", Escalation::HINT))
}
