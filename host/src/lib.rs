//! The gauntlet host. `docs/architecture.md` has the code map and the invariants.
//!
//! The library exists to serve the binary, and has no stable interface.

mod authoring;
mod base;
mod ci;
pub mod cli;
mod clients;
mod config;
mod conversation;
mod digest;
mod engine;
mod environment;
mod error;
mod events;
mod files;
mod findings;
mod gates;
mod git;
mod hook;
mod logbook;
mod logs;
mod plan;
mod private;
mod project;
mod report;
mod reviewers;
mod setup;
mod snapshot;
mod state;
mod text;
mod unix;
mod verdict;
mod wasm;
