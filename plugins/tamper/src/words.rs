//! Ways to compare pieces of code without keeping them.

use std::hash::{DefaultHasher, Hasher};

/// Stands for some text, whatever its spacing.
pub type Digest = u64;

pub fn digest(text: &[u8]) -> Digest {
    let mut hasher = DefaultHasher::new();
    text.split(u8::is_ascii_whitespace).for_each(|word| hasher.write(word));
    hasher.finish()
}

/// The distinct names and numbers in some text.
#[derive(Default)]
pub struct Words(Vec<Digest>);

impl Words {
    pub fn of(text: &[u8]) -> Self {
        let words =
            text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && *byte != b'_');
        let mut words: Vec<_> = words.filter(|word| !word.is_empty()).map(digest).collect();
        words.sort_unstable();
        words.dedup();
        Self(words)
    }

    pub fn contains(&self, word: Digest) -> bool {
        self.0.binary_search(&word).is_ok()
    }

    /// How many percent of their words the two have in common.
    pub fn likeness(&self, other: &Self) -> usize {
        let shared = self.0.iter().filter(|&&word| other.contains(word)).count();
        200 * shared / (self.0.len() + other.0.len()).max(1)
    }
}
