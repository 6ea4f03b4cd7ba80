//! `health`: whether what the gates rely on is in place. It starts no reviewer and costs no tokens.

use std::process::ExitCode;

use super::output::{Stream, say};
use crate::clients;
use crate::error::Result;
use crate::project::Project;
use crate::reviewers::Panel;
use crate::state::State;
use crate::text::{self, one_line};

/// One line of a section: a name, and what is well or amiss with it.
struct Row(String, Result<String, String>);

pub fn run() -> Result<ExitCode> {
    let (project, events) = super::open(Stream::Stderr)?;
    let (state, notice) = State::load(&project);
    events.notices(&notice);
    let panel = Panel::new(&project.config.reviewers, &project.root, state.cooldowns);
    show("Reviewers", &reviewers(&project, &panel));
    show("Reviews", &reviews(&project, &panel));
    Ok(ExitCode::SUCCESS)
}

fn show(title: &str, rows: &[Row]) {
    let paint = Stream::Stdout.paint();
    let Some(width) = rows.iter().map(|row| row.0.chars().count().min(40)).max() else { return };
    say(&paint.with("bold", title));
    for Row(name, standing) in rows {
        let (mark, words) = match standing {
            Ok(words) => (paint.with("green", "✓"), words),
            Err(words) => (paint.with("red", "✗"), words),
        };
        say(&format!("  {mark} {:width$}  {}", one_line(name), one_line(words)));
    }
}

/// The reviewers that the config names; if it names none, every client.
fn reviewers(project: &Project, panel: &Panel) -> Vec<Row> {
    let config = &project.config;
    let mut names = config.reviewers.preference();
    for name in config.gates.iter().flat_map(|gate| gate.reviewers()) {
        if !names.iter().any(|listed| listed == name) {
            names.push(name.into());
        }
    }
    if names.is_empty() {
        names.extend(clients::ALL.map(|client| client.name().into()));
    }
    names.into_iter().map(|name| Row(name.clone(), panel.standing(&name))).collect()
}

fn reviews(project: &Project, panel: &Panel) -> Vec<Row> {
    let reviews = project.config.gates.iter().filter(|gate| gate.reviewers().next().is_some());
    let rows = reviews.map(|gate| {
        let usable = text::some_of(gate.reviewers().filter(|name| panel.standing(name).is_ok()));
        let standing = match &*usable {
            "" => Err("has no usable reviewer".into()),
            _ => Ok(format!("reviewed by {usable}")),
        };
        Row(gate.name.clone(), standing)
    });
    rows.collect()
}
