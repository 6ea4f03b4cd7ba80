//! End-to-end tests: the real binary, real git and real components, in a sealed environment.

mod base;
mod builtin_gates;
mod commands;
mod config;
mod debug_log;
mod debug_mode;
mod embedded_gates;
mod faults;
mod fix;
mod jobs;
mod limits;
mod logbook;
mod output;
mod plugin_add;
mod plugin_authoring;
mod plugin_load;
mod reviews;
mod sandbox;
mod sandbox_grants;
mod session;
mod setup;
mod shared_passes;
mod stop_hook;
mod stranger;
mod support;
mod verdicts;
