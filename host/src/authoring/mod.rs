//! The work behind `gauntlet plugin`: making, trying out and installing gates.

pub mod scaffold;
mod yaml_edit;
