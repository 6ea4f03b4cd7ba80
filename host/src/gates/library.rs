//! Loads each component once, and only when a job needs it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{Source, download};
use crate::config::Gate;
use crate::error::{Error, Result};
use crate::events::{Event, Events};
use crate::project::Project;
use crate::wasm::{Plugin, Runtime};

type Slot = Arc<OnceLock<Result<Arc<Plugin>>>>;

pub struct Library<'a> {
    project: &'a Project,
    events: &'a Events,
    runtime: OnceLock<Result<Runtime>>,
    plugins: Mutex<HashMap<Source, Slot>>,
}

impl<'a> Library<'a> {
    pub fn new(project: &'a Project, events: &'a Events) -> Self {
        Self { project, events, runtime: OnceLock::new(), plugins: Mutex::default() }
    }

    /// Different components load side by side.
    pub fn load(&self, source: &Source) -> Result<Arc<Plugin>> {
        let slot = self
            .plugins
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(source.clone())
            .or_default()
            .clone();
        slot.get_or_init(|| self.load_anew(source).map(Arc::new)).clone()
    }

    /// Whether a gate may report sensitive findings. What cannot be loaded cannot be ruled out.
    pub fn may_be_sensitive(&self, gate: &Gate) -> bool {
        self.load(&gate.plugin).map_or(true, |it| it.manifest.may_be_sensitive())
    }

    fn load_anew(&self, source: &Source) -> Result<Plugin> {
        let runtime =
            self.runtime.get_or_init(|| Runtime::start(Some(&self.project.repo.worktree)));
        let (name, identity) = (source.to_string(), source.identity(self.project)?);
        runtime.as_ref().map_err(Error::clone)?.load(&name, &identity, || {
            self.events.emit(Event::Compiling(&name));
            let component = source.read(&self.project.root)?;
            if matches!(source, Source::File { .. }) {
                // Compiled code is cached under the identity, so the two must belong together.
                download::verify(&name, &component, &identity)?;
            }
            Ok(component)
        })
    }
}
