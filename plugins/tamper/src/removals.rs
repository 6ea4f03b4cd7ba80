//! Tests and assertions that a change takes away.

use std::collections::BTreeMap;

use gauntlet_sdk::Status;

use crate::outline::{Digest, Outline, Test};
use crate::{Edit, Rule};

/// How many tests of a deleted file are named.
const NAMED: usize = 5;

/// A test, with the index of its edit.
type Placed<'a> = (usize, &'a Test);

/// Works out what became of each old test.
#[derive(Default)]
struct Pairing<'a> {
    old: Vec<Placed<'a>>,
    new: Vec<Placed<'a>>,
    pairs: Vec<(&'a Test, Placed<'a>)>,
}

impl<'a> Pairing<'a> {
    /// Pairs the tests that are left and have the same key, in order.
    fn pair_by<Key: Ord>(&mut self, key: impl Fn(Placed<'a>) -> Key) {
        let mut unpaired = BTreeMap::<_, Vec<_>>::new();
        for placed in self.new.drain(..).rev() {
            unpaired.entry(key(placed)).or_default().push(placed);
        }
        self.old.retain(|&old| {
            let new = unpaired.get_mut(&key(old)).and_then(Vec::pop);
            self.pairs.extend(new.map(|new| (old.1, new)));
            new.is_none()
        });
        self.new.extend(unpaired.into_values().flatten());
    }
}

/// How many more times each assertion is made after the change than before it.
struct Balance(BTreeMap<Digest, i32>);

impl Balance {
    fn of<'a, Tests>(edits: &'a [Edit], tests: impl Fn(&'a Outline) -> Tests) -> Self
    where
        Tests: Iterator<Item = &'a Test>,
    {
        let mut balance = BTreeMap::new();
        for (outline, sign) in edits.iter().flat_map(|edit| [(&edit.before, -1), (&edit.after, 1)])
        {
            for test in tests(outline) {
                test.assertions.iter().for_each(|&it| *balance.entry(it).or_default() += sign);
            }
        }
        Self(balance)
    }

    /// Whether the assertion is made less often than before, and so did not just move.
    fn lost(&self, assertion: &Digest) -> bool {
        self.0[assertion] < 0
    }

    /// How many assertions a test lost that were neither rewritten nor moved.
    fn removed(&self, old: &Test, new: &Test) -> usize {
        let lost = |test: &Test| test.assertions.iter().filter(|it| self.lost(it)).count();
        let fewer = old.assertions.len().saturating_sub(new.assertions.len());
        lost(old).saturating_sub(lost(new)).min(fewer)
    }
}

pub fn report(edits: &[Edit]) {
    let mut pairing = Pairing::default();
    for (index, edit) in edits.iter().enumerate() {
        pairing.old.extend(edit.before.tests.iter().map(|test| (index, test)));
        pairing.new.extend(edit.after.tests.iter().map(|test| (index, test)));
        if edit.change.status() != Status::Deleted {
            pairing.pairs.push((&edit.before.helpers, (index, &edit.after.helpers)));
        }
    }
    // Untouched, then edited, then moved to another file, then renamed.
    pairing.pair_by(|(edit, test)| (edit, &test.name, test.body));
    pairing.pair_by(|(edit, test)| (edit, &test.name));
    pairing.pair_by(|(_, test)| &test.name);
    pairing.pair_by(|(_, test)| test.body);

    let balance = Balance::of(edits, |outline| outline.tests.iter().chain([&outline.helpers]));
    for (old, (edit, new)) in pairing.pairs {
        let count = match balance.removed(old, new) {
            0 => continue,
            1 => "an assertion".into(),
            count => format!("{count} assertions"),
        };
        let (line, loser) = match new.name.as_str() {
            "" => (None, "the test helpers".into()),
            name => (Some(new.line), format!("test `{name}`")),
        };
        edits[edit].report(line, Rule::RemovedAssertion, &format!("{loser} lost {count}"));
    }

    // A test whose assertions other tests now make was split, merged or reworked. Helpers do not
    // count, since a test that loses its name or attribute looks like one.
    let balance = Balance::of(edits, |outline| outline.tests.iter());
    let is_gone = |test: &Test| {
        test.assertions.is_empty() || test.assertions.iter().any(|it| balance.lost(it))
    };
    pairing.old.retain(|(_, test)| is_gone(test));
    for deleted in pairing.old.chunk_by(|a, b| a.0 == b.0) {
        report_deleted(&edits[deleted[0].0], deleted);
    }
}

fn report_deleted(edit: &Edit, tests: &[Placed]) {
    if edit.change.status() == Status::Deleted {
        let names: Vec<_> = tests.iter().take(NAMED).map(|(_, test)| test.name.as_str()).collect();
        let mut message = format!("deleted with its tests: `{}`", names.join("`, `"));
        if tests.len() > NAMED {
            message += &format!(" and {} more", tests.len() - NAMED);
        }
        return edit.report(None, Rule::DeletedTest, &message);
    }
    for (_, test) in tests {
        let hunk = edit.hunks.iter().rfind(|hunk| hunk.old_start <= test.line);
        let line = hunk.map(|hunk| hunk.new_start.max(1));
        edit.report(line, Rule::DeletedTest, &format!("test `{}` was deleted", test.name));
    }
}
