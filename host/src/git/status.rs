//! What git says the working tree holds.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use bstr::{BString, ByteSlice};

use super::command::output;
use super::{Edits, Entry, Id, Mode, Repo};
use crate::error::{Cannot, Error, Result};
use crate::unix;

/// How one path differs from HEAD.
#[derive(Debug, Clone, Copy)]
pub enum Difference {
    /// The working tree holds this, or nothing, as the index already knows.
    Known(Option<Entry>),
    /// A tracked path must be read again. The entry is the index's.
    Edited(Option<Entry>),
    Untracked,
}

pub struct Status {
    pub head: Option<Id>,
    pub differences: BTreeMap<BString, Difference>,
    /// Ignored files and directories, without a final slash.
    pub ignored: HashSet<BString>,
}

fn entry(mode: &[u8], id: &[u8]) -> Option<Entry> {
    Some(Entry { mode: Mode::parse(mode)?, id: id.to_str().ok()?.parse().ok()? })
}

impl Repo {
    /// Compares the working tree with HEAD, at and below `paths`; the empty path is all of it.
    pub fn status(&self, paths: &[BString]) -> Result<Status> {
        let mut git = self.command();
        git.args([
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
        ]);
        git.args([
            "--untracked-files=all",
            "--ignored=matching",
            "--ignore-submodules=dirty",
            "--",
        ]);
        git.args(paths.iter().filter(|path| !path.is_empty()).map(|path| unix::path(path)));

        let mut status =
            Status { head: None, differences: BTreeMap::new(), ignored: HashSet::new() };
        for record in output(&mut git, b"")?.split_str("\0").filter(|record| !record.is_empty()) {
            let fields = |count| record.splitn_str(count, " ").collect::<Vec<_>>();
            let (path, difference) = match (
                record[0],
                &fields(match record[0] {
                    b'1' => 9,
                    b'u' => 11,
                    _ => 2,
                })[..],
            ) {
                (b'#', [_, header]) => {
                    let id = header
                        .strip_prefix(b"branch.oid ")
                        .and_then(|id| id.to_str().ok()?.parse().ok());
                    status.head = status.head.or(id);
                    continue;
                }
                (b'!', [_, path]) => {
                    status.ignored.insert(path.trim_end_with(|c| c == '/').into());
                    continue;
                }
                (b'?', [_, path]) => {
                    (path.strip_suffix(b"/").unwrap_or(path), Difference::Untracked)
                }
                (b'1', [_, [_, b'.'], _, _, mode, _, _, id, path]) => {
                    (*path, Difference::Known(entry(mode, id)))
                }
                (b'1', [_, _, _, _, mode, _, _, id, path])
                | (b'u', [_, _, _, _, mode, _, _, _, id, _, path]) => {
                    // A file behind a link that replaced its directory is gone, though it can be opened.
                    let is_gone =
                        record[0] == b'1' && record[3] == b'D' && !self.is_nested_repository(path);
                    (
                        *path,
                        if is_gone {
                            Difference::Known(None)
                        } else {
                            Difference::Edited(entry(mode, id))
                        },
                    )
                }
                _ => {
                    return Err(Error::git(format!(
                        "cannot read git's status: {:?}",
                        record.as_bstr()
                    )));
                }
            };
            status.differences.insert(path.into(), difference);
        }
        Ok(status)
    }

    fn is_nested_repository(&self, path: &[u8]) -> bool {
        self.worktree.join(unix::path(path)).join(".git").exists()
    }

    /// Has git store these files as `git add` would, filters and line endings included. Each comes
    /// with its entry in the index, by which git judges its mode and its line endings.
    pub fn store_files(&self, files: &Edits, scratch: &Path) -> Result<Edits> {
        crate::files::sweep(scratch);
        let folder = crate::files::partial().tempdir_in(scratch).cannot("write in", scratch)?;
        let run = |args: &[&str], input: &[u8]| {
            let mut git = self.command();
            git.env("GIT_INDEX_FILE", folder.path().join("index"));
            output(
                git.args(["-c", "core.sparseCheckout=false", "-c", "core.ignoreStat=false"])
                    .args(args),
                input,
            )
        };
        let (mut known, mut paths) = (Vec::new(), Vec::new());
        for (path, entry) in files {
            paths.extend([path, &b"\0"[..]].concat());
            if let Some(Entry { mode, id }) = entry {
                known.extend([format!("{} {id}\t", mode.octal()).as_bytes(), path, b"\0"].concat());
            }
        }
        if !known.is_empty() {
            run(&["update-index", "-z", "--index-info"], &known)?;
        }
        run(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], &paths)?;

        let mut stored: Edits = files.keys().map(|path| (path.clone(), None)).collect();
        for record in run(&["ls-files", "--stage", "-z"], b"")?.split_str("\0") {
            if let Some((details, path)) = record.split_once_str("\t")
                && let [mode, id, _] = details.split_str(" ").collect::<Vec<_>>()[..]
            {
                stored.insert(path.into(), entry(mode, id));
            }
        }
        Ok(stored)
    }
}
