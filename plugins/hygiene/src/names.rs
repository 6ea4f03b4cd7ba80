//! Paths that cannot be checked out on Windows or macOS.

use std::collections::BTreeMap;

use gauntlet_sdk::Request;

use crate::{Rule, Subject};

/// The directories that lead to the last path. Changes come in order, so each is listed once.
#[derive(Default)]
pub struct Clashes {
    path: String,
    /// From the root down, the names that differ from another only in case, with that other.
    levels: Vec<BTreeMap<String, String>>,
}

impl Clashes {
    /// Describes the first part of `path` that clashes with a neighbour.
    fn find(&mut self, request: &Request, path: &str) -> Option<String> {
        let shared = path.bytes().zip(self.path.bytes()).take_while(|(new, old)| new == old);
        self.levels.truncate(1 + shared.filter(|&(byte, _)| byte == b'/').count());
        path.clone_into(&mut self.path);
        let mut start = 0;
        for (depth, length) in parts(path).map(<[u8]>::len).enumerate() {
            let (parent, name) = path[..start + length].split_at(start);
            if depth == self.levels.len() {
                let names = request.list_directory(parent.trim_end_matches('/'));
                self.levels.push(clashes_among(&names));
            }
            if let Some(other) = self.levels[depth].get(name) {
                return Some(format!(
                    "`{parent}{name}` differs from `{parent}{other}` only in case"
                ));
            }
            start += length + 1;
        }
        None
    }
}

fn parts(path: &str) -> impl Iterator<Item = &[u8]> {
    path.as_bytes().split(|&byte| byte == b'/')
}

fn clashes_among(names: &[String]) -> BTreeMap<String, String> {
    let mut clashes = BTreeMap::new();
    // Of two names that clash, at least one is not in lower case, and most names are.
    let mut folded = BTreeMap::new();
    let is_plain = |name: &&String| name.bytes().all(|b| b.is_ascii() && !b.is_ascii_uppercase());
    let (plain, cased): (Vec<_>, Vec<_>) = names.iter().partition(is_plain);
    let mut clash = |one: &String, other: &String| {
        clashes.extend([(one.clone(), other.clone()), (other.clone(), one.clone())]);
    };
    for name in cased {
        if let Some(other) = folded.insert(name.to_lowercase(), name) {
            clash(name, other);
        }
    }
    for name in plain {
        if let Some(other) = folded.get(name) {
            clash(name, other);
        }
    }
    clashes
}

pub fn check(subject: &Subject, clashes: &mut Clashes) {
    let path = &subject.path;
    if let Some(reason) = parts(path).find_map(windows_objection) {
        subject.report(Rule::WindowsName, &format!("cannot be checked out on Windows: {reason}"));
    }
    if subject.checks(Rule::CaseConflict)
        && let Some(message) = clashes.find(subject.request, path)
    {
        subject.report(Rule::CaseConflict, &message);
    }
}

fn windows_objection(name: &[u8]) -> Option<String> {
    let illegal = |byte: &&u8| {
        matches!(byte, ..b' ' | b'<' | b'>' | b':' | b'"' | b'\\' | b'|' | b'?' | b'*')
    };
    if let Some(&byte) = name.iter().find(illegal) {
        return Some(format!("a name cannot hold {:?}", char::from(byte)));
    }
    if matches!(name, [.., b'.' | b' ']) {
        return Some("a name cannot end in a dot or a space".into());
    }
    let stem = name.split(|&byte| byte == b'.').next()?.trim_ascii_end();
    let (letters, devices): (_, &[&str]) = match stem {
        [_, _, _] => (stem, &["con", "prn", "aux", "nul"]),
        [_, _, _, b'1'..=b'9'] => (&stem[..3], &["com", "lpt"]),
        _ => return None,
    };
    let reserved = devices.iter().any(|device| letters.eq_ignore_ascii_case(device.as_bytes()));
    reserved.then(|| format!("`{}` is the name of a device", stem.escape_ascii()))
}
