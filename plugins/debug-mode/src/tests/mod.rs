//! Plays whole tasks against the gate, with replies built from the skill's own templates.

mod approvals;
mod instrumentation;
mod parser;
mod records;
mod replies;
mod skill;

use gauntlet_sdk::testing::{Earlier, Outcome, Scenario};

use crate::DebugMode;
use crate::header::Status::{self, *};

const RUN: &str = "r1";
const JOURNAL: &str = ".ai/.tmp/cart/journal.md";
const BUGGY: &str = "def total(items):\n    return sum(items[1:])\n";
const FIXED: &str = "def total(items):\n    return sum(items)\n";
const NOTHING: [&str; 0] = [];

/// `code` with the skill's example block after its first line.
fn instrumented(code: &str) -> String {
    code.replacen('\n', &format!("\n{}", skill::template("Instrumentation")), 1)
}

/// An agent session on a project with one file, `cart.py`.
struct Session {
    world: Scenario,
    journal: String,
}

impl Session {
    fn new() -> Self {
        let world = Scenario::default().unchanged("cart.py", BUGGY);
        let mut session = Self { world, journal: String::new() };
        session.person("The total is wrong. Use debug mode.");
        session
    }

    /// A session that has gone by the book up to `last`, passing at every stop.
    fn at(last: Status) -> Self {
        let mut session = Self::new();
        for (status, _) in &Status::ALL[..=last as usize] {
            session.work_towards(*status);
            assert_eq!(session.report(*status).summary(), NOTHING, "{status:?}");
        }
        session
    }

    /// What the person and the agent do before the reply with `status`.
    fn work_towards(&mut self, status: Status) {
        match status {
            Instrumented => self.person("APPROVE INSTRUMENTATION").edit(&instrumented(BUGGY)),
            FixApplied => self.person("APPROVE FIX").edit(&instrumented(FIXED)),
            Cleanup => self.person("DONE").edit(FIXED),
            _ => self.person("DONE"),
        };
    }

    fn person(&mut self, message: &str) -> &mut Self {
        self.world.person_messages.push(message.into());
        self
    }

    fn edit(&mut self, content: &str) -> &mut Self {
        self.write("cart.py", content)
    }

    fn write(&mut self, path: &str, content: &str) -> &mut Self {
        self.world.after.insert(path.into(), content.into());
        self
    }

    /// Writes the records of `status` to the journal, and stops with the skill's reply.
    fn report(&mut self, status: Status) -> Outcome {
        self.journal += &skill::records(status);
        self.stop(&skill::reply(status))
    }

    fn stop(&mut self, reply: &str) -> Outcome {
        let outcome = self.run("stop-hook", Some(reply));
        self.world.state = outcome.state.clone().or(self.world.state.take());
        outcome
    }

    fn run(&mut self, trigger: &str, reply: Option<&str>) -> Outcome {
        let earlier: Vec<Earlier> = std::mem::take(&mut self.world.earlier);
        let scenario = Scenario {
            before: self.world.before.clone(),
            after: self.world.after.clone(),
            renames: self.world.renames.clone(),
            state: self.world.state.clone(),
            person_messages: self.world.person_messages.clone(),
            granted: [(JOURNAL.into(), self.journal.clone().into())].into(),
            trigger: Some(trigger.into()),
            last_reply: reply.map(String::from),
            earlier,
            ..Scenario::default()
        };
        scenario.run::<DebugMode>()
    }
}

/// Asserts that there is one finding, and that its message has `part`.
#[track_caller]
fn assert_only(outcome: &Outcome, part: &str) {
    let messages: Vec<_> = outcome.findings.iter().map(|finding| &finding.message).collect();
    assert!(matches!(messages[..], [only] if only.contains(part)), "{part:?} in {messages:#?}");
}
