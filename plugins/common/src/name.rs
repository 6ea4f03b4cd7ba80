//! What a path says about a file.

/// The last part of a path, in lower case.
pub struct Name(String);

impl Name {
    /// The name of the file at `path`.
    pub fn of(path: &str) -> Self {
        Self(path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase())
    }

    /// The whole name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// What follows the last dot; empty if there is none.
    pub fn extension(&self) -> &str {
        self.0.rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    /// Whether it fits one of these patterns, which are separated by spaces. Each may hold one `*`.
    pub fn is_any(&self, patterns: &str) -> bool {
        patterns.split_ascii_whitespace().any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => self.0.strip_prefix(start).is_some_and(|it| it.ends_with(end)),
            None => self.0 == pattern,
        })
    }
}
