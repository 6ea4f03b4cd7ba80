//! Gemini CLI.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Answer, Client, HookCall, Hooks, LinesFromEnd, Record, Shape, text, transcript};

const HOOKS: Hooks = Hooks {
    file: ".gemini/settings.json",
    other_files: &[],
    loads_claude_settings: false,
    command_prefix: "",
    allows_comments: true,
    allows_byte_order_mark: false,
    shape: Shape::Nested,
    stop_event: "AfterAgent",
    post_tool_event: "AfterTool",
    prompt_event: "BeforeAgent",
    timeout_key: "timeout",
    timeout_unit: Duration::from_millis(1),
    default_timeout: Duration::from_secs(60),
    project_variables: &["GEMINI_PROJECT_DIR"],
    skills_dir: ".agents/skills",
    skill_prefix: '/',
    trust: "trust the folder in Gemini CLI, or set GEMINI_CLI_TRUST_WORKSPACE=true; --skip-trust \
        leaves the hooks off",
};

pub struct Gemini;

impl Client for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["gemini"]
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        Some(&HOOKS)
    }

    fn sent(&self, payload: &Value) -> bool {
        [HOOKS.stop_event, HOOKS.post_tool_event, HOOKS.prompt_event]
            .iter()
            .any(|&event| payload["hook_event_name"] == event)
    }

    fn read(&self, payload: &Value, call: &mut HookCall) {
        call.last_reply = text(&payload["prompt_response"]);
    }

    fn record(&self, line: &[u8]) -> Option<Record> {
        let record = transcript::parse_if(line, &[r#""tokens""#, r#""removeIds""#, "$rewindTo"])?;
        if record["$patch"]["removeIds"].is_array() || record["$rewindTo"].is_string() {
            return Some(Record::Compaction);
        }
        // The transcript names only the model; these are the sizes that Gemini itself assumes.
        let window = if record["model"].as_str()?.starts_with("gemma") { 256_000 } else { 1 << 20 };
        Some(Record::Usage { tokens: record["tokens"]["input"].as_u64(), window: Some(window) })
    }

    fn last_reply(&self, call: &HookCall) -> Option<String> {
        let joined = call.last_reply.as_deref()?;
        let lines = call.transcript.as_ref().and_then(|path| LinesFromEnd::open(path, 0));
        let mut records = lines
            .into_iter()
            .flatten()
            .filter_map(|line| transcript::parse_if(&line, &[r#""gemini""#]));
        let last = records
            .find(|record| record["type"] == "gemini")
            .and_then(|record| text(&record["content"]));
        last.filter(|last| joined.trim_end().ends_with(last.trim())).or(Some(joined.into()))
    }

    fn stop_answer(&self, answer: &Answer) -> Option<Value> {
        // Given no output, Gemini takes the hook's standard error for its answer.
        Some(answer.decision().unwrap_or(json!({})))
    }
}
