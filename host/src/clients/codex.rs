//! Codex CLI.

use serde_json::Value;

use super::{Client, HookCall, Hooks, claude};

const HOOKS: Hooks = Hooks {
    file: ".codex/hooks.json",
    other_files: &[],
    command_prefix: "",
    allows_byte_order_mark: false,
    project_variables: &[],
    skills_dir: ".agents/skills",
    skill_prefix: '$',
    trust: "trust the project in Codex, then approve each hook under /hooks, and again after any \
        edit to it; Codex skips an unapproved hook without a word",
    ..claude::HOOKS
};

pub struct Codex;

impl Client for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["codex"]
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&HOOKS)
    }

    fn sent(&self, payload: &Value) -> bool {
        payload["turn_id"].is_string()
    }

    fn read(&self, payload: &Value, call: &mut HookCall) {
        if payload["tool_name"] == "apply_patch" {
            call.tool_path = payload["tool_input"]["command"].as_str().and_then(first_patched_file);
        }
    }
}

fn first_patched_file(patch: &str) -> Option<String> {
    let mut headers = patch.lines().filter_map(|line| line.strip_prefix("*** "));
    headers.find_map(|header| Some(header.split_once(" File: ")?.1.to_owned()))
}
