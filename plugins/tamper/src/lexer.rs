//! Separates code from comments and strings, so that a commented-out test is gone and a quoted
//! `noqa` is nothing.

use memchr::memmem;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Syntax {
    Rust,
    Python,
    JavaScript,
    Go,
    Java,
}

/// Two copies of a file. Each has the file's offsets and lines, with all else turned to spaces.
pub struct Layers {
    /// Code, with the outer quotes of its strings.
    pub code: Vec<u8>,
    pub comments: Vec<u8>,
}

impl Layers {
    pub fn new(content: &[u8], syntax: Syntax) -> Self {
        let blank = |&byte: &u8| if byte == b'\n' { byte } else { b' ' };
        let (mut code, mut comments) =
            (content.to_vec(), content.iter().map(blank).collect::<Vec<_>>());
        let mut offset = 0;
        while offset < content.len() {
            let rest = &content[offset..];
            if let Some(length) = comment_length(rest, syntax) {
                let span = offset..offset + length;
                code[span.clone()].swap_with_slice(&mut comments[span]);
                offset += length;
            } else if let Some(length) = literal_length(&code[..offset], rest, syntax) {
                let inside = offset + 1..offset + length - 1;
                code[inside.clone()].copy_from_slice(&comments[inside]);
                offset += length;
            } else {
                offset += 1;
            }
        }
        Self { code, comments }
    }
}

fn comment_length(rest: &[u8], syntax: Syntax) -> Option<usize> {
    let length = match (rest, syntax == Syntax::Python) {
        ([b'#', ..], true) | ([b'/', b'/', ..], false) => memchr::memchr(b'\n', rest),
        ([b'/', b'*', inside @ ..], false) => memmem::find(inside, b"*/").map(|end| end + 4),
        _ => return None,
    };
    Some(length.unwrap_or(rest.len()))
}

/// The length of the string, character or regular expression that starts `rest`. A quote that is
/// never closed, such as a lifetime or an apostrophe in JSX, starts nothing.
fn literal_length(before: &[u8], rest: &[u8], syntax: Syntax) -> Option<usize> {
    use Syntax::*;
    let raw = |closer: &[u8]| Some(1 + memmem::find(&rest[1..], closer)? + closer.len());
    match (rest, syntax) {
        ([b'"', b'"', b'"', ..], Python | Java) | ([b'\'', b'\'', b'\'', ..], Python) => {
            closed(rest, 3, Reach::File)
        }
        ([b'"', ..], Rust) => {
            let hashes = before.iter().rev().take_while(|&&byte| byte == b'#').count();
            if before[..before.len() - hashes].ends_with(b"r") {
                raw(&[b"\"", &before[before.len() - hashes..]].concat())
            } else {
                closed(rest, 1, Reach::File)
            }
        }
        ([b'\'', b'\\' | 0x80.., ..] | [b'\'', _, b'\'', ..], Rust) => closed(rest, 1, Reach::Line),
        (_, Rust) => None,
        ([b'"' | b'\'', ..], _) => closed(rest, 1, Reach::Line),
        ([b'`', ..], Go) => raw(b"`"),
        ([b'`', ..], JavaScript) => closed(rest, 1, Reach::File),
        ([b'/', ..], JavaScript) if expects_operand(before) => closed(rest, 1, Reach::Line),
        _ => None,
    }
}

/// Whether a slash here starts a regular expression, and does not divide.
fn expects_operand(before: &[u8]) -> bool {
    let before = before.trim_ascii_end();
    before.ends_with(b"return")
        || before.ends_with(b"=>")
        || before.last().is_none_or(|byte| b"(,=:[!&|?;".contains(byte))
}

#[derive(PartialEq)]
enum Reach {
    Line,
    File,
}

/// The length of a literal that ends with the `quotes` bytes that it starts with.
fn closed(rest: &[u8], quotes: usize, reach: Reach) -> Option<usize> {
    let mut offset = quotes;
    loop {
        match rest.get(offset..)? {
            [b'\\', ..] => offset += 2,
            [b'\n', ..] if reach == Reach::Line => return None,
            tail if tail.first() == rest.first() && tail.starts_with(&rest[..quotes]) => {
                return Some(offset + quotes);
            }
            _ => offset += 1,
        }
    }
}
