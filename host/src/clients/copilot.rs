//! GitHub Copilot CLI.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Client, Event, HookCall, Hooks, Shape, call, text};
use crate::environment;

const HOOKS: Hooks = Hooks {
    file: ".github/hooks/gauntlet.json",
    other_files: &[".github/hooks"],
    loads_claude_settings: true,
    command_prefix: "",
    allows_comments: false,
    allows_byte_order_mark: false,
    shape: Shape::Flat,
    stop_event: "agentStop",
    post_tool_event: "postToolUse",
    prompt_event: "userPromptSubmitted",
    timeout_key: "timeoutSec",
    timeout_unit: Duration::from_secs(1),
    default_timeout: Duration::from_secs(30),
    project_variables: &["COPILOT_PROJECT_DIR"],
    skills_dir: ".agents/skills",
    skill_prefix: '/',
    trust: "trust the folder in Copilot CLI, or set GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS=true for \
        headless runs; otherwise it skips the hooks without a word",
};

pub struct Copilot;

impl Client for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["copilot"]
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&HOOKS)
    }

    fn sent(&self, payload: &Value) -> bool {
        // To a hook from Claude Code's settings it speaks like Claude Code, but adds the time.
        let is_in_disguise = payload["timestamp"].is_string()
            && (payload["stop_reason"].is_string() || environment::text("COPILOT_CLI").is_some());
        payload["sessionId"].is_string() || is_in_disguise
    }

    fn read(&self, payload: &Value, call: &mut HookCall) {
        call.borrowed = !payload["sessionId"].is_string();
        if !call.borrowed {
            call.session = text(&payload["sessionId"]);
            call.transcript = text(&payload["transcriptPath"]).map(PathBuf::from);
            call.tool = text(&payload["toolName"]);
            call.tool_path = call::tool_path(&payload["toolArgs"]);
        }
    }

    fn added_context(&self, _event: Event, text: &str) -> Option<Value> {
        Some(json!({"additionalContext": text}))
    }
}
