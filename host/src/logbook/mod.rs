//! What the person, the agent and the gates said and did, kept under `<git dir>/gauntlet/logbook/`.

mod context;
mod entry;
mod scribe;
mod session;
mod settings;
mod status;
mod store;
#[cfg(test)]
mod tests;

pub use entry::{Context, Details, Entry, Kind, Mode, Speaker, Turn, Verdict};
pub use scribe::Scribe;
pub use session::Session;
pub use settings::Settings;
pub use status::{Gates, Status};
pub use store::{Logbook, Reader};

const DIRECTORY: &str = "logbook";
