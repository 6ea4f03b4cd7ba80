//! The committed components are built from the committed sources.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

/// As `sources` in `plugins/build` lists them.
const SHARED_SOURCES: [&str; 6] =
    ["../wit", "sdk/src", "sdk/Cargo.toml", "common", "Cargo.toml", "Cargo.lock"];

fn files_in(plugins: &Path, path: String, found: &mut Vec<String>) {
    let Ok(entries) = fs::read_dir(plugins.join(&path)) else { return found.push(path) };
    for name in entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        if !name.starts_with('.') {
            files_in(plugins, format!("{path}/{name}"), found);
        }
    }
}

#[test]
fn no_component_is_stale() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let listed =
        ["host/gates", "tests/fixtures"].map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let paths = listed.into_iter().flatten().map(|entry| entry.unwrap().path());
    let digests: Vec<PathBuf> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "sources")).collect();
    assert!(digests.len() > 1);

    let is_stale = |digest: &&PathBuf| {
        let (plugins, mut files) = (root.join("plugins"), Vec::new());
        for path in SHARED_SOURCES.into_iter().chain(digest.file_stem().unwrap().to_str()) {
            files_in(&plugins, path.into(), &mut files);
        }
        files.sort();
        let sources: Vec<u8> =
            files.iter().flat_map(|file| fs::read(plugins.join(file)).unwrap()).collect();
        hex::encode(Sha256::digest(sources)) != fs::read_to_string(digest).unwrap().trim()
    };
    let stale: Vec<_> = digests.iter().filter(is_stale).collect();
    assert!(stale.is_empty(), "run plugins/build; these are stale: {stale:?}");
}
