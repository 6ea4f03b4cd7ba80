//! Spreading the due checks over the machines of a GitHub Actions workflow.

pub mod matrix;
pub mod settings;
pub mod workflow;
