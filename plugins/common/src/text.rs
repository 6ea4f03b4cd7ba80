//! Reporting on the lines that a change touches.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use gauntlet_sdk::{Change, Finding};

use crate::excuses;

/// How many findings a rule gets in one file before the rest are folded into one.
const SHOWN_PER_RULE: usize = 10;

/// Where a file's lines start.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    /// Indexes `content`.
    pub fn new(content: &[u8]) -> Self {
        let starts = memchr::memchr_iter(b'\n', content).map(|newline| newline + 1);
        Self(std::iter::once(0).chain(starts.filter(|&start| start < content.len())).collect())
    }

    /// The number, from 1, of the line that holds `offset`. The file's end is on its last line.
    pub fn number(&self, offset: usize) -> u32 {
        self.0.partition_point(|&start| start <= offset) as u32
    }

    /// Where the line with this number starts; none if the file is shorter.
    pub fn start(&self, number: u32) -> Option<usize> {
        self.0.get(number.checked_sub(1)? as usize).copied()
    }

    /// The line of `content` that holds `offset`, without the space around it.
    pub fn text<'a>(&self, content: &'a [u8], offset: usize) -> &'a [u8] {
        let number = self.number(offset);
        let start = |number| self.start(number).unwrap_or(content.len());
        content[start(number)..start(number + 1)].trim_ascii()
    }
}

/// A changed file's new text. Lines, hunks and excuses are worked out only once something needs
/// them, so a clean file costs nothing here.
pub struct Text<'a> {
    change: &'a Change,
    /// The text.
    pub content: &'a [u8],
    lines: OnceCell<LineIndex>,
    added: OnceCell<Vec<Range<u32>>>,
    excused: OnceCell<BTreeSet<(u32, &'a str)>>,
    reported: RefCell<BTreeMap<String, Vec<Rc<Finding>>>>,
}

impl<'a> Text<'a> {
    /// `content` is what `change` leaves in its file.
    pub fn new(change: &'a Change, content: &'a [u8]) -> Self {
        let (lines, added, excused, reported) = Default::default();
        Self { change, content, lines, added, excused, reported }
    }

    /// Its lines.
    pub fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(self.content))
    }

    /// Whether the change adds or rewrites a line that holds some of these bytes.
    pub fn touches(&self, span: Range<usize>) -> bool {
        let first = self.lines().number(span.start);
        let last = self.lines().number(span.end.saturating_sub(1)).max(first);
        let added = self.added.get_or_init(|| self.change.added_ranges());
        let next = added.get(added.partition_point(|lines| lines.end <= first));
        next.is_some_and(|lines| lines.start <= last)
    }

    /// Whether a comment on this line or the one above allows `rule`.
    pub fn is_excused(&self, line: u32, rule: &str) -> bool {
        let excused = self.excused.get_or_init(|| {
            let all = excuses(self.content).into_iter();
            all.map(|excuse| (self.lines().number(excuse.offset), excuse.rule)).collect()
        });
        excused.contains(&(line, rule)) || excused.contains(&(line - 1, rule))
    }

    /// Reports the bytes in `span`, unless they are old or excused.
    pub fn report(&self, span: Range<usize>, rule: &str, message: &str) -> Option<Rc<Finding>> {
        let offset = span.start;
        self.touches(span).then(|| self.report_anywhere(offset, rule, message))?
    }

    /// Reports the line at `offset`, old or new, unless it is excused. Past a rule's first few
    /// findings in the file, this returns one finding for all the rest, which can carry their edits.
    pub fn report_anywhere(&self, offset: usize, rule: &str, message: &str) -> Option<Rc<Finding>> {
        let line = self.lines().number(offset);
        if self.is_excused(line, rule) {
            return None;
        }
        let mut reported = self.reported.borrow_mut();
        let findings = reported.entry(rule.into()).or_default();
        if findings.len() <= SHOWN_PER_RULE {
            let folded = findings.len() == SHOWN_PER_RULE;
            let more = if folded { " (later ones in this file are not listed)" } else { "" };
            findings.push(self.change.report(Some(line), rule, &format!("{message}{more}")).into());
        }
        findings.last().cloned()
    }
}
