//! A guard: refuses to let the file tools change a lock file.

use tenon_sdk::types::ToolCall;
use tenon_sdk::{Error, NoConfig, Plugin, Result, Scope, exports};

struct LockFiles;

impl Plugin for LockFiles {
    type Config = NoConfig;
}

impl exports::tool_guard::Guest for LockFiles {
    async fn check(_scope: &Scope, call: ToolCall) -> Result<()> {
        let arguments: serde_json::Value = serde_json::from_str(&call.arguments).unwrap_or_default();
        let path = arguments["file_path"].as_str().unwrap_or_default();
        if matches!(call.name.as_str(), "write" | "edit") && path.ends_with(".lock") {
            return Err(Error::Denied(format!("{path} is generated; run the package manager instead")));
        }
        Ok(())
    }
}

tenon_sdk::plugin!(LockFiles, exports: [tool_guard]);
