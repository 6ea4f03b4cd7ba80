//! Private keys in PEM, OpenSSH, PGP, SSH2 and PuTTY form.

use crate::tokens::is_stand_in;
use memchr::memmem;

const ARMOUR: &str = "BEGIN ";
const PUTTY: &str = "Private-Lines: ";

/// The words at which [`key_at`] can find a key.
pub const PREFIXES: &[&str] = &[ARMOUR, PUTTY];

/// How far a key's label may reach.
const LABEL_BYTES: usize = 32;
/// How far past its header a key's body may start.
const PREAMBLE_BYTES: usize = 600;
/// How many words may come first: the label, fields such as `Proc-Type`, code that joins lines.
const PREAMBLE_WORDS: usize = 16;
/// The shortest run of base 64 that counts as a body.
const BODY_BYTES: usize = 40;
/// How far past its header a key may end.
const KEY_BYTES: usize = 16 << 10;

/// Where the key whose header is at `offset` ends. A header with no body is no key: parsers and
/// manuals are full of those.
pub fn key_at(content: &[u8], offset: usize) -> Option<usize> {
    let (before, rest) = content.split_at(offset);
    let within = |limit: usize| &rest[..rest.len().min(limit)];
    let footer = if rest.starts_with(PUTTY.as_bytes()) {
        "Private-MAC"
    } else if rest.starts_with(ARMOUR.as_bytes()) && before.trim_ascii_end().ends_with(b"----") {
        memmem::find(within(ARMOUR.len() + LABEL_BYTES), b"PRIVATE KEY")?;
        "END "
    } else {
        return None;
    };
    let length = memmem::find(within(KEY_BYTES), footer.as_bytes());
    let preamble = within(length.unwrap_or(KEY_BYTES).min(PREAMBLE_BYTES));
    let words = preamble.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte));
    let mut words = words.filter(|word| word.len() > 3).take(PREAMBLE_WORDS);
    let body = words.find(|word| is_body(word))?;
    let body_end = body.as_ptr_range().end.addr() - content.as_ptr().addr();
    Some(length.map_or(body_end, |length| offset + length))
}

fn is_body(word: &[u8]) -> bool {
    let classes = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
    word.len() >= BODY_BYTES
        && classes.iter().all(|class| word.iter().any(class))
        && !is_stand_in(word)
}
