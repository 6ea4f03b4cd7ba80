//! The due checks as a matrix of shards, each a command with what it needs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::settings::{Settings, Step};
use crate::plan::Job;
use crate::text;

/// The most jobs that GitHub takes in one matrix.
const MAX_SHARDS: usize = 256;

pub fn document(jobs: &[&Job], settings: &Settings) -> Value {
    let matrix: Value = shards(jobs).iter().map(|jobs| shard(jobs, settings)).collect();
    json!({"matrix": matrix, "services": settings.services, "runtimes": settings.runtimes})
}

/// A job each, or past the limit as few as may be. Only jobs of one check share a machine, since
/// they have one setup.
fn shards<'a>(jobs: &[&'a Job]) -> Vec<Vec<&'a Job>> {
    let mut by_check: BTreeMap<&str, Vec<&Job>> = BTreeMap::new();
    jobs.iter().for_each(|job| by_check.entry(&job.gate.name).or_default().push(job));
    let count =
        |size: usize| by_check.values().map(|jobs| jobs.len().div_ceil(size)).sum::<usize>();
    let size = (1..jobs.len()).find(|&size| count(size) <= MAX_SHARDS).unwrap_or(jobs.len());
    by_check.values().flat_map(|jobs| jobs.chunks(size)).map(<[_]>::to_vec).collect()
}

fn shard(jobs: &[&Job], settings: &Settings) -> Value {
    let (first, check) = (jobs[0], settings.check(&jobs[0].gate.name));
    let gates: String = jobs.iter().map(|job| format!(" --gate {}", quote(&job.id))).collect();
    // A gate that starts no program has no use for runtimes or dependencies.
    let is_sealed =
        jobs.iter().all(|job| job.gate.grants.commands.is_empty() && job.needs.is_empty());
    let runtimes = match check {
        Some(check) => check.requires_runtimes.iter().collect(),
        None => Vec::from_iter(settings.runtimes.keys().filter(|_| !is_sealed)),
    };
    let more = (jobs.len() > 1).then(|| format!(" and {} more", jobs.len() - 1));
    json!({
        "id": format!("{}{}", text::one_line(&first.id), more.unwrap_or_default()),
        "name": first.gate.name,
        "entry_point": first.entry_point,
        "working_directory": if first.directory.is_empty() { "." } else { &first.directory },
        "command": format!("gauntlet check --format github{gates}"),
        "runtimes": runtimes,
        "services": check.map_or(&[][..], |check| &check.requires_services),
        "global_setup": script(if is_sealed { &[] } else { &settings.setup }),
        "setup": script(check.map_or(&[], |check| &check.setup)),
    })
}

fn script(steps: &[Step]) -> String {
    let step = |Step { name, run, working_directory }: &Step| {
        let title = quote(&format!("::group::{}", text::one_line(name)));
        let run = match working_directory {
            Some(directory) => format!("(\ncd -- {}\n{}\n)", quote(directory), run.trim_end()),
            // Under `set -e`, a list such as `a && b` would fail without ending the script.
            None => format!("eval {}", quote(run.trim_end())),
        };
        format!("echo {title}\n{run}\necho ::endgroup::")
    };
    steps.iter().map(step).collect::<Vec<_>>().join("\n")
}

fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).expect("only NUL cannot be quoted").into()
}
