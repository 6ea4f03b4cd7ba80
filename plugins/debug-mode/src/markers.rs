//! Finds instrumentation in a file by its markers.

use std::ops::Range;

use gauntlet_sdk::{Change, File, Request, Result};
use memchr::memmem;

use crate::header::is_id_char;
use crate::{SCRATCH, digest};

const MARKER: &str = "DEBUG-MODE: ";
const TAG: &str = "[DBG:";
/// In these files a block is more likely an example than instrumentation.
const DOCUMENTS: [&str; 5] = [".md", ".mdx", ".markdown", ".rst", ".adoc"];

/// The lines from a BEGIN marker to its END.
pub struct Block {
    pub run_id: String,
    pub lines: Range<u32>,
    bytes: Range<usize>,
    /// Whether it logs its run's tag.
    pub tagged: bool,
    pub digest: u64,
}

/// A marker or a tag that belongs to no block.
pub struct Stray {
    pub line: u32,
    pub message: String,
}

/// The instrumentation in one file.
#[derive(Default)]
pub struct Marked {
    content: Vec<u8>,
    pub blocks: Vec<Block>,
    pub strays: Vec<Stray>,
}

enum Sign<'a> {
    Begin(&'a str),
    End(&'a str),
    /// A marker that shares its line with code, which removing the line would take along.
    Crowded,
    Tag(&'a str),
}

/// The id that `text` starts with. A placeholder such as `<run_id>` is none.
fn leading_id(text: &str) -> Option<&str> {
    let id = text.split(|c| !is_id_char(c)).next()?;
    // The end of an HTML comment may follow with no space.
    let id = if text[id.len()..].starts_with('>') { id.trim_end_matches('-') } else { id };
    id.contains(|c: char| c.is_ascii_alphanumeric()).then_some(id)
}

fn sign(line: &str) -> Option<Sign<'_>> {
    let Some((before, after)) = line.split_once(MARKER) else {
        let (_, after) = line.split_once(TAG)?;
        return leading_id(after).filter(|id| after[id.len()..].starts_with(']')).map(Sign::Tag);
    };
    let (word, rest) = after.split_once(' ')?;
    let id = leading_id(rest)?;
    let is_comment = !before.trim_start().trim_start_matches("REM").contains(char::is_alphanumeric);
    match word {
        _ if before.ends_with(['`', '"', '\'']) => None,
        "BEGIN" | "END" if !is_comment => Some(Sign::Crowded),
        "BEGIN" => Some(Sign::Begin(id)),
        "END" => Some(Sign::End(id)),
        _ => None,
    }
}

/// The lines that say something, so that spacing around a block is not an edit.
fn filled_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty())
}

impl Marked {
    /// None unless the file is text.
    pub fn read(file: &File) -> Result<Option<Self>> {
        const MAX_READ_BYTES: u64 = 64 << 20;
        if file.size() > MAX_READ_BYTES {
            return Ok(None);
        }
        Ok(file.read_text()?.map(Self::scan))
    }

    pub fn scan(content: Vec<u8>) -> Self {
        let mut marked = Self::default();
        if [MARKER, TAG].iter().any(|sign| memmem::find(&content, sign.as_bytes()).is_some()) {
            marked.pair_markers(&content);
        }
        Self { content, ..marked }
    }

    fn pair_markers(&mut self, content: &[u8]) {
        let mut open: Vec<(String, u32, usize)> = Vec::new();
        let mut end = 0;
        for (number, line) in (1..).zip(content.split_inclusive(|&byte| byte == b'\n')) {
            let start = end + if line.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
            end += line.len();
            let message = match sign(&String::from_utf8_lossy(line)) {
                None => continue,
                Some(Sign::Begin(id)) => {
                    open.push((id.into(), number, start));
                    continue;
                }
                Some(Sign::End(id)) => match open.pop_if(|(begun, ..)| begun == id) {
                    Some((run_id, first, start)) => {
                        self.close(run_id, first..number + 1, start..end, content);
                        continue;
                    }
                    None => format!("the END marker of run {id} has no BEGIN"),
                },
                Some(Sign::Crowded) => "a marker must be a comment on a line of its own".into(),
                Some(Sign::Tag(id)) => {
                    format!("a log line of run {id} is outside any marked block")
                }
            };
            self.strays.push(Stray { line: number, message });
        }
        self.strays.extend(open.into_iter().map(|(id, line, _)| Stray {
            line,
            message: format!("the BEGIN marker of run {id} has no END"),
        }));
    }

    /// Adds a block, which swallows whatever was found inside it.
    fn close(&mut self, run_id: String, lines: Range<u32>, bytes: Range<usize>, content: &[u8]) {
        self.blocks.truncate(self.blocks.partition_point(|block| block.lines.start < lines.start));
        self.strays.truncate(self.strays.partition_point(|stray| stray.line < lines.start));
        let text = &content[bytes.clone()];
        let tagged = memmem::find(text, format!("{TAG}{run_id}]").as_bytes()).is_some();
        let digest = digest(filled_lines(text).map(<[u8]>::trim_ascii_start));
        self.blocks.push(Block { run_id, lines, bytes, tagged, digest });
    }

    /// A digest of all but the blocks; none if the file is nothing else.
    pub fn digest_of_code(&self) -> Option<u64> {
        let starts = [0].into_iter().chain(self.blocks.iter().map(|block| block.bytes.end));
        let ends = self.blocks.iter().map(|block| block.bytes.start).chain([self.content.len()]);
        let code =
            starts.zip(ends).flat_map(|(start, end)| filled_lines(&self.content[start..end]));
        let mut code = code.peekable();
        (self.blocks.is_empty() || code.peek().is_some()).then(|| digest(code))
    }

    /// The instrumentation that `change` brings in.
    pub fn added_by(change: &Change) -> Result<Self> {
        let file = change.after().filter(|file| !file.path().starts_with(SCRATCH));
        let marked = file.map(|file| Self::read(&file)).transpose()?;
        let mut marked = marked.flatten().unwrap_or_default();
        if !marked.blocks.is_empty() || !marked.strays.is_empty() {
            let added = change.added_ranges();
            let is_added = |lines: &Range<u32>| {
                added.iter().any(|range| range.start < lines.end && lines.start < range.end)
            };
            marked.blocks.retain(|block| is_added(&block.lines));
            marked.strays.retain(|stray| is_added(&(stray.line..stray.line + 1)));
        }
        Ok(marked)
    }

    /// Reports it all as left over, and returns how many findings that makes.
    pub fn report_as_leftover(&self, change: &Change) -> usize {
        let path = change.path().to_ascii_lowercase();
        let is_document = DOCUMENTS.iter().any(|ending| path.ends_with(ending));
        for block in &self.blocks {
            let message = format!("instrumentation of debug run {} is still here", block.run_id);
            let finding = change.report(Some(block.lines.start), "leftover", &message);
            finding.set_end_line(block.lines.end - 1);
            if is_document {
                finding.set_advice("Remove the block, or skip this if it is an example.");
                finding.allow_skip();
            } else {
                finding.set_advice("Remove the block, markers included.");
                finding.suggest(block.bytes.start as u64, block.bytes.end as u64, &[]);
            }
        }
        for stray in &self.strays {
            let finding = change.report(Some(stray.line), "leftover", &stray.message);
            finding.set_advice("Remove it by hand, with the debug code that it belongs to.");
            finding.allow_skip();
        }
        self.blocks.len() + self.strays.len()
    }
}

/// Outside a task, all instrumentation is left over.
pub fn report_leftovers(request: &Request) -> Result {
    for change in request.changes() {
        Marked::added_by(&change)?.report_as_leftover(&change);
    }
    Ok(())
}
