//! `ci.yml`, as it is written.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const FILE: &str = "ci.yml";

/// The runtimes that the workflow can set up.
pub const RUNTIMES: [&str; 5] = ["bun", "go", "node", "python", "ruby"];

#[derive(Debug, Default, Deserialize)]
pub struct Settings {
    pub runtimes: Option<BTreeMap<String, Runtime>>,
    pub services: Option<Map<String, Value>>,
    pub setup: Option<Vec<Step>>,
    pub checks: Option<Vec<Check>>,
}

#[derive(Debug, Clone, Deserialize, Serialize)]
pub struct Runtime {
    /// Text, since 3.10 is not 3.1.
    pub version: Option<String>,
    #[serde(default)]
    pub bundler_cache: bool,
}

#[derive(Debug, Deserialize)]
pub struct Check {
    pub name: String,
    pub requires_runtimes: Option<Vec<String>>,
    pub requires_services: Option<Vec<String>>,
    pub setup: Option<Vec<Step>>,
}

#[derive(Debug, Deserialize)]
pub struct Step {
    pub name: String,
    pub run: String,
    pub working_directory: Option<String>,
    #[serde(rename = "if")]
    pub condition: Option<Value>,
}
