//! The gauntlet host. Data flows one way: config, snapshot, plan, gates, verdicts, then state, logs
//! and report. `docs/architecture.md` has the code map and the invariants.
//!
//! The library exists to serve the binary, and has no stable interface.
#![allow(dead_code, unused_imports)]

mod authoring;
mod ci;
mod clients;
mod digest;
mod environment;
mod error;
mod files;
mod gates;
mod git;
mod logbook;
mod reviewers;
mod setup;
mod text;
mod unix;
