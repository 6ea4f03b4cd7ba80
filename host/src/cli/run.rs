//! `run`, `check`, `review` and `clean`.

use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;

use super::args::{RunArgs, RunFormat, SelectArgs};
use super::output::{self, Stream};
use crate::base::Span;
use crate::config::Kind;
use crate::engine::{Options, Session};
use crate::error::{Cannot, Result};
use crate::events::Cleaning;
use crate::plan::Selection;
use crate::project::Site;
use crate::verdict::Report;
use crate::{environment, files, report};

const MAX_CONTEXT_BYTES: u64 = 1 << 20;

impl SelectArgs {
    pub fn selection(&self, kind: Option<Kind>) -> Result<Selection> {
        let span = match &self.commit {
            Some(commit) => Span::Commit(commit.clone()),
            None if self.uncommitted => Span::Uncommitted,
            None if self.all => Span::All,
            None => environment::ci().map_or(Span::Session, Span::Ci),
        };
        let read = |path: &std::path::PathBuf| {
            files::read_text(path, MAX_CONTEXT_BYTES).cannot("read", path)
        };
        Ok(Selection {
            span,
            kind,
            is_ci: environment::ci().is_some(),
            base_branch: self.base_branch.clone(),
            gates: self.gates.clone(),
            enable: self.enable_review.clone(),
            context: self.context_file.as_ref().map(read).transpose()?,
            no_cache: self.no_cache,
            ..Selection::default()
        })
    }
}

pub fn run(kind: Option<Kind>, args: RunArgs) -> Result<ExitCode> {
    let report = run_gates(kind, &args);
    match (args.format, &report) {
        (RunFormat::Text, _) => {}
        (RunFormat::Json, Ok(report)) => output::json(&report::json::run(report)),
        (RunFormat::Json, Err(error)) => output::json(
            &json!({"status": "not_started", "error": error.cause, "hint": error.hint}),
        ),
    }
    Ok(if report?.status.is_pass() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run_gates(kind: Option<Kind>, args: &RunArgs) -> Result<Report> {
    let (project, events) =
        super::open(if args.format == RunFormat::Text { Stream::Stdout } else { Stream::Stderr })?;
    let options = Options {
        selection: args.select.selection(kind)?,
        jobs: args.jobs.map(usize::from),
        fix: args.fix,
        ..Options::default()
    };
    if super::current_dir()? != project.root {
        events.notices([&format!("paths are relative to {}", project.root.display())]);
    }
    Session::open(project, &events)?.run(&options)
}

pub fn clean() -> Result<ExitCode> {
    let project = Site::find(&super::current_dir()?)?.open()?;
    let mut archived = false;
    if project.logs.path.exists() {
        let events = super::listen(&project, Stream::Stdout);
        let mut session = Session::open(Arc::new(project), &events)?;
        archived = session.clean(Cleaning::UserRequest)?;
        if session.state.has_run() {
            session.save()?;
        }
    }
    output::say(if archived {
        "Logs archived successfully."
    } else {
        "There are no logs to archive."
    });
    Ok(ExitCode::SUCCESS)
}
