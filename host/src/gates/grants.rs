//! What a gate may do beyond reading the snapshot. Every grant is decided here.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::Pattern;
use crate::error::{Error, Result};

#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Grants {
    /// Programs that it may run, unsandboxed and with any arguments.
    pub commands: Vec<String>,
    /// Environment variables that it may read.
    pub env: Vec<String>,
    /// Working-tree files that it may read although git ignores them, relative to the project root.
    pub read: Vec<Pattern>,
    /// Whether it may ask the AI reviewers.
    pub reviewers: bool,
    /// Whether it may read the person's messages and the agent's last reply.
    pub conversation: bool,
}

/// One thing that needs a grant.
#[derive(Clone, Copy)]
pub enum Need<'a> {
    Command(&'a str),
    Env(&'a str),
    /// A normalised path, or a glob.
    Read(&'a str),
    Reviewers,
    Conversation,
}

impl Grants {
    fn allows(&self, need: Need) -> bool {
        match need {
            Need::Command(name) => self.commands.iter().any(|granted| granted == name),
            Need::Env(name) => self.env.iter().any(|granted| granted == name),
            Need::Read(path) => self.read.iter().any(|granted| granted.matches(path.as_bytes())),
            Need::Reviewers => self.reviewers,
            Need::Conversation => self.conversation,
        }
    }

    /// Fails, with the YAML to add, unless all of `needs` are granted.
    pub fn require<'a>(&self, needs: impl IntoIterator<Item = Need<'a>>) -> Result<()> {
        let missing: Vec<_> = needs.into_iter().filter(|&need| !self.allows(need)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let mut wider = self.clone();
        let wants = missing.into_iter().map(|need| match need {
            Need::Command(name) => {
                wider.commands.push(name.into());
                format!("run `{name}`")
            }
            Need::Env(name) => {
                wider.env.push(name.into());
                format!("read ${name}")
            }
            Need::Read(path) => {
                wider.read.push(Pattern::literal(path));
                format!("read {path}")
            }
            Need::Reviewers => {
                wider.reviewers = true;
                "ask the reviewers".into()
            }
            Need::Conversation => {
                wider.conversation = true;
                "read the conversation".into()
            }
        });
        let cause =
            format!("the gate has no grant to {}", wants.collect::<Vec<_>>().join(", or to "));
        Err(Error::config(cause)
            .hint(format!("if you trust it, give it `allow: {}`", wider.to_yaml())))
    }

    /// Fails unless everything in `needed` is granted.
    pub fn require_all(&self, needed: &Self) -> Result<()> {
        let globs: Vec<_> = needed.read.iter().map(Pattern::to_string).collect();
        let needs = (needed.commands.iter().map(|name| Need::Command(name)))
            .chain(needed.env.iter().map(|name| Need::Env(name)))
            .chain(globs.iter().map(|glob| Need::Read(glob)))
            .chain(needed.reviewers.then_some(Need::Reviewers))
            .chain(needed.conversation.then_some(Need::Conversation));
        self.require(needs)
    }

    /// The value of `allow:`, on one line.
    pub fn to_yaml(&self) -> String {
        let all = serde_json::json!(self);
        let given = all.as_object().into_iter().flatten();
        let given =
            given.filter(|(_, value)| **value != false && **value != Value::Array(Vec::new()));
        format!(
            "{{{}}}",
            given.map(|(key, value)| format!("{key}: {value}")).collect::<Vec<_>>().join(", ")
        )
    }
}
