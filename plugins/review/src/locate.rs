//! Works out which file a reviewer means, however it spelt the path.

use std::collections::BTreeMap;

use gauntlet_sdk::{Change, Request};

use crate::answer::line_span;
use crate::batch::CONTEXT_LINES;

/// The changes under review, by every path that they have or had.
pub struct Changed<'a> {
    request: &'a Request,
    by_path: BTreeMap<String, Vec<&'a Change>>,
}

/// What a reviewer's path turned out to be.
pub enum Place {
    /// Changed files, by their present paths. A bare file name may fit several.
    Changed(Vec<String>),
    /// A file of the project that the change leaves alone.
    Unchanged(String),
    Unknown,
}

impl<'a> Changed<'a> {
    pub fn new(request: &'a Request, changes: impl Iterator<Item = &'a Change> + Clone) -> Self {
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        for change in changes.clone() {
            by_path.entry(change.path()).or_default().push(change);
        }
        for change in changes {
            if let Some(old_path) = change.old_path() {
                by_path.entry(old_path).or_insert(vec![change]);
            }
        }
        Self { request, by_path }
    }

    pub fn find(&self, given: &str) -> Place {
        let path = normalise(given);
        let unprefixed = path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(&path);
        let in_entry_point = format!("{}/{path}", self.request.entry_point());
        let changed = |path: &str| Some(self.by_path.get(path)?.first()?.path());
        let unchanged = |path: &str| self.request.get_file(path).map(|file| file.path());

        if let Some(path) =
            [given, &path, unprefixed, &in_entry_point].into_iter().find_map(changed)
        {
            return Place::Changed(vec![path]);
        }
        if let Some(path) = [&path, unprefixed].into_iter().find_map(unchanged) {
            return Place::Unchanged(path);
        }
        // An absolute path ends with the real one; a shortened path is the end of it.
        let tails = || path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        if let Some(path) = tails().find_map(changed) {
            return Place::Changed(vec![path]);
        }
        let ending = format!("/{}", unprefixed.to_lowercase());
        let fits = |path: &&String| format!("/{}", path.to_lowercase()).ends_with(&ending);
        let paths: Vec<_> = self.by_path.keys().filter(fits).filter_map(|p| changed(p)).collect();
        if !paths.is_empty() {
            return Place::Changed(paths);
        }
        tails().find_map(unchanged).map_or(Place::Unknown, Place::Unchanged)
    }

    /// Whether these lines of a changed file are part of the change.
    pub fn covers(&self, path: &str, lines: Option<(u32, u32)>) -> bool {
        let Some((first, last)) = lines else { return true };
        let overlaps = |start: u32, count: u32| first < start + count && last >= start;
        self.by_path.get(path).into_iter().flatten().any(|change| {
            let hunks = change.hunks(CONTEXT_LINES);
            hunks.is_empty()
                || hunks.iter().any(|hunk| overlaps(hunk.new_start, hunk.new_lines))
                // Removed lines have no number but their old one.
                || change.hunks(0).iter().any(|hunk| {
                    hunk.old_lines > 0 && overlaps(hunk.old_start, hunk.old_lines)
                })
        }) || self.lacks_line(path, first)
    }

    /// A line that the file does not have says nothing about where the problem is.
    fn lacks_line(&self, path: &str, line: u32) -> bool {
        let content = self.request.get_file(path).and_then(|file| file.read().ok());
        content.is_none_or(|text| text.split_inclusive(|&b| b == b'\n').count() < line as usize)
    }
}

/// Parts a place such as `src/a.rs:3-9` or `src/a.rs#L3` into its path and lines.
pub fn split_lines(given: &str) -> Option<(&str, (u32, u32))> {
    let tail = given.trim_end_matches(|c: char| c.is_ascii_digit() || ":#L-".contains(c)).len();
    let (path, place) = given.split_at(tail + given[tail..].find([':', '#'])?);
    Some((path, line_span(place[1..].split(':').next()?)?))
}

/// Drops quotes, git's escapes, and `.` and `..` steps.
fn normalise(given: &str) -> String {
    let bare = given.trim_matches(['`', '\'', '"', ' ', '\t']);
    let path = unescape(bare, given.starts_with('"')).replace('\\', "/");
    let mut steps = Vec::new();
    for step in path.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            step => steps.push(step),
        }
    }
    steps.join("/")
}

/// Undoes git's `\303\251`. Its other escapes count only in quotes, where `\t` is no Windows path.
fn unescape(path: &str, quoted: bool) -> String {
    let (mut bytes, mut rest) = (Vec::new(), path.as_bytes());
    loop {
        let (byte, after) = match rest {
            [] => return String::from_utf8_lossy(&bytes).into(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', b't', after @ ..] if quoted => (b'\t', after),
            [b'\\', b'n', after @ ..] if quoted => (b'\n', after),
            [b'\\', byte, after @ ..] if quoted => (*byte, after),
            [byte, after @ ..] => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
}
