//! The `secrets` gate.

#[cfg(test)]
mod tests;

use common::Text;
use common::tokens::{Secret, Token};
use gauntlet_sdk::{Gate, Manifest, Priority, Request, Result, export, manifest};
use schemars::JsonSchema;
use serde::Deserialize;

const ADVICE: &str = "Take it out of the file and load it from the environment or a secret store. \
    If it was ever committed or shared, tell the person, who must revoke it.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The rules to turn off.
    #[serde(default)]
    disable: Vec<Secret>,
}

struct Secrets;

impl Gate for Secrets {
    type Settings = Settings;

    fn manifest() -> Manifest {
        manifest!().per_file().sensitive()
    }

    fn run(request: &Request, settings: Settings) -> Result {
        for change in request.changes() {
            if let Some(content) = common::read_text(request, change.after())? {
                check(&Text::new(&change, &content), &settings);
            }
        }
        Ok(())
    }
}

fn check(text: &Text, settings: &Settings) {
    for (place, token) in common::secrets::find(text.content) {
        let (rule, message) = match token {
            Some(Token { format, prefix, .. }) => {
                (format.rule, format!("holds {} ({prefix}…)", format.what))
            }
            None => (Secret::PrivateKey, "holds a private key".into()),
        };
        if !settings.disable.contains(&rule)
            && let Some(finding) = text.report(place, rule.name(), &message)
        {
            finding.mark_sensitive();
            finding.set_priority(Priority::Critical);
            finding.set_advice(ADVICE);
        }
    }
}

export!(Secrets);
