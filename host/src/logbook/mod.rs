//! What the person, the agent and the gates said and did, kept under `<git dir>/gauntlet/logbook/`.

mod settings;

pub use settings::Settings;
