//! The moments at which hooks run.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    SessionStart,
    SubagentStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    Stop,
    SubagentStop,
    SessionEnd,
}

/// Those of Claude Code and Codex that have no moment here. Any other name is probably misspelt.
pub const NEVER_FIRED: [&str; 22] = [
    "ConfigChange",
    "CwdChanged",
    "Elicitation",
    "ElicitationResult",
    "FileChanged",
    "InstructionsLoaded",
    "Interrupt",
    "MessageDisplay",
    "Notification",
    "PermissionDenied",
    "PermissionRequest",
    "PostCompact",
    "PostToolBatch",
    "PreCompact",
    "Setup",
    "StopFailure",
    "TaskCompleted",
    "TaskCreated",
    "TeammateIdle",
    "UserPromptExpansion",
    "WorktreeCreate",
    "WorktreeRemove",
];

impl Event {
    pub const ALL: [Self; 9] = [
        Self::SessionStart,
        Self::SubagentStart,
        Self::UserPromptSubmit,
        Self::PreToolUse,
        Self::PostToolUse,
        Self::PostToolUseFailure,
        Self::Stop,
        Self::SubagentStop,
        Self::SessionEnd,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SessionStart => "SessionStart",
            Self::SubagentStart => "SubagentStart",
            Self::UserPromptSubmit => "UserPromptSubmit",
            Self::PreToolUse => "PreToolUse",
            Self::PostToolUse => "PostToolUse",
            Self::PostToolUseFailure => "PostToolUseFailure",
            Self::Stop => "Stop",
            Self::SubagentStop => "SubagentStop",
            Self::SessionEnd => "SessionEnd",
        }
    }

    pub fn takes_text_as_context(self) -> bool {
        matches!(self, Self::SessionStart | Self::SubagentStart | Self::UserPromptSubmit)
    }

    /// Its hooks stand between the model and what must not happen, so none may be left out.
    pub fn guards(self) -> bool {
        matches!(self, Self::PreToolUse | Self::UserPromptSubmit)
    }

    pub fn can_block(self) -> bool {
        !matches!(self, Self::SessionStart | Self::SubagentStart | Self::SessionEnd)
    }
}
