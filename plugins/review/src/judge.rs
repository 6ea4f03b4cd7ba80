//! Decides which of a reviewer's violations count.

use std::collections::BTreeSet;

use gauntlet_sdk::{EarlierFinding, Mark};

use crate::answer::Violation;
use crate::history::History;
use crate::locate::{Changed, Place, split_lines};
use crate::settings::Level;

/// What a slot's violations are judged against.
pub struct Judge<'a> {
    pub changed: Changed<'a>,
    pub history: &'a History,
    /// The changed files that the reviewer is reading for the first time.
    pub unseen: &'a BTreeSet<String>,
    /// The lowest priority that counts in the other files.
    pub threshold: Level,
}

/// A violation with its real path, and with `repeats` borne out.
pub struct Ruling {
    pub violation: Violation,
    /// Why it is only a note, if it is.
    pub dismissed: Option<&'static str>,
}

impl Judge<'_> {
    pub fn rule(&self, violations: Vec<Violation>) -> Vec<Ruling> {
        // Calls that share a file may report the same thing.
        let placed: BTreeSet<_> = violations.into_iter().map(|given| self.place(given)).collect();
        let mut rulings: Vec<_> = (placed.into_iter())
            .map(|(violation, in_change)| Ruling {
                dismissed: self.dismissal(&violation, in_change),
                violation,
            })
            .collect();
        self.match_earlier(&mut rulings);
        rulings
    }

    /// Corrects the violation's path, and says whether it may lie in the change.
    fn place(&self, mut violation: Violation) -> (Violation, bool) {
        let Some(given) = violation.file.take() else { return (violation, true) };
        let mut place = self.changed.find(&given);
        if let (Place::Unknown, Some((path, lines))) = (&place, split_lines(&given)) {
            place = self.changed.find(path);
            violation.lines.get_or_insert(lines);
        }
        let (path, in_change) = match place {
            Place::Changed(mut paths) => {
                let hit = paths.iter().position(|path| self.changed.covers(path, violation.lines));
                (paths.swap_remove(hit.unwrap_or(0)), hit.is_some())
            }
            Place::Unchanged(path) => (path, false),
            // A garbled path, or a file that should exist: neither shows the change to be sound.
            Place::Unknown => (given, true),
        };
        (Violation { file: Some(path), ..violation }, in_change)
    }

    fn dismissal(&self, violation: &Violation, in_change: bool) -> Option<&'static str> {
        let pursues = |open: &EarlierFinding| {
            open.path.is_none()
                || open.path == violation.file
                || violation.repeats.as_ref() == Some(&open.id)
        };
        let seen = violation.file.as_ref().is_some_and(|path| {
            !self.unseen.contains(path) && matches!(self.changed.find(path), Place::Changed(_))
        });
        if self.history.open().any(pursues) {
            None
        } else if !in_change {
            Some("outside the change")
        } else if seen && violation.priority.is_some_and(|level| level < self.threshold) {
            Some("below rerun_new_issue_threshold")
        } else {
            None
        }
    }

    /// Gives each earlier id to at most one violation, the surest matches first. A skip passes to
    /// whatever gets the id, so the same words on another line are not enough for that.
    fn match_earlier(&self, rulings: &mut [Ruling]) {
        type Test = fn(&Violation, Option<&String>, &EarlierFinding) -> bool;
        let tests: [Test; 3] = [
            |new, _, old| new.issue == old.message && new.lines.map(|span| span.0) == old.line,
            |_, claimed, old| claimed == Some(&old.id),
            |new, _, old| new.issue == old.message && old.mark != Mark::Skipped,
        ];
        let claims: Vec<_> = rulings.iter_mut().map(|it| it.violation.repeats.take()).collect();
        let mut unmatched: Vec<_> = self.history.findings.iter().collect();
        for test in tests {
            for (Ruling { violation, .. }, claimed) in rulings.iter_mut().zip(&claims) {
                let fits = |old: &&EarlierFinding| {
                    old.path == violation.file && test(violation, claimed.as_ref(), old)
                };
                if violation.repeats.is_none()
                    && let Some(index) = unmatched.iter().position(fits)
                {
                    violation.repeats = Some(unmatched.remove(index).id.clone());
                }
            }
        }
    }
}
