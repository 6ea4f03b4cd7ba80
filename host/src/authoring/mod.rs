//! The work behind `gauntlet plugin`: making, trying out and installing gates.

mod yaml_edit;
