//! Skips, focuses and suppressions that a change brings in.

use std::collections::BTreeMap;

use gauntlet_sdk::Hunk;

use crate::outline::Mark;
use crate::{Edit, Rule};

/// A mark, with the index of its edit.
type Placed<'a> = (usize, &'a Mark);

/// Pairs each mark with one of the same spelling from before the change, and reports the rest.
pub fn report_new(edits: &[Edit]) {
    let mut old = Vec::new();
    let mut new = Vec::new();
    for (index, edit) in edits.iter().enumerate() {
        old.extend(edit.before.marks.iter().map(|mark| (index, mark)));
        new.extend(edit.after.marks.iter().map(|mark| (index, mark)));
    }
    let old_place = |(edit, mark): Placed| {
        (edit, place(&edits[edit].hunks, mark.line, |hunk| (hunk.old_start, hunk.old_lines)))
    };
    let new_place = |(edit, mark): Placed| {
        (edit, place(&edits[edit].hunks, mark.line, |hunk| (hunk.new_start, hunk.new_lines)))
    };
    // It stayed where it was, although its line may have been edited.
    cancel(&mut old, &mut new, old_place, new_place);
    // It moved along with what it applies to.
    cancel(&mut old, &mut new, |(_, mark)| mark.target, |(_, mark)| mark.target);

    for (edit, Mark { rule, line, label, test, .. }) in new {
        let message = match (rule, test) {
            (Rule::Suppression, _) => format!("new suppression `{label}`"),
            (Rule::FocusedTest, Some(test)) => format!("test `{test}` is focused by `{label}`"),
            (Rule::FocusedTest, None) => format!("tests are focused by `{label}`"),
            (_, Some(test)) => format!("test `{test}` is skipped by `{label}`"),
            (_, None) => format!("tests are skipped by `{label}`"),
        };
        edits[edit].report(Some(*line), *rule, &message);
    }
}

/// Names a line's hunk, or the unchanged stretch that it is in, alike on both sides of a change.
fn place(hunks: &[Hunk], line: u32, side: impl Fn(&Hunk) -> (u32, u32)) -> (usize, bool) {
    let passed = hunks.iter().map(&side).take_while(|(start, lines)| start + lines.max(&1) <= line);
    let index = passed.count();
    (index, hunks.get(index).map(side).is_some_and(|(start, lines)| lines > 0 && start <= line))
}

/// Removes the pairs of an old and a new mark that have the same spelling and key.
fn cancel<'a, Key: Ord>(
    old: &mut Vec<Placed<'a>>,
    new: &mut Vec<Placed<'a>>,
    old_key: impl Fn(Placed) -> Key,
    new_key: impl Fn(Placed) -> Key,
) {
    let mut unpaired = BTreeMap::<_, Vec<_>>::new();
    for placed in old.drain(..) {
        unpaired.entry((&placed.1.label, old_key(placed))).or_default().push(placed);
    }
    new.retain(|&placed| {
        unpaired.get_mut(&(&placed.1.label, new_key(placed))).and_then(Vec::pop).is_none()
    });
    old.extend(unpaired.into_values().flatten());
}
