//! What a review is configured with.

use std::num::NonZeroUsize;

use gauntlet_sdk::Priority;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What to look for.
    pub prompt: Option<String>,
    /// A built-in prompt.
    pub builtin: Option<Builtin>,
    /// A skill that the reviewer is to follow.
    pub skill_name: Option<String>,
    /// The text for `{{CONTEXT}}` in the prompt.
    pub context: Option<String>,
    /// Who may review, best first.
    pub reviewers: Vec<String>,
    /// How many independent reviews must pass.
    pub num_reviews: NonZeroUsize,
    /// Whether those reviews run at once.
    pub parallel: bool,
    /// The model to ask for.
    pub model: Option<String>,
    /// After a failure, the lowest priority at which a new finding counts in a file already seen.
    pub rerun_new_issue_threshold: Level,
    /// The most diff, in bytes, that one call carries.
    #[schemars(range(min = 1000))]
    pub max_diff_bytes: usize,
    /// The most calls that one review may take.
    pub max_calls: NonZeroUsize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            prompt: None,
            builtin: None,
            skill_name: None,
            context: None,
            reviewers: Vec::new(),
            num_reviews: NonZeroUsize::MIN,
            parallel: true,
            model: None,
            rerun_new_issue_threshold: Level::High,
            // About 60,000 tokens, which leaves any current hosted model room to read files.
            max_diff_bytes: 200_000,
            max_calls: const { NonZeroUsize::new(10).unwrap() },
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub enum Builtin {
    CodeQuality,
    Security,
    ErrorHandling,
    TaskCompliance,
    TestIntegrity,
    SecurityAndErrors,
    AllReviewers,
}

/// A priority as settings and reviewers spell it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Level {
    Low,
    Medium,
    High,
    Critical,
}

impl From<Level> for Priority {
    fn from(level: Level) -> Self {
        match level {
            Level::Low => Self::Low,
            Level::Medium => Self::Medium,
            Level::High => Self::High,
            Level::Critical => Self::Critical,
        }
    }
}
