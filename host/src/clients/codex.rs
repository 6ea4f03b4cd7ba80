//! Codex CLI.

use serde_json::Value;

use super::{Client, HookCall, Hooks, Record, claude, transcript};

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

    fn record(&self, line: &[u8]) -> Option<Record> {
        let signs = [r#""token_usage_record""#, r#""model_context_window""#, r#""compacted""#];
        let record = transcript::parse_if(line, &signs)?;
        let payload = &record["payload"];
        let (usage, limits) = match (record["type"].as_str()?, payload["type"].as_str()) {
            ("compacted", _) => return Some(Record::Compaction),
            ("token_usage_record", _) | ("event_msg", Some("task_started")) => {
                (&payload["usage"], payload)
            }
            ("event_msg", Some("token_count")) => {
                (&payload["info"]["last_token_usage"], &payload["info"])
            }
            _ => return None,
        };
        let window = limits["model_context_window"].as_u64();
        Some(Record::Usage { tokens: usage["input_tokens"].as_u64(), window })
    }
}

fn first_patched_file(patch: &str) -> Option<String> {
    let mut headers = patch.lines().filter_map(|line| line.strip_prefix("*** "));
    headers.find_map(|header| Some(header.split_once(" File: ")?.1.to_owned()))
}
