//! Finding tokens and private keys in a text, and blanking them out.

use std::ops::Range;

use crate::tokens::{Token, token_at};
use crate::{keys, prefilter};

/// Shorter words in a key's armour are labels and code, not key material.
const SHORTEST_KEY_WORD: usize = 12;
const BLANK: &str = "[secret]";

/// Each secret's place, with its token unless it is a private key.
pub fn find(content: &[u8]) -> impl Iterator<Item = (Range<usize>, Option<Token>)> {
    prefilter::candidates(content).into_iter().filter_map(|start| match token_at(content, start) {
        Some(token) => Some((start..token.end, Some(token))),
        None => keys::key_at(content, start).map(|end| (start..end, None)),
    })
}

/// A diff without its secrets. Every line stays, and so does the sign that starts it.
pub fn mask(diff: &str) -> String {
    let (mut masked, mut copied) = (String::with_capacity(diff.len()), 0);
    for (place, token) in find(diff.as_bytes()) {
        if place.start < copied {
            continue;
        }
        masked += &diff[copied..place.start];
        copied = place.end;
        match token {
            Some(token) => masked.extend([token.prefix, BLANK]),
            None => diff[place].split_inclusive('\n').for_each(|it| mask_key_line(it, &mut masked)),
        }
    }
    masked + &diff[copied..]
}

fn mask_key_line(line: &str, masked: &mut String) {
    let (sign, rest) = line.split_at(usize::from(line.starts_with('+')));
    masked.push_str(sign);
    let is_base_64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    for piece in rest.split_inclusive(|c| !is_base_64(c)) {
        let after = piece.trim_start_matches(is_base_64);
        let is_material = piece.len() - after.len() >= SHORTEST_KEY_WORD;
        masked.extend(if is_material { [BLANK, after] } else { [piece, ""] });
    }
}
