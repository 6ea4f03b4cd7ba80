//! Where gates come from.

pub mod download;
