//! The stat data of a working tree's files and directories, by which the next snapshot learns what moved.

use std::collections::{BTreeMap, HashSet};
use std::time::SystemTime;

use bstr::{BStr, BString, ByteSlice};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::{self, Entry, Id, Mode, Repo};
use crate::unix::stat::{Dir, Stamp, Stat, Type};

/// Below this many names, starting threads costs more than it saves.
const PARALLEL_FROM: usize = 600;
/// Directories differ much in size, so a thread takes only a few at a time.
const DIRECTORIES_AT_ONCE: usize = 32;

#[derive(Default, Serialize, Deserialize)]
pub struct Watch {
    /// Every directory that git would look in, by its path in the working tree.
    directories: BTreeMap<BString, Directory>,
    /// What [`Repo::nested_head`] said of each submodule and nested repository.
    nested: BTreeMap<BString, Option<Option<Id>>>,
}

/// The names in a directory, sorted and packed into one string so that loading allocates little.
/// Those of directories end in a slash.
#[derive(Serialize, Deserialize)]
struct Directory {
    stamp: Stamp,
    names: BString,
    /// Where each name ends, with its file's stamp. What cannot change the snapshot by
    /// being edited, such as an ignored file, has none.
    entries: Vec<(u32, Option<Stamp>)>,
}

type Names = BTreeMap<BString, Option<Stamp>>;

impl Directory {
    fn new(stamp: Stamp, names: Names) -> Self {
        let mut directory = Self { stamp, names: BString::default(), entries: Vec::new() };
        for (name, stamp) in names {
            directory.names.extend_from_slice(&name);
            directory.entries.push((directory.names.len() as u32, stamp));
        }
        directory
    }

    fn name(&self, index: usize) -> &BStr {
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].0);
        self.names[start as usize..self.entries[index].0 as usize].as_bstr()
    }

    fn iter(&self) -> impl Iterator<Item = (&BStr, Option<Stamp>)> {
        self.entries.iter().enumerate().map(|(index, entry)| (self.name(index), entry.1))
    }

    fn position(&self, name: &[u8]) -> Option<usize> {
        let order = |entry: &(u32, _)| {
            self.name(self.entries.element_offset(entry).unwrap_or(0)).cmp(name.as_bstr())
        };
        self.entries.binary_search_by(order).ok()
    }
}

/// What differs from the recorded stat data.
#[derive(Default)]
pub struct Movement {
    /// Files of the snapshot, or rule files, that were touched or removed.
    pub touched: Vec<BString>,
    /// Names that came or went, and nested repositories that moved.
    pub renamed: Vec<BString>,
    /// Directories that were touched, with their stamps from before they were listed.
    relisted: Vec<(BString, Stamp)>,
}

impl Movement {
    pub fn is_none(&self) -> bool {
        self.touched.is_empty() && self.renamed.is_empty() && self.relisted.is_empty()
    }

    fn and(mut self, other: Self) -> Self {
        self.touched.extend(other.touched);
        self.renamed.extend(other.renamed);
        self.relisted.extend(other.relisted);
        self
    }
}

fn without_slash(name: &[u8]) -> &[u8] {
    name.strip_suffix(b"/").unwrap_or(name)
}

impl Watch {
    pub fn stamp(&self, path: &[u8]) -> Option<Stamp> {
        let (directory, name) = git::split(path);
        let directory = self.directories.get(directory.as_bstr())?;
        directory.entries[directory.position(name)?].1
    }

    pub fn set_stamp(&mut self, path: &[u8], stamp: Stamp) {
        let (directory, name) = git::split(path);
        if let Some(directory) = self.directories.get_mut(directory.as_bstr())
            && let Some(index) = directory.position(name)
        {
            directory.entries[index].1 = Some(stamp);
        }
    }

    /// Compares every name with its stamp, and does `meanwhile` on the same threads.
    pub fn movement<T: Send>(
        &self,
        repo: &Repo,
        root: &Dir,
        moment: SystemTime,
        meanwhile: impl FnOnce() -> T + Send,
    ) -> (Movement, T) {
        let directories: Vec<_> = self.directories.iter().collect();
        let check =
            |&(path, directory): &(&BString, &Directory)| check(root, path, directory, moment);
        let size: usize = directories.iter().map(|(_, directory)| directory.entries.len()).sum();
        let (mut movement, done) = if size < PARALLEL_FROM {
            (directories.iter().map(check).fold(Movement::default(), Movement::and), meanwhile())
        } else {
            let checks = directories.par_iter().with_max_len(DIRECTORIES_AT_ONCE).map(check);
            let (done, movement) =
                rayon::join(meanwhile, || checks.reduce(Movement::default, Movement::and));
            (movement, done)
        };
        let moved = self.nested.iter().filter(|(path, head)| repo.nested_head(path) != **head);
        movement.renamed.extend(moved.map(|(path, _)| path.clone()));
        (movement, done)
    }

    /// Takes the stamps of the directories that were listed again.
    pub fn accept(&mut self, movement: &Movement) {
        for (path, stamp) in &movement.relisted {
            self.directories.entry(path.clone()).and_modify(|directory| directory.stamp = *stamp);
        }
    }

    /// Records anew what lies at and below `paths`, and returns the attributes files there.
    pub fn observe(&mut self, walk: &Walk, paths: &[BString]) -> Result<Vec<BString>> {
        let mut seen = Seen::default();
        let mut by_parent: BTreeMap<&[u8], Vec<&[u8]>> = BTreeMap::new();
        for path in paths {
            let (parent, name) = git::split(path);
            by_parent.entry(parent).or_default().push(name);
        }
        let is_kept = |known: &BString| !paths.iter().any(|path| git::below(path, known).is_some());
        self.directories.retain(|known, _| is_kept(known));
        self.nested.retain(|known, _| is_kept(known));

        for (parent, names) in by_parent {
            let Some(directory) = self.directories.get_mut(parent.as_bstr()) else { continue };
            let kept = directory.iter().filter(|(name, _)| !names.contains(&without_slash(name)));
            let mut listed =
                Listed::new(parent, kept.map(|(name, it)| (name.into(), it)).collect());
            listed.is_settled =
                Stamp::settled(walk.root.stat(parent), walk.moment) != Stamp::UNKNOWN;
            for name in names {
                let path = git::join(parent, name);
                let entry = walk.repo.find(walk.tree, &path)?;
                walk.sort(&mut listed, &mut seen, name, walk.root.stat(&path), entry);
            }
            let stamp = if listed.is_explained { directory.stamp } else { Stamp::UNKNOWN };
            *directory = Directory::new(stamp, listed.names);
            seen = seen.and(walk.descend(listed.below)?);
        }
        Ok(self.take(seen))
    }

    /// Records the whole project, and returns its attributes files.
    pub fn observe_all(&mut self, walk: &Walk) -> Result<Vec<BString>> {
        let project = walk.repo.find(walk.tree, &walk.repo.prefix)?.and_then(Entry::tree);
        Ok(self.take(walk.directory(walk.repo.prefix.clone(), project)?))
    }

    fn take(&mut self, seen: Seen) -> Vec<BString> {
        self.directories.extend(seen.directories);
        self.nested.extend(seen.nested);
        seen.attributes
    }
}

fn check(root: &Dir, path: &BString, directory: &Directory, moment: SystemTime) -> Movement {
    let mut movement = Movement::default();
    let stat = root.stat(path);
    if stat.is_none_or(|stat| stat.kind != Type::Directory) {
        movement.renamed.push(path.clone());
        return movement;
    }
    if Stamp::of(stat) != directory.stamp {
        let Ok(present) = root.names(path) else {
            movement.renamed.push(path.clone());
            return movement;
        };
        let came = present.iter().filter(|name| directory.position(name).is_none());
        let unwatched = directory.iter().filter(|(_, stamp)| stamp.is_none()).map(|(name, _)| name);
        let went =
            unwatched.filter(|name| present.binary_search_by(|it| it.as_bstr().cmp(name)).is_err());
        let names = came.map(|name| name.as_bstr()).chain(went);
        movement.renamed.extend(names.map(|name| git::join(path, without_slash(name))));
        movement.relisted.push((path.clone(), Stamp::settled(stat, moment)));
    }
    // Most directories are small, and opening one costs more than walking its path a few times.
    let mut file = path.clone();
    file.extend((!path.is_empty()).then_some(b'/'));
    let name_at = file.len();
    for (name, stamp) in directory.iter() {
        file.truncate(name_at);
        file.extend_from_slice(name);
        if stamp.is_some_and(|stamp| stamp != Stamp::of(root.stat(&file))) {
            movement.touched.push(file.clone());
        }
    }
    movement
}

/// Sets the file system beside a tree that git made of it after `moment`.
pub struct Walk<'a> {
    pub repo: &'a Repo,
    pub root: &'a Dir,
    pub tree: Id,
    pub ignored: &'a HashSet<BString>,
    pub log_dir: &'a [u8],
    pub moment: SystemTime,
}

#[derive(Default)]
struct Seen {
    directories: Vec<(BString, Directory)>,
    nested: Vec<(BString, Option<Option<Id>>)>,
    attributes: Vec<BString>,
}

impl Seen {
    fn and(mut self, other: Self) -> Self {
        self.directories.extend(other.directories);
        self.nested.extend(other.nested);
        self.attributes.extend(other.attributes);
        self
    }
}

/// A directory whose names are being sorted.
struct Listed<'a> {
    path: &'a [u8],
    names: Names,
    /// The directories to enter, with their trees.
    below: Vec<(BString, Option<Id>)>,
    /// Whether no name has come or gone since before git looked.
    is_settled: bool,
    /// Whether git has accounted for every name. One that came after it looked is asked about next time.
    is_explained: bool,
}

impl<'a> Listed<'a> {
    fn new(path: &'a [u8], names: Names) -> Self {
        Self { path, names, below: Vec::new(), is_settled: false, is_explained: true }
    }
}

impl Walk<'_> {
    fn directory(&self, path: BString, tree: Option<Id>) -> Result<Seen> {
        let mut seen = Seen::default();
        let stat = self.root.stat(&path);
        let present = self.root.names(&path).ok();
        let mut stamp = Stamp::settled(stat.filter(|_| present.is_some()), self.moment);
        let mut entries: BTreeMap<BString, Option<Entry>> =
            present.iter().flatten().map(|name| (without_slash(name).into(), None)).collect();
        if let Some(tree) = tree {
            entries.extend(self.repo.entries(tree)?.into_iter().map(|(name, it)| (name, Some(it))));
        }

        let mut listed = Listed::new(&path, Names::new());
        listed.is_settled = ![Stamp::UNKNOWN, Stamp::ABSENT].contains(&stamp);
        for (name, entry) in entries {
            let stat = present.as_ref().and_then(|_| self.root.stat(&git::join(&path, &name)));
            self.sort(&mut listed, &mut seen, &name, stat, entry);
        }
        if !listed.is_explained {
            stamp = Stamp::UNKNOWN;
        }
        let Listed { names, below, .. } = listed;
        seen.directories.push((path, Directory::new(stamp, names)));
        Ok(seen.and(self.descend(below)?))
    }

    fn descend(&self, below: Vec<(BString, Option<Id>)>) -> Result<Seen> {
        let walks = below.into_par_iter().map(|(path, tree)| self.directory(path, tree));
        walks.try_reduce(Seen::default, |one, other| Ok(one.and(other)))
    }

    /// Decides how one name is to be watched.
    fn sort(
        &self,
        listed: &mut Listed,
        seen: &mut Seen,
        name: &[u8],
        stat: Option<Stat>,
        entry: Option<Entry>,
    ) {
        let path = git::join(listed.path, name);
        let is_foreign = name == b".git" || path == self.log_dir;
        let is_ignored = || {
            let mut above = path.find_iter("/").map(|slash| &path[..slash]).chain([&path[..]]);
            entry.is_none() && above.any(|path| self.ignored.contains(path.as_bstr()))
        };
        if name == b".git" && !listed.path.is_empty() {
            // git does not take this directory for a repository, but may once a clone has filled it.
            seen.nested.push((listed.path.into(), self.repo.nested_head(listed.path)));
        }
        let is_attributes = name == b".gitattributes";
        let stamp = match (stat.map(|stat| stat.kind), entry.map(|entry| entry.mode)) {
            (None, None) => return,
            (Some(Type::Directory), None | Some(Mode::Tree | Mode::Submodule)) => {
                listed.names.insert([name, b"/"].concat().into(), None);
                if !is_foreign && !is_ignored() {
                    self.enter(listed, seen, path, entry);
                }
                return;
            }
            _ if is_foreign => None,
            // A file that went after git looked is still in the tree, so its absence proves nothing.
            (None, Some(_)) if !listed.is_settled => Some(Stamp::UNKNOWN),
            (_, Some(_)) | (Some(Type::Special), None) => Some(Stamp::settled(stat, self.moment)),
            _ if !is_ignored() => return listed.is_explained = false,
            _ if is_attributes || name == b".gitignore" => Some(Stamp::settled(stat, self.moment)),
            _ => None,
        };
        listed.names.insert(name.into(), stamp);
        seen.attributes.extend(is_attributes.then_some(path));
    }

    fn enter(&self, listed: &mut Listed, seen: &mut Seen, path: BString, entry: Option<Entry>) {
        let tree = entry.and_then(Entry::tree);
        let may_be_nested = tree.is_none() && self.root.stat(&git::join(&path, b".git")).is_some();
        let head = may_be_nested.then(|| self.repo.nested_head(&path)).flatten();
        if head.is_some() || (entry.is_some() && tree.is_none()) {
            seen.nested.push((path, head.map(|_| entry.map(|entry| entry.id))));
        } else {
            listed.below.push((path, tree));
        }
    }
}
