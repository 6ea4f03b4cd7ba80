//! Skips, focuses and suppressions that a change brings in.

use std::collections::BTreeMap;

use crate::outline::Mark;
use crate::words::digest;
use crate::{Edit, Rule};

/// How a suppression ends if it names no rule, and so silences them all.
const BLANKETS: &[&str] = &[
    "noqa",
    "ignore",
    "nolint",
    "eslint-disable",
    "eslint-disable-line",
    "eslint-disable-next-line",
];

/// A mark, with the index of its edit.
type Placed<'a> = (usize, &'a Mark);

/// Pairs each mark with its like from before the change, and reports the rest.
pub fn report_new(edits: &[Edit]) {
    let mut old = Vec::new();
    let mut new = Vec::new();
    for (index, edit) in edits.iter().enumerate() {
        old.extend(edit.before.marks.iter().map(|mark| (index, mark)));
        new.extend(edit.after.marks.iter().map(|mark| (index, mark)));
    }
    let old_place = |(edit, mark): Placed| (edit, edits[edit].old_place(mark.line));
    let new_place = |(edit, mark): Placed| (edit, edits[edit].new_place(mark.line));
    let target = |(_, mark): Placed| mark.target;
    for alike in [same, narrowed] {
        // It stayed where it was, although its line may have been edited.
        cancel(&mut old, &mut new, old_place, new_place, alike);
        // It moved along with what it applies to.
        cancel(&mut old, &mut new, target, target, alike);
    }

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

/// Whether the two are spelt alike, but for spaces.
fn same(old: &Mark, new: &Mark) -> bool {
    digest(old.label.as_bytes()) == digest(new.label.as_bytes())
}

/// Whether a suppression came to name its rules, or fewer of them.
fn narrowed(old: &Mark, new: &Mark) -> bool {
    let (old_terms, new_terms) = (terms(&old.label), terms(&new.label));
    let is_blanket = |terms: &[&str]| terms.last().is_some_and(|last| BLANKETS.contains(last));
    new.rule == Rule::Suppression
        && if is_blanket(&old_terms) {
            new_terms.starts_with(&old_terms)
        } else {
            !is_blanket(&new_terms) && new_terms.iter().all(|term| old_terms.contains(term))
        }
}

fn terms(label: &str) -> Vec<&str> {
    label.split(|it| " ,:=\"()[]{}".contains(it)).filter(|term| !term.is_empty()).collect()
}

/// Removes the pairs of an old and a new mark that have the same key and are `alike`.
fn cancel<'a, Key: Ord>(
    old: &mut Vec<Placed<'a>>,
    new: &mut Vec<Placed<'a>>,
    old_key: impl Fn(Placed) -> Key,
    new_key: impl Fn(Placed) -> Key,
    alike: fn(&Mark, &Mark) -> bool,
) {
    let mut unpaired = BTreeMap::<_, Vec<_>>::new();
    for placed in old.drain(..) {
        unpaired.entry(old_key(placed)).or_default().push(placed);
    }
    new.retain(|&placed| {
        let Some(others) = unpaired.get_mut(&new_key(placed)) else { return true };
        let twin = others.iter().rposition(|(_, other)| alike(other, placed.1));
        twin.map(|twin| others.remove(twin)).is_none()
    });
    old.extend(unpaired.into_values().flatten());
}
