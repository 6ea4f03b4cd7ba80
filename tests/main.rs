//! End-to-end tests: the real binary, real git and real components, in a sealed environment.

mod base;
mod builtin_gates;
mod commands;
mod config;
mod debug_log;
mod debug_mode;
mod embedded_gates;
mod faults;
<<<<<<< HEAD
mod fix;
=======
mod histories;
>>>>>>> 5039e16 (Test random histories, quick snapshots and odd repositories against git)
mod jobs;
mod limits;
mod logbook;
mod logbook_terminal;
mod output;
<<<<<<< HEAD
mod plugin_add;
mod plugin_authoring;
mod plugin_load;
=======
mod repositories;
>>>>>>> 5039e16 (Test random histories, quick snapshots and odd repositories against git)
mod reviews;
mod sandbox;
mod sandbox_grants;
mod session;
mod setup;
<<<<<<< HEAD
mod shared_passes;
=======
mod snapshots;
>>>>>>> 5039e16 (Test random histories, quick snapshots and odd repositories against git)
mod stop_hook;
mod stranger;
mod support;
mod verdicts;
