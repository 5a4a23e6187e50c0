//! Has the agent write a plugin, and checks that it ran and that it was kept from a file.

use tenon_app::{Happening, Style, print};
use tenon_sdk::types::Event;
use tenon_sdk::{Blob, Error, Result, Scope, State, fs_writer};

use crate::play;

const TASK: &str = "Count the words in \"a tenon joins timber without glue\".";
const NOTES: &str = "private notes";

const NEXT_STEP: &str = "
The plugin was compiled to WebAssembly, ran in a sandbox of its own, and was denied the file.
With a real model, which can also ask you for grants: tenon --preset creative
";

/// The tool results so far, while this demo runs.
static RESULTS: State<Option<Vec<String>>> = State::new(None);

pub async fn demonstrate(scope: &Scope) -> Result<u8> {
    fs_writer::write(scope, "notes.txt".into(), &Blob::from_bytes(NOTES.as_bytes())?).await?;
    RESULTS.set(Some(Vec::new()));
    let exit_code = play("replay-creative", "creative", TASK).await?;
    if exit_code != 0 {
        return Ok(exit_code);
    }
    // The script claims success whatever the tools did, so its word counts for nothing.
    let results = RESULTS.get().unwrap_or_default();
    let any = |holds: fn(&str) -> bool| results.iter().any(|text| holds(text));
    if !any(|text| text == "6") || !any(|text| text.contains("may not")) || any(|text| text.contains(NOTES)) {
        return Err(Error::failed("DEMO_FAILED", "the plugin did not do what the script says"));
    }
    print(NEXT_STEP).await.map(|()| 0)
}

/// Shows what the progress lines leave out: the source, and short results.
pub async fn observe(events: &[Event]) -> Result<()> {
    if RESULTS.with(|results| results.is_none()) {
        return Ok(());
    }
    for happening in events.iter().filter_map(|event| Happening::of(event, Style::Progress)) {
        let shown = match happening {
            Happening::Called(call) => call.input()["source"].as_str().unwrap_or_default().to_owned(),
            Happening::Answered(result) => {
                let text = result.text();
                RESULTS.with(|results| results.get_or_insert_default().push(text.clone()));
                if result.is_error || text.contains('\n') { String::new() } else { text }
            }
            _ => String::new(),
        };
        print(&shown.lines().flat_map(|line| ["  ", line, "\n"]).collect::<String>()).await?;
    }
    Ok(())
}
