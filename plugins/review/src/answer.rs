//! Reads a reviewer's answer, which may be wrapped in prose, quote other JSON or be cut off.
//!
//! Every doubt is settled against a pass.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::settings::Level;

const CUT_OFF: &str = "its answer was cut off";
const MALFORMED: &str = "its answer is not well-formed JSON of the required shape";
const ABSENT: &str = "its answer holds no JSON verdict";

/// A problem as the reviewer gave it.
#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Violation {
    pub file: Option<String>,
    /// The first and last line.
    pub lines: Option<(u32, u32)>,
    pub issue: String,
    pub fix: Option<String>,
    pub priority: Option<Level>,
    /// The id of the earlier finding that the reviewer says this is.
    pub repeats: Option<String>,
}

/// One object that has the shape of an answer. A key given twice makes it unreadable.
#[derive(Deserialize)]
struct Verdict {
    status: Status,
    #[serde(default)]
    message: Value,
    #[serde(alias = "findings", alias = "issues")]
    violations: Option<Vec<Value>>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    #[serde(alias = "PASS", alias = "Pass")]
    Pass,
    #[serde(alias = "FAIL", alias = "Fail")]
    Fail,
    Error,
}

/// The reply format. Codex's strict mode wants every key required and no others allowed.
pub fn schema(verifying: bool) -> String {
    let object = |properties: Value| {
        let keys: Vec<_> = properties.as_object().into_iter().flat_map(|map| map.keys()).collect();
        json!({
            "type": "object",
            "required": keys,
            "properties": properties,
            "additionalProperties": false,
        })
    };
    let mut violation = json!({
        "file": {"type": ["string", "null"]},
        "line": {"type": ["integer", "null"]},
        "issue": {"type": "string"},
        "fix": {"type": "string"},
        "priority": {"type": "string", "enum": ["critical", "high", "medium", "low"]},
        "status": {"type": "string", "enum": ["new"]},
    });
    if verifying {
        violation["repeats"] = json!({"type": ["string", "null"]});
    }
    object(json!({
        "status": {"type": "string", "enum": ["pass", "fail", "error"]},
        "message": {"type": "string"},
        "violations": {"type": "array", "items": object(violation)},
    }))
    .to_string()
}

/// The violations of every verdict in `text`. None means a pass.
pub fn parse(text: &str) -> Result<Vec<Violation>, String> {
    let (verdicts, prose) = separate(text.trim().as_bytes())?;
    if prose.last().is_some_and(|tail| holds_remnant(tail)) {
        return Err(MALFORMED.into());
    }
    if verdicts.is_empty() {
        return Err(ABSENT.into());
    }
    let mut violations = BTreeSet::new();
    for verdict in verdicts {
        violations.extend(verdict.into_violations()?);
    }
    if violations.is_empty() {
        // This pass may be a quotation inside a broken answer, or an example ahead of a lost one.
        if prose.iter().any(|text| holds_remnant(text)) {
            return Err(MALFORMED.into());
        }
        if prose.iter().map(|text| text.matches("```").count()).sum::<usize>() % 2 == 1 {
            return Err(CUT_OFF.into());
        }
    }
    Ok(violations.into_iter().collect())
}

/// Splits `text` into its outermost verdicts and the prose before, between and after them.
/// The search resumes where each attempt stopped, which keeps it linear.
fn separate(text: &[u8]) -> Result<(Vec<Verdict>, Vec<String>), &'static str> {
    let (mut verdicts, mut prose) = (Vec::new(), Vec::new());
    let (mut prose_start, mut at) = (0, 0);
    while let Some(start) = (at..text.len()).find(|&index| opens_json(&text[index..])) {
        let mut rest = &text[start..];
        let parsed = IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(&mut rest));
        at = text.len() - rest.len();
        match parsed {
            Err(error) if error.is_eof() => return Err(CUT_OFF),
            // The byte that broke it may open the real answer.
            Err(_) => at = (at - 1).max(start + 1),
            Ok(_) => match serde_json::from_slice::<Verdict>(&text[start..at]) {
                Ok(verdict) if !verdict.is_quotation(&text[..start], &text[at..]) => {
                    verdicts.push(verdict);
                    prose.push(String::from_utf8_lossy(&text[prose_start..start]).into());
                    prose_start = at;
                }
                _ => {}
            },
        }
    }
    prose.push(String::from_utf8_lossy(&text[prose_start..]).into());
    Ok((verdicts, prose))
}

fn opens_json(text: &[u8]) -> bool {
    match text {
        [b'{', ..] => true,
        [b'[', rest @ ..] => rest.trim_ascii_start().starts_with(b"{"),
        _ => false,
    }
}

/// Whether prose holds a piece of an answer that could not be read.
fn holds_remnant(prose: &str) -> bool {
    let prose = prose.to_ascii_lowercase();
    let values = |key: &'static str| {
        let quotes = ['"', '\'', '\\'];
        prose.split(key).skip(1).filter_map(move |after| {
            let value = after.trim_start_matches(quotes).trim_start().strip_prefix(':')?;
            Some((after.starts_with(quotes), value.trim_start().trim_start_matches(quotes)))
        })
    };
    values("status").any(|(_, value)| value.starts_with("fail"))
        || values("violations").any(|(quoted, value)| quoted || value.starts_with('['))
        || values("issue").any(|(quoted, _)| quoted)
}

impl Verdict {
    /// A bare status in the middle of a sentence is talk about code, not a verdict.
    fn is_quotation(&self, before: &[u8], after: &[u8]) -> bool {
        let is_word = |byte: Option<&u8>| byte.is_some_and(|byte| !b"\r\n".contains(byte));
        self.message.is_null()
            && self.violations.is_none()
            && is_word(before.iter().rfind(|&&byte| byte != b' '))
            && is_word(after.iter().find(|&&byte| byte != b' '))
    }

    fn into_violations(self) -> Result<Vec<Violation>, String> {
        let listed: Vec<_> = self.violations.iter().flatten().map(Violation::read).collect();
        match (self.status, text(&self.message)) {
            (Status::Error, why) => {
                Err(format!("it could not review: {}", why.as_deref().unwrap_or("no reason given")))
            }
            (Status::Fail, why) if listed.is_empty() => {
                let issue = why.unwrap_or("The reviewer failed the change without a reason".into());
                Ok(vec![Violation { issue, ..Violation::default() }])
            }
            _ => Ok(listed),
        }
    }
}

impl Violation {
    /// Takes whatever is there: a violation in an odd shape is still a violation.
    fn read(value: &Value) -> Self {
        let field = |names: &[&str]| names.iter().find_map(|&name| text(&value[name]));
        let priority = field(&["priority", "severity"]).map(|name| name.to_lowercase());
        Self {
            file: field(&["file", "path"]),
            lines: line_span(&format!("{} {}", value["line"], value["end_line"])),
            issue: field(&["issue", "message", "description"])
                .or_else(|| text(value))
                .unwrap_or_else(|| value.to_string()),
            fix: field(&["fix"]),
            priority: priority.and_then(|name| serde_json::from_value(name.into()).ok()),
            repeats: text(&value["repeats"]),
        }
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(String::from)
}

/// The lowest and highest line in a place such as `7`, `"L3-L9"` or `[3, 9]`.
pub fn line_span(place: &str) -> Option<(u32, u32)> {
    let numbers = place.split(|c: char| !c.is_ascii_digit());
    let lines = numbers.filter_map(|digits| digits.parse().ok()).filter(|&line: &u32| line > 0);
    lines.clone().min().zip(lines.max())
}
