//! Finds the keys that a mapping repeats.

use std::borrow::Cow;

use crate::Problem;

/// The keys of the mappings that are open, as a parser walks a file.
#[derive(Default)]
pub struct Keys<'a> {
    /// Each with its offset, outermost mapping first.
    keys: Vec<(Cow<'a, str>, usize)>,
    /// Where in `keys` each mapping starts.
    starts: Vec<usize>,
    pub duplicates: Vec<Problem>,
}

impl<'a> Keys<'a> {
    pub fn open(&mut self) {
        self.starts.push(self.keys.len());
    }

    pub fn add(&mut self, key: Cow<'a, str>, offset: usize) {
        self.keys.push((key, offset));
    }

    pub fn close(&mut self) {
        let start = self.starts.pop().unwrap_or_default();
        let keys = &mut self.keys[start..];
        // Lengths mostly differ, and are quicker to compare.
        keys.sort_unstable_by(|a, b| a.0.len().cmp(&b.0.len()).then_with(|| a.cmp(b)));
        let repeats = keys.windows(2).filter(|pair| pair[0].0 == pair[1].0);
        self.duplicates.extend(repeats.map(|pair| Problem::duplicate(pair[1].1, &pair[1].0)));
        self.keys.truncate(start);
    }
}
