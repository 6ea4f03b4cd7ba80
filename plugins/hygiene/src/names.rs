//! Paths that cannot be checked out on Windows or macOS.

use std::collections::BTreeMap;

use gauntlet_sdk::Request;

use crate::{Rule, Subject};

/// For each directory seen so far, the names that differ from another only in case, with that other.
#[derive(Default)]
pub struct Clashes(BTreeMap<String, BTreeMap<String, String>>);

impl Clashes {
    fn find(&mut self, request: &Request, directory: &str, name: &str) -> Option<String> {
        if let Some(clashes) = self.0.get(directory) {
            return clashes.get(name).cloned();
        }
        let clashes = clashes_among(&request.list_directory(directory));
        self.0.entry(directory.into()).or_insert(clashes).get(name).cloned()
    }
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
    if let Some(reason) = path.split('/').find_map(windows_objection) {
        subject.report(Rule::WindowsName, &format!("cannot be checked out on Windows: {reason}"));
    }
    if !subject.checks(Rule::CaseConflict) {
        return;
    }
    let mut start = 0;
    for name in path.split('/') {
        let parent = &path[..start];
        if let Some(other) = clashes.find(subject.request, parent.trim_end_matches('/'), name) {
            let message = format!("`{parent}{name}` differs from `{parent}{other}` only in case");
            subject.report(Rule::CaseConflict, &message);
            return;
        }
        start += name.len() + 1;
    }
}

fn windows_objection(name: &str) -> Option<String> {
    let illegal =
        |byte: &u8| matches!(byte, ..b' ' | b'<' | b'>' | b':' | b'"' | b'\\' | b'|' | b'?' | b'*');
    if let Some(byte) = name.bytes().find(illegal) {
        return Some(format!("a name cannot hold {:?}", char::from(byte)));
    }
    if matches!(name.as_bytes(), [.., b'.' | b' ']) {
        return Some("a name cannot end in a dot or a space".into());
    }
    let stem = name.as_bytes().split(|&byte| byte == b'.').next()?.trim_ascii_end();
    let (letters, devices): (_, &[&str]) = match stem {
        [_, _, _] => (stem, &["con", "prn", "aux", "nul"]),
        [_, _, _, b'1'..=b'9'] => (&stem[..3], &["com", "lpt"]),
        _ => return None,
    };
    let reserved = devices.iter().any(|device| letters.eq_ignore_ascii_case(device.as_bytes()));
    reserved.then(|| format!("`{}` is the name of a device", &name[..stem.len()]))
}
