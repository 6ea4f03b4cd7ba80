//! Which jobs are due, from where, and why. Planning reads; it changes nothing.

mod fingerprint;
mod job;
mod shared;

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bstr::BString;

pub use fingerprint::Fingerprint;
pub use job::Job;
pub use shared::SharedPass;

use crate::base::Span;
use crate::config::{Gate, Kind};
use crate::error::{Error, Result};
use crate::gates::Source;
use crate::git::{self, Change, Id, Mode, Version};
use crate::project::Project;
use crate::state::{Attempt, Pass, Record, State};
use crate::{text, unix};
use fingerprint::Subject;
use job::Jobs;

/// What the caller wants checked.
#[derive(Default, Clone)]
pub struct Selection {
    pub span: Span,
    pub base_branch: Option<String>,
    /// Whether `run_in_ci` applies rather than `run_locally`.
    pub is_ci: bool,
    /// Only checks, or only reviews.
    pub kind: Option<Kind>,
    /// Gate names or job ids; every gate if empty.
    pub gates: Vec<String>,
    /// Gates to run although `enabled` is false.
    pub enable: Vec<String>,
    /// The text for `{{CONTEXT}}` in review prompts.
    pub context: Option<String>,
    /// Whether to disregard every earlier pass.
    pub no_cache: bool,
    /// Whether an agent is stopping, which makes the gates that read the conversation due.
    pub is_stop: bool,
    /// Whether the stop falls inside the interval.
    pub every_stop_only: bool,
}

pub struct Plan {
    pub from: Version,
    pub to: Version,
    /// All that differs between them, sorted.
    pub changes: Arc<[Change]>,
    pub jobs: Vec<Planned>,
    /// A sentence for each entry point that matches no file.
    pub unmatched: Vec<String>,
}

pub struct Planned {
    pub job: Arc<Job>,
    pub standing: Standing,
    /// Whether this run is to run it, if it is due.
    pub is_selected: bool,
}

pub enum Standing {
    /// Its scope does not differ from the merge base.
    Untouched,
    /// It has passed on this content.
    Passed,
    /// It has passed on this content in another worktree or on another branch.
    PassedElsewhere(Fingerprint),
    Due(Arc<Due>),
}

pub struct Due {
    pub fingerprint: Fingerprint,
    pub fix_base: Version,
    /// Why it is due from there.
    pub reason: &'static str,
    /// What changed in its scope since the fixBase.
    pub changes: Arc<[Change]>,
    /// The changed files that a sparse checkout keeps from its programs.
    pub unseen: BTreeSet<BString>,
    /// Its answers since it last passed, if they still apply.
    pub attempt: Option<Attempt>,
    /// Whether it builds on a pass that something was skipped for.
    pub is_excused: bool,
}

impl Due {
    pub fn is_verification(&self) -> bool {
        self.attempt.as_ref().is_some_and(|attempt| attempt.failed)
    }
}

impl Planned {
    pub fn due(&self) -> Option<&Arc<Due>> {
        if let Standing::Due(due) = &self.standing { Some(due) } else { None }
    }

    pub fn will_run(&self) -> bool {
        self.is_selected && self.due().is_some()
    }
}

impl Plan {
    pub fn new(
        project: &Project,
        state: &State,
        selection: &Selection,
        from: Version,
        to: Version,
    ) -> Result<Self> {
        let Jobs { jobs, unmatched, .. } =
            Jobs::expand(project, from, to, |gate| selection.includes(gate))?;
        selection.check_names(project, &jobs)?;
        let mut planner = Planner {
            project,
            selection,
            from,
            to,
            diffs: HashMap::new(),
            plugins: HashMap::new(),
        };
        let changes = planner.changes_since(from)?;
        let records = state.records(selection.span.is_session());
        let plan_job = |job: Job| {
            let standing = planner.standing(&job, records.get(&job.id), &changes)?;
            Ok(Planned { is_selected: selection.selects(&job), job: Arc::new(job), standing })
        };
        let jobs = jobs.into_iter().map(plan_job).collect::<Result<_>>()?;
        let unmatched = unmatched.iter().map(|path| matches_no_file(path)).collect();
        let mut plan = Self { from, to, changes, jobs, unmatched };
        for index in 0..plan.jobs.len() {
            if plan.jobs[index].is_selected {
                plan.select(index);
            }
        }
        Ok(plan)
    }

    /// Selects a job with all that it needs.
    pub fn select(&mut self, index: usize) {
        self.jobs[index].is_selected = true;
        for need in self.jobs[index].job.needs.clone() {
            if !self.jobs[need].is_selected {
                self.select(need);
            }
        }
    }

    /// The jobs that this run is to run.
    pub fn to_run(&self) -> impl Iterator<Item = (&Arc<Job>, &Arc<Due>)> {
        let selected = self.jobs.iter().filter(|planned| planned.is_selected);
        selected.filter_map(|planned| Some((&planned.job, planned.due()?)))
    }

    /// How many files those jobs are handed.
    pub fn count_changes(&self) -> usize {
        let mut sets: Vec<_> = self.to_run().map(|(_, due)| &due.changes).collect();
        sets.dedup_by(|one, other| Arc::ptr_eq(one, other));
        let mut paths: Vec<_> = sets.iter().flat_map(|set| set.iter()).map(|it| &it.path).collect();
        paths.sort();
        paths.dedup();
        paths.len()
    }

    /// Why no job runs.
    pub fn idle_reason(&self) -> &'static str {
        let selected = || self.jobs.iter().filter(|planned| planned.is_selected);
        if self.changes.is_empty() {
            "No changes detected."
        } else if selected().all(|planned| matches!(planned.standing, Standing::Untouched)) {
            "No applicable gates for these changes."
        } else {
            "No changes since the gates last passed."
        }
    }
}

pub fn matches_no_file(entry_point: &str) -> String {
    format!("the entry point `{entry_point}` matches no file, so its gates check nothing")
}

impl Selection {
    fn includes(&self, gate: &Gate) -> bool {
        let is_named = self.enable.contains(&gate.name) || self.gates.contains(&gate.name);
        let runs_here = if self.is_ci { gate.run_in_ci } else { gate.run_locally };
        runs_here && (gate.enabled || is_named)
    }

    fn selects(&self, job: &Job) -> bool {
        let gate = &job.gate;
        self.kind.is_none_or(|kind| kind == gate.kind)
            && (self.gates.is_empty()
                || self.gates.iter().any(|name| [&gate.name, &job.id].contains(&name)))
            && (!self.every_stop_only || gate.every_stop || gate.grants.conversation)
    }

    /// A name that selects nothing would pass by checking nothing.
    fn check_names(&self, project: &Project, jobs: &[Job]) -> Result<()> {
        let listed = || project.config.entry_points.iter().flat_map(|entry| &entry.gates);
        let asked = self
            .gates
            .iter()
            .map(|name| (name, self.kind))
            .chain(self.enable.iter().map(|name| (name, None)));
        for (name, kind) in asked {
            let fits = |gate: &Gate| kind.is_none_or(|kind| kind == gate.kind);
            let known: BTreeSet<_> =
                listed().filter(|it| fits(it)).map(|it| it.name.as_str()).collect();
            if !known.contains(name.as_str())
                && !jobs.iter().any(|job| job.id == *name && fits(&job.gate))
            {
                let cause = format!(
                    "no entry point has a {} named `{name}`",
                    kind.map_or("gate", Kind::name)
                );
                return Err(Error {
                    hint: text::suggest(name, known.iter().copied()),
                    ..Error::usage(cause)
                });
            }
            let mut named = listed().filter(|gate| gate.name == *name && fits(gate)).peekable();
            if named.peek().is_some() && !named.any(|gate| self.includes(gate)) {
                let key = if self.is_ci { "run_in_ci" } else { "run_locally" };
                let error = Error::usage(format!(
                    "`{name}` does not run here, since it has `{key}: false`"
                ));
                return Err(error.hint("remove that key, or leave the gate out"));
            }
        }
        Ok(())
    }
}

struct Planner<'a> {
    project: &'a Project,
    selection: &'a Selection,
    from: Version,
    to: Version,
    diffs: HashMap<Id, Arc<[Change]>>,
    plugins: HashMap<Source, String>,
}

impl Planner<'_> {
    fn changes_since(&mut self, earlier: Version) -> Result<Arc<[Change]>> {
        if let Some(known) = self.diffs.get(&earlier.tree) {
            return Ok(known.clone());
        }
        let changes: Arc<[_]> = diff(self.project, earlier, self.to)?.into();
        self.diffs.insert(earlier.tree, changes.clone());
        Ok(changes)
    }

    /// An earlier snapshot or commit, if git still has enough of it.
    fn recall(&mut self, id: Id) -> Option<Version> {
        let earlier = self.project.repo.version(id).ok()?;
        if let Entry::Vacant(slot) = self.diffs.entry(earlier.tree) {
            slot.insert(diff_if_kept(self.project, earlier, self.to)?.into());
        }
        Some(earlier)
    }

    fn standing(
        &mut self,
        job: &Job,
        record: Option<&Record>,
        changes: &[Change],
    ) -> Result<Standing> {
        let Self { project, selection, .. } = *self;
        let (content, inputs) = (job.changes_in(changes), job.inputs_in(changes));
        let listens = job.gate.grants.conversation;
        if content.is_empty() && inputs.is_empty() && !(listens && selection.is_stop) {
            return Ok(Standing::Untouched);
        }
        // A component that cannot be read matches no pass, and its job says why when it runs.
        let identify = || job.gate.plugin.identity(project).unwrap_or_default();
        let uses_passes = selection.span.is_session() && !listens;
        let mut unseen = off_disk(project, job, content.iter().chain(&inputs).copied());
        let subject = Subject {
            job,
            plugin: self.plugins.entry(job.gate.plugin.clone()).or_insert_with(identify),
            context: selection.context.as_deref().filter(|_| job.gate.takes_context),
            base: self.from,
            inputs: &inputs,
            unseen: &unseen,
            content: if uses_passes { &content } else { &[] },
        };
        let fingerprint = Fingerprint::of(project, &subject)?;

        let trusts_passes = uses_passes && !selection.no_cache;
        let pass = record.and_then(|record| record.pass.as_ref()).filter(|_| trusts_passes);
        if pass.is_some_and(|pass| pass.fingerprint == fingerprint) {
            return Ok(Standing::Passed);
        }
        let is_red = record.is_some_and(|record| record.red.is_some());
        if trusts_passes
            && !is_red
            && SharedPass::of(project, job, &fingerprint).is_some_and(|it| it.holds())
        {
            return Ok(Standing::PassedElsewhere(fingerprint));
        }

        let (fix_base, reason) = match pass {
            Some(pass) => self.fix_base(job, pass, &fingerprint)?,
            None if listens => (self.from, "it reads the conversation, and records no pass"),
            None if trusts_passes => (self.from, "it has not passed yet"),
            None => (self.from, "this run uses no earlier pass"),
        };
        let since = self.changes_since(fix_base)?;
        let attempt = record.and_then(|record| record.attempt.as_ref());
        let changes = scoped(project, job, &since, fix_base, self.to);
        unseen.extend(off_disk(project, job, changes.iter()));
        Ok(Standing::Due(Arc::new(Due {
            changes,
            unseen,
            attempt: attempt.filter(|attempt| attempt.setting == fingerprint.setting()).cloned(),
            is_excused: fix_base != self.from && pass.is_some_and(|pass| pass.excused),
            fingerprint,
            fix_base,
            reason,
        })))
    }

    fn fix_base(
        &mut self,
        job: &Job,
        pass: &Pass,
        now: &Fingerprint,
    ) -> Result<(Version, &'static str)> {
        let then = &pass.fingerprint;
        let voiding = [
            (then.definition != now.definition, "its definition changed"),
            (then.granted != now.granted, "something that it was granted changed"),
            (pass.merge_base != self.from.id, "the merge base moved"),
            (then.inputs != now.inputs, "one of its inputs changed"),
        ];
        if let Some((_, reason)) = voiding.into_iter().find(|(holds, _)| *holds) {
            return Ok((self.from, reason));
        }
        if let Some(snapshot) = self.recall(pass.snapshot) {
            return Ok((snapshot, "its scope changed since it passed"));
        }
        if let Some(committed) = pass.commit.and_then(|commit| self.recall(commit)) {
            let changes = diff(self.project, self.from, committed)?;
            if fingerprint::of_changes(&job.changes_in(&changes)) == then.content {
                return Ok((committed, "its scope changed since the commit that it passed on"));
            }
        }
        Ok((self.from, "git has collected the snapshot that it passed on"))
    }
}

/// What differs between two versions, outside the log directory.
pub fn diff(project: &Project, from: Version, to: Version) -> Result<Vec<Change>> {
    let mut changes = project.repo.diff(from.tree, to.tree)?;
    changes.retain(|change| git::below(project.config.log_dir.as_bytes(), &change.path).is_none());
    Ok(changes)
}

/// The same, unless git has dropped some of what `from` held. No ref keeps a snapshot whole.
pub fn diff_if_kept(project: &Project, from: Version, to: Version) -> Option<Vec<Change>> {
    let changes = diff(project, from, to).ok()?;
    let mut earlier = changes.iter().filter_map(|change| change.before);
    earlier.all(|it| it.mode == Mode::Submodule || project.repo.has(it.id)).then_some(changes)
}

/// The changed files that a sparse checkout keeps from a job's programs.
fn off_disk<'a>(
    project: &Project,
    job: &Job,
    changes: impl Iterator<Item = &'a Change>,
) -> BTreeSet<BString> {
    if job.gate.grants.commands.is_empty() || !project.repo.may_be_sparse() {
        return BTreeSet::new();
    }
    let paths = changes.filter(|change| change.after.is_some()).map(|change| &change.path);
    let is_absent =
        |path: &&BString| project.root.join(unix::path(path)).symlink_metadata().is_err();
    paths.filter(is_absent).cloned().collect()
}

/// The changes that a job is handed. A file that moves into its scope is new to it.
pub fn scoped(
    project: &Project,
    job: &Job,
    all: &Arc<[Change]>,
    from: Version,
    to: Version,
) -> Arc<[Change]> {
    let own = job.changes_in(all);
    if own.len() == all.len() && own.iter().all(|change| change.after.is_some()) {
        return all.clone();
    }
    let own: Vec<_> = own.into_iter().cloned().collect();
    project.repo.pair_renames(&own, from.tree, to.tree).into()
}
