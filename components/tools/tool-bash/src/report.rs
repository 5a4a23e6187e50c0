//! What the model reads of a finished command.

use tenon_sdk::types::{Captured, Finished};
use tenon_sdk::{Escalation, Scope, sandbox_cause};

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

fn sandbox_hint(finished: &Finished, scope: &Scope) -> Option<String> {
    if finished.exit_code == Some(0) {
        return None;
    }
    let rule = sandbox_cause(scope, &[finished.stdout.text.as_str(), &finished.stderr.text].concat())?;
    Some(format!("[the sandbox may be the cause: {rule}. {}]", Escalation::hint_for(scope)))
}
