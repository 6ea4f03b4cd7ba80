//! GitHub Copilot CLI.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Client, Event, HookCall, Hooks, LinesFromEnd, Record, Shape, call, text, transcript};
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

/// How often, and how far apart, the stop hook looks for the last reply to reach the transcript.
const REPLY_LOOKS: usize = 40;
const REPLY_PAUSE: Duration = Duration::from_millis(50);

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
        // Only the stop hook is told where the transcript is.
        call.transcript = call.transcript.take().or_else(|| {
            let home = environment::path("COPILOT_HOME")
                .or(Some(environment::home()?.join(".copilot")))?;
            Some(home.join("session-state").join(call.session.as_ref()?).join("events.jsonl"))
        });
    }

    fn record(&self, line: &[u8]) -> Option<Record> {
        let record =
            transcript::parse_if(line, &["session.usage_record", "session.compaction_complete"])?;
        let usage = &record["data"]["usage"];
        match record["type"].as_str()? {
            "session.usage_record" if usage["interactionType"] == "conversation-agent" => {
                let window = usage["maxPromptTokens"].as_u64();
                Some(Record::Usage { tokens: usage["inputTokens"].as_u64(), window })
            }
            "session.compaction_complete" if record["data"]["success"] == true => {
                Some(Record::Compaction)
            }
            _ => None,
        }
    }

    fn last_reply(&self, call: &HookCall) -> Option<String> {
        let path = call.transcript.as_ref().filter(|path| path.exists())?;
        let look = |_| {
            reply_before_stop(path).or_else(|| {
                thread::sleep(REPLY_PAUSE);
                None
            })
        };
        text(&(0..REPLY_LOOKS).find_map(look)?["content"])
    }

    fn added_context(&self, _event: Event, text: &str) -> Option<Value> {
        Some(json!({"additionalContext": text}))
    }
}

/// The last reply, once the transcript has caught up with the stop. Until then it is a stale one.
fn reply_before_stop(path: &Path) -> Option<Value> {
    let signs = [r#""agentStop""#, r#""assistant.message""#, r#""user.message""#];
    let mut caught_up = false;
    for mut record in
        LinesFromEnd::open(path, 0)?.filter_map(|line| transcript::parse_if(&line, &signs))
    {
        match record["type"].as_str()? {
            "hook.start" | "hook.end" if record["data"]["hookType"] == "agentStop" => {
                caught_up = true
            }
            "assistant.message" if caught_up => return Some(record["data"].take()),
            "assistant.message" | "user.message" => return None,
            _ => {}
        }
    }
    None
}
