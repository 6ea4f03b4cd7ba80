//! What a component says about itself.

use serde::Deserialize;
use serde_json::Value;

use super::Grants;
use crate::config::Gate;
use crate::error::{Error, Result};
use crate::text;

#[derive(Deserialize)]
pub struct Manifest {
    pub name: String,
    pub version: Option<String>,
    pub description: Option<String>,
    /// A JSON Schema for `with:`.
    pub settings: Option<Value>,
    #[serde(default)]
    pub needs: Grants,
    #[serde(default)]
    pub traits: Vec<String>,
}

impl Manifest {
    /// Whether each change is judged alone, so that the changes may be shared among instances.
    pub fn is_per_file(&self) -> bool {
        self.traits.iter().any(|name| name == "per-file")
    }

    pub fn may_be_sensitive(&self) -> bool {
        self.traits.iter().any(|name| name == "sensitive")
    }

    /// Checks that `gate` gives the component the grants and the settings that it needs.
    pub fn admit(&self, gate: &Gate) -> Result<()> {
        gate.grants.require_all(&self.needs)?;
        let requires_some =
            self.settings.as_ref().is_some_and(|schema| schema.get("required").is_some());
        // Compiling a schema takes longer than most gates do.
        if gate.has_own_settings && (requires_some || !gate.settings.is_empty()) {
            let checked = self.check_settings(&gate.settings.clone().into());
            checked.map_err(|error| Error {
                cause: format!("{}: {}", gate.origin, error.cause),
                ..error
            })?;
        }
        Ok(())
    }

    pub fn check_settings(&self, settings: &Value) -> Result<()> {
        let Some(schema) = &self.settings else { return Ok(()) };
        let validator = jsonschema::validator_for(schema).map_err(|error| {
            Error::config(format!("the settings schema of `{}` is not valid: {error}", self.name))
                .hint("report this to the plugin's author")
        })?;
        validator.validate(settings).map_err(|error| {
            let place = error.instance_path().to_string().replace('/', ".");
            let cause =
                format!("the settings of `{}` are not valid: with{place}: {error}", self.name);
            Error::config(text::head(&cause, 1000))
                .hint("`gauntlet plugin inspect` shows the settings that it takes")
        })
    }
}
