//! Tests and assertions that a change takes away.

use std::collections::BTreeMap;

use gauntlet_sdk::Status;

use crate::outline::{Outline, Test};
use crate::words::{Digest, digest};
use crate::{Edit, Rule};

/// How many tests of a deleted file are named.
const NAMED: usize = 5;
/// How alike, in percent, two tests must be to count as one that was both renamed and edited: if the
/// new one took the old one's place, and if it is elsewhere in the file.
const LIKENESS_IN_PLACE: usize = 50;
const LIKENESS_ELSEWHERE: usize = 85;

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

    /// Pairs each test that is left with the one in its file that is most like it, if any is.
    fn pair_by_likeness(&mut self, edits: &[Edit]) {
        let mut unpaired = vec![Vec::new(); edits.len()];
        self.new.drain(..).for_each(|(edit, test)| unpaired[edit].push(test));
        self.old.retain(|&(edit, old)| {
            let place = edits[edit].old_place(old.line);
            let margin = |new: &Test| {
                let in_place = edits[edit].new_place(new.line) == place;
                let needed = if in_place { LIKENESS_IN_PLACE } else { LIKENESS_ELSEWHERE };
                old.words.likeness(&new.words).checked_sub(needed)
            };
            let rivals = unpaired[edit].iter().enumerate().rev();
            let best =
                rivals.filter_map(|(at, new)| Some((at, margin(new)?))).max_by_key(|it| it.1);
            self.pairs.extend(best.map(|(at, _)| (old, (edit, unpaired[edit].remove(at)))));
            best.is_none()
        });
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
    // Untouched, then edited, then moved to another file, then renamed, then renamed and edited.
    pairing.pair_by(|(edit, test)| (edit, &test.name, test.body));
    pairing.pair_by(|(edit, test)| (edit, &test.name));
    pairing.pair_by(|(_, test)| &test.name);
    pairing.pair_by(|(_, test)| test.body);
    pairing.pair_by_likeness(edits);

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
    let is_gone = |test: &Test| match &test.assertions[..] {
        [] => !test.is_suite,
        assertions => assertions.iter().any(|it| balance.lost(it)),
    };
    pairing.old.retain(|&(edit, test)| is_gone(test) && !became_a_helper(&edits[edit], test));
    for deleted in pairing.old.chunk_by(|a, b| a.0 == b.0) {
        report_deleted(&edits[deleted[0].0], deleted);
    }
}

/// Whether the file's tests have begun to call it. Tests are often named after what they test, so
/// the name must be new among their words, and the helpers must have gained its assertions.
fn became_a_helper(edit: &Edit, test: &Test) -> bool {
    let name = digest(test.name.as_bytes());
    let calls = |side: &Outline| side.tests.iter().any(|caller| caller.words.contains(name));
    let asserted = |side: &Outline| side.helpers.assertions.len();
    asserted(&edit.after) >= asserted(&edit.before) + test.assertions.len()
        && calls(&edit.after)
        && !calls(&edit.before)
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
