//! A user's rule, as written and as compiled.

use gauntlet_sdk::Result;
use globset::{GlobBuilder, GlobSet};
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

/// One rule.
#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Spec {
    /// What findings and comments call it.
    #[schemars(pattern("^[A-Za-z0-9_]+(-[A-Za-z0-9_]+)*$"))]
    pub name: String,
    /// What to say when it is broken.
    pub message: String,
    /// A regular expression that no new line may match.
    forbid: Option<String>,
    /// A regular expression that each file must match somewhere.
    require: Option<String>,
    /// Globs for the paths that may not change.
    protect: Option<Vec<String>>,
    /// Globs for the files that `forbid` or `require` applies to; every file by default.
    files: Option<Vec<String>>,
    /// Globs for the files that it leaves alone.
    #[serde(default)]
    exclude: Vec<String>,
    /// Whether `protect` lets new files in.
    #[serde(default)]
    pub allow_new: bool,
    /// Whether the agent may skip a finding, with a reason that the person sees.
    #[serde(default)]
    pub skippable: bool,
}

pub enum Demand {
    Forbid(Regex),
    Require(Regex),
    Protect,
}

pub struct Rule {
    pub spec: Spec,
    pub demand: Demand,
    included: Option<GlobSet>,
    excluded: GlobSet,
}

impl Rule {
    pub fn compile(spec: Spec, entry_point: &str) -> Result<Self> {
        let name = spec.name.clone();
        Self::build(spec, entry_point).map_err(|cause| format!("rule `{name}`: {cause}").into())
    }

    fn build(spec: Spec, entry_point: &str) -> Result<Self> {
        let regex = |source| RegexBuilder::new(source).multi_line(true).crlf(true).build();
        let (demand, included) = match (&spec.forbid, &spec.require, &spec.protect) {
            (Some(source), None, None) => (Demand::Forbid(regex(source)?), &spec.files),
            (None, Some(source), None) => (Demand::Require(regex(source)?), &spec.files),
            (None, None, Some(_)) if spec.files.is_none() => (Demand::Protect, &spec.protect),
            (None, None, Some(_)) => {
                return Err("`protect` lists its own paths; remove `files`".into());
            }
            _ => return Err("give it exactly one of `forbid`, `require` and `protect`".into()),
        };
        if included.as_ref().is_some_and(Vec::is_empty) {
            return Err("its list of paths is empty, so it could never apply".into());
        }
        let included = included.as_ref().map(|globs| glob_set(globs, entry_point)).transpose()?;
        let excluded = glob_set(&spec.exclude, entry_point)?;
        Ok(Self { spec, demand, included, excluded })
    }

    pub fn covers(&self, path: &str) -> bool {
        self.included.as_ref().is_none_or(|globs| globs.is_match(path))
            && !self.excluded.is_match(path)
    }
}

/// Reads globs as a `.gitignore` in the entry point would, except that `/` is the project's root.
fn glob_set(globs: &[String], entry_point: &str) -> Result<GlobSet> {
    let base = if entry_point == "." { String::new() } else { globset::escape(entry_point) + "/" };
    let mut set = GlobSet::builder();
    for glob in globs.iter().map(|glob| glob.trim_end_matches('/')) {
        let full = match glob.strip_prefix('/') {
            Some(rooted) => rooted.into(),
            None if glob.starts_with('!') => {
                return Err(format!("`{glob}` cannot be negated; list it under `exclude`").into());
            }
            None if glob.contains('/') => format!("{base}{}", glob.trim_start_matches("./")),
            None => format!("{base}**/{glob}"),
        };
        for pattern in [format!("{full}/**"), full] {
            set.add(GlobBuilder::new(&pattern).literal_separator(true).build()?);
        }
    }
    Ok(set.build()?)
}
