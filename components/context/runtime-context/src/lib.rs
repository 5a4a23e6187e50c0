//! Tells the model its folder, the date and its permissions, whenever they change.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use tenon_sdk::scopes::Ceiling;
use tenon_sdk::text::reminder;
use tenon_sdk::types::{Message, Position};
use tenon_sdk::{NoConfig, Plugin, Result, Scope, exports, places, pre_step, session_reader};
use time::UtcDateTime;

const SOURCE_KIND: &str = "runtime-context";

struct RuntimeContext;

impl Plugin for RuntimeContext {
    type Config = NoConfig;
}

impl exports::pre_step::Guest for RuntimeContext {
    async fn admit(scope: &Scope, position: Position, mut messages: Vec<Message>) -> Result<Vec<Message>> {
        let text = describe(&scope.ceiling(), &places::directory(scope));
        let last = session_reader::last_message(scope, SOURCE_KIND.to_owned()).await?;
        if last.is_none_or(|last| last.text() != text) {
            messages.insert(0, Message::user(SOURCE_KIND, text));
        }
        pre_step::admit(scope, position, messages).await
    }
}

fn describe(ceiling: &Ceiling, directory: &str) -> String {
    let (moved_from, workspace_name) = match &ceiling.workspace {
        workspace if workspace == directory => (String::new(), "the working folder"),
        workspace => (format!("\nWorkspace: {workspace}"), "the workspace"),
    };
    reminder(&format!(
        "Working folder: {directory}{moved_from}\nDate (UTC): {}\nPermissions: {}",
        today(),
        permissions(ceiling, workspace_name)
    ))
}

fn today() -> time::Date {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    (UtcDateTime::UNIX_EPOCH + since_epoch).date()
}

fn permissions(ceiling: &Ceiling, workspace_name: &str) -> String {
    if !ceiling.sandboxed {
        return "there is no sandbox, so you have all of the user's access. Take care.".to_owned();
    }
    // The temp folder differs in every process: its path would make every resume look like a change.
    let roots = ceiling.writable.iter().map(|root| match root {
        _ if *root == ceiling.workspace => workspace_name,
        _ if *root == ceiling.temp => "$TMPDIR (scratch space; only the shell expands the name)",
        _ => root,
    });
    let writing = match roots.collect::<Vec<_>>().as_slice() {
        [] => "you can write nowhere".to_owned(),
        roots => format!("you can write only under {}", roots.join(" and ")),
    };
    let network = if ceiling.network { "can use" } else { "cannot use" };
    let inside_workspace = |root: &String| Path::new(root).starts_with(&ceiling.workspace);
    let around_workspace = |root: &String| Path::new(&ceiling.workspace).starts_with(root);
    let can_edit = ceiling.writable.iter().any(|root| inside_workspace(root) || around_workspace(root));
    let read_only = if can_edit { String::new() } else { format!("{workspace_name} is read-only, and ") };
    format!("{read_only}{writing}. Commands {network} the network.")
}

tenon_sdk::plugin!(RuntimeContext, exports: [pre_step], priority: 10);
