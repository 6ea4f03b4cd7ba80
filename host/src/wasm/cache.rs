//! Compiled components, kept for each user. They are native code, so nothing else may supply them.

use std::fs;
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use wasmtime::Engine;
use wasmtime::component::Component;
use xxhash_rust::xxh3::Xxh3;

use crate::{environment, files, unix};

/// An entry that is still wanted after this long is compiled again.
const MAX_AGE: Duration = Duration::from_secs(90 * 24 * 3600);

pub struct Cache {
    directory: PathBuf,
    /// Tells apart the versions and settings of wasmtime, and processors.
    engine: u64,
}

impl Cache {
    /// None if there is no directory that only the user can write, outside `worktree`.
    pub fn open(engine: &Engine, worktree: Option<&Path>) -> Option<Self> {
        let directory = environment::cache_dir()?.join("compiled");
        let is_outside = |path: &Path| worktree.is_none_or(|worktree| !path.starts_with(worktree));
        let existing = directory.ancestors().find_map(|path| path.canonicalize().ok())?;
        is_outside(&existing).then(|| unix::create_private_dir(&directory).ok())??;
        fs::metadata(&directory).ok().filter(unix::is_only_ours)?;
        let mut hasher = Xxh3::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Some(Self { directory, engine: hasher.finish() })
    }

    fn path(&self, identity: &str) -> PathBuf {
        self.directory.join(format!("{identity}-{:016x}.cwasm", self.engine))
    }

    #[expect(unsafe_code)]
    pub fn load(&self, engine: &Engine, identity: &str) -> Option<Component> {
        let path = self.path(identity);
        fs::symlink_metadata(&path).ok().filter(|it| it.is_file() && unix::is_only_ours(it))?;
        // SAFETY: only this user can write here, and `store` puts a file in place whole and never
        // changes it. wasmtime itself refuses what is cut short or from another engine.
        unsafe { Component::deserialize_file(engine, path) }.ok()
    }

    /// Failing costs only the time to compile again.
    pub fn store(&self, identity: &str, component: &Component) {
        files::remove_older(&self.directory, MAX_AGE);
        let store = || {
            let mut file = tempfile::NamedTempFile::new_in(&self.directory)?;
            file.write_all(&component.serialize().map_err(io::Error::other)?)?;
            // After a power cut, half-written code must not be run.
            file.as_file().sync_data()?;
            file.persist(self.path(identity)).map_err(io::Error::from)
        };
        if let Err(error) = store() {
            tracing::debug!(%error, "cannot keep the compiled component");
        }
    }
}
