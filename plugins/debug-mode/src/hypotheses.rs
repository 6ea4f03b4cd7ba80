//! The Hypotheses block, written as a list, under headings or as a table.

use std::ops::RangeInclusive;

use crate::Omissions;
use crate::markdown::{Line, Text, words};

const COUNT: RangeInclusive<usize> = 3..=6;
const MARKS: [char; 3] = ['✅', '❌', '❓'];
const SIGNAL_LABELS: [&str; 1] = ["signal"];
const PLACE_LABELS: [&str; 4] = ["where", "place", "location", "instrument"];

pub fn check(block: &Text, omissions: &mut Omissions) {
    let mut omit = |message: String| omissions.add("hypotheses", message);
    let hypotheses = split(block);
    if !COUNT.contains(&hypotheses.len()) {
        let (least, most) = COUNT.into_inner();
        omit(format!("list {least} to {most} hypotheses; the reply has {}", hypotheses.len()));
    }
    for (number, text) in (1..).zip(hypotheses.iter().take(*COUNT.end())) {
        if !text.contains(MARKS) {
            omit(format!(
                "hypothesis {number} is not marked ✅ Supported, ❌ Ruled out or ❓ Uncertain"
            ));
        }
        if !has_label(text, &SIGNAL_LABELS) {
            omit(format!("hypothesis {number} has no `Signal:`, what you expect to observe"));
        }
        if !has_label(text, &PLACE_LABELS) {
            omit(format!("hypothesis {number} has no `Where:`, the place that you instrument"));
        }
    }
}

/// The text of each hypothesis.
fn split(block: &Text) -> Vec<String> {
    let lines: Vec<Line> = block.0.iter().filter(|line| !line.fenced).copied().collect();
    // Whatever opens the first hypothesis opens the others.
    let Some(first) = lines.iter().position(|line| opener(line).is_some()) else {
        return Vec::new();
    };
    let style = opener(&lines[first]);
    if style == Some(Opener::Row) {
        return rows(&lines[first..]);
    }
    let items = lines[first..].chunk_by(|_, next| opener(next) != style);
    items.map(|item| Text(item.to_vec()).joined()).collect()
}

#[derive(PartialEq)]
enum Opener {
    Heading(usize),
    Row,
    Bullet {
        indent: usize,
    },
    Number {
        indent: usize,
    },
    /// A paragraph such as `**H1** ❓ …`.
    Name,
}

fn opener(line: &Line) -> Option<Opener> {
    let text = line.text.trim_start();
    let indent = line.text.len() - text.len();
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_named = || {
        let words = words(text);
        let number = words.strip_prefix("hypothesis ").or(words.strip_prefix('h'));
        number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
    };
    if let Some(level) = line.level() {
        Some(Opener::Heading(level))
    } else if text.starts_with('|') {
        Some(Opener::Row)
    } else if ["- ", "* ", "+ "].iter().any(|bullet| text.starts_with(bullet)) {
        Some(Opener::Bullet { indent })
    } else if after_digits != text && [". ", ") "].iter().any(|end| after_digits.starts_with(end)) {
        Some(Opener::Number { indent })
    } else {
        is_named().then_some(Opener::Name)
    }
}

/// Each row of a table as `column: cell` lines.
fn rows(table: &[Line]) -> Vec<String> {
    let rows = table.iter().filter(|line| opener(line) == Some(Opener::Row));
    let describe = |row: &Line| {
        let cells = table[0].text.split('|').zip(row.text.split('|'));
        cells.map(|(column, cell)| format!("{column}: {cell}\n")).collect()
    };
    rows.skip(2).map(describe).collect()
}

/// Whether some `label: value` in `text` has one of `names` in its label, and a value.
fn has_label(text: &str, names: &[&str]) -> bool {
    text.split(['\n', ';']).any(|clause| {
        let pieces: Vec<&str> = clause.split(':').collect();
        pieces.windows(2).any(|pair| {
            let label = words(pair[0].rsplit(['.', ',', '—']).next().unwrap_or_default());
            names.iter().any(|name| label.contains(name)) && !words(pair[1]).is_empty()
        })
    })
}
