//! OpenCode. It has no command hooks, so it serves only as a reviewer.

use super::{Client, Hooks};

pub struct OpenCode;

impl Client for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn programs(&self) -> &'static [&'static str] {
        &["opencode"]
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        None
    }
}
