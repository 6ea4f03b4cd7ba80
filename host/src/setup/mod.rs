//! Setting a project up: its first config, and the hooks and skills of its agents.

pub mod agents;
pub mod base_branch;
pub mod detect;
pub mod draft;
pub mod pre_push;
mod settings;
pub mod starter;
