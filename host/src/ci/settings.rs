//! `ci.yml`: what the checks need on a CI machine.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::config::Kind;
use crate::config::yaml::{Document, Place};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::text;

/// The runtimes that the workflow can set up.
const RUNTIMES: [&str; 5] = ["bun", "go", "node", "python", "ruby"];

/// What a project's checks need on a CI machine.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// Versions of bun, go, node, python and ruby.
    pub runtimes: BTreeMap<String, Runtime>,
    /// Service containers, as GitHub Actions defines them.
    pub services: Map<String, Value>,
    /// Runs before each check that is a command.
    pub setup: Vec<Step>,
    /// The checks that CI runs. All of them, if there is none here.
    pub checks: Vec<Check>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Runtime {
    /// As the runtime's setup action takes it.
    pub version: Value,
    /// For Ruby: whether to install and cache the gems.
    pub bundler_cache: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct Check {
    /// The check's name in the config.
    pub name: String,
    /// The runtimes to set up for it.
    #[serde(default)]
    pub requires_runtimes: Vec<String>,
    /// The services that it uses. All of them are started for every check.
    #[serde(default)]
    pub requires_services: Vec<String>,
    /// Runs before this check.
    #[serde(default)]
    pub setup: Vec<Step>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Step {
    /// Its heading in the log.
    pub name: String,
    /// A bash script.
    pub run: String,
    /// Where it runs, relative to the project root.
    pub working_directory: Option<String>,
}

impl Settings {
    pub fn file(project: &Project) -> String {
        format!("{}/ci.yml", project.config.dialect.folder())
    }

    /// The project's settings, which need not exist.
    pub fn load(project: &Project, warnings: &mut Vec<String>) -> Result<Self> {
        let name = Self::file(project);
        let path = project.root.join(&name);
        if path.symlink_metadata().is_err() {
            return Ok(Self::default());
        }
        let document = Document::load(&path, &name)?;
        let mut settings: Self = document.read(warnings)?;
        let top = Place::default();

        for (name, runtime) in &mut settings.runtimes {
            let place = top.at("runtimes").at(name);
            if !RUNTIMES.contains(&name.as_str()) {
                let cause =
                    format!("the workflow cannot set up `{name}`; install it under `setup`");
                warnings.push(document.error(&place, cause).cause);
            }
            // As a number, 3.10 would be 3.1.
            if runtime.version.is_number() {
                let spelt = document.spelling(&place.at("version"));
                runtime.version = spelt.unwrap_or_else(|| runtime.version.to_string()).into();
            }
        }

        let listed = project.config.entry_points.iter().flat_map(|entry| &entry.gates);
        let known = listed.filter(|gate| gate.kind == Kind::Check).map(|gate| gate.name.as_str());
        for (at, Check { name, .. }) in settings.checks.iter().enumerate() {
            let is_defined = project.config.gates.iter().any(|gate| gate.name == *name);
            if !is_defined {
                let place = top.at("checks").at(at).at("name");
                let error = document.error(&place, format!("there is no check named `{name}`"));
                return Err(Error { hint: text::suggest(name, known), ..error });
            }
        }
        Ok(settings)
    }

    /// Whether CI is to run the check of this name.
    pub fn runs(&self, name: &str) -> bool {
        self.checks.is_empty() || self.check(name).is_some()
    }

    pub fn check(&self, name: &str) -> Option<&Check> {
        self.checks.iter().find(|check| check.name == name)
    }
}
