//! Fills in the templates of the skill that `init` installs.

use super::*;

const SKILL: &str = include_str!("../../../../host/templates/skills/debug-mode/SKILL.md");

/// The first template under a heading.
pub fn template(heading: &str) -> String {
    let (_, below) = SKILL.split_once(&format!("# {heading}\n\n")).expect(heading);
    let (_, template) = below.split("````").nth(1).unwrap().split_once('\n').unwrap();
    [
        ("<run_id>", RUN),
        ("<task_id>", "cart"),
        ("<path>", "cart.py"),
        ("<pass or fail>", "pass"),
        ("<deterministic or intermittent>", "deterministic"),
        ("<how many in a row>", "1"),
    ]
    .iter()
    .fold(template.into(), |text: String, (blank, value)| text.replace(blank, value))
}

/// The blocks that the skill's table lists for `status`.
pub fn blocks(status: Status) -> Vec<&'static str> {
    let row = SKILL.lines().find(|line| line.starts_with(&format!("| {} |", status.name())));
    row.unwrap().split('|').nth(3).unwrap().trim().split(", ").collect()
}

pub fn is_record(block: &str) -> bool {
    block.to_lowercase().ends_with("record")
}

pub fn compose(status: Status, blocks: &[&str]) -> String {
    let blocks =
        blocks.iter().map(|block| template(if is_record(block) { "Journal" } else { block }));
    let header = template("Header").replace("<status>", status.name());
    [header].into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}

pub fn reply(status: Status) -> String {
    compose(status, &blocks(status))
}

pub fn records(status: Status) -> String {
    blocks(status).into_iter().filter(|block| is_record(block)).map(template).collect()
}

#[test]
fn a_task_by_the_book_passes_and_holds_until_it_is_resolved() {
    let mut session = Session::new();
    for (status, _) in &Status::ALL[..=Cleanup as usize] {
        session.work_towards(*status);
        let outcome = session.report(*status);
        assert_eq!(outcome.summary(), NOTHING, "{status:?}");
        assert_eq!(outcome.hold.is_some(), *status != Cleanup, "{status:?}");
    }
    let after = session.edit("# other work\n").stop("I have renamed the module.");
    assert_eq!((after.summary().len(), after.hold), (0, None));
}

#[test]
fn the_installed_skill_is_not_taken_for_instrumentation() {
    let outcome = Scenario::default().added("skills/SKILL.md", SKILL).run::<DebugMode>();
    assert_eq!(outcome.summary(), NOTHING);
}
