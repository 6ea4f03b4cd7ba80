//! The gate that enforces the debug-mode contract.

mod approval;
mod blocks;
mod edits;
mod header;
mod hypotheses;
mod journal;
mod markdown;
mod markers;
mod task;
#[cfg(test)]
mod tests;

use gauntlet_sdk::{Gate, Manifest, NoSettings, Request, Result, export, manifest};

use header::Header;
use markdown::Text;
use task::Task;

/// Where journals and captured logs live. Nothing in it counts as an edit.
const SCRATCH: &str = ".ai/.tmp/";

struct DebugMode;

impl Gate for DebugMode {
    type Settings = NoSettings;

    fn manifest() -> Manifest {
        manifest!().needs_conversation().needs_read(".ai/.tmp/**")
    }

    fn run(request: &Request, _: NoSettings) -> Result {
        let saved = request.saved_state().map(|state| serde_json::from_str::<Task>(&state));
        let saved = saved.transpose()?;
        let text = request.last_reply();
        let reply = Text::parse(text.as_deref().unwrap_or_default());
        let header = Header::find(&reply);

        let mut task = match (saved, &header) {
            (Some(task), _) if task.is_live() => task,
            (Some(task), Some(header)) if task.is_recalled_by(header) => {
                return markers::report_leftovers(request);
            }
            (_, Some(header)) if header.is_unmistakable() => Task::start(request)?,
            _ => return markers::report_leftovers(request),
        };
        if request.trigger() != "stop-hook" {
            request.note("a debug task is live, so its instrumentation may stay");
            return Ok(());
        }
        if text.is_none() {
            request.hold("a debug task is live");
            return Err("the agent client did not hand over the agent's reply".into());
        }

        task.judge(request, &reply, header.as_ref())?;
        request.save_state(&serde_json::to_string(&task)?);
        Ok(())
    }
}

/// The ways in which a reply falls short of the contract.
#[derive(Default)]
struct Omissions(Vec<(&'static str, String)>);

impl Omissions {
    fn add(&mut self, rule: &'static str, message: impl Into<String>) {
        self.0.push((rule, message.into()));
    }
}

/// FNV-1a, which unlike the standard hasher stays the same from one build to the next.
fn digest<T: AsRef<[u8]>>(pieces: impl IntoIterator<Item = T>) -> u64 {
    pieces.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, piece| {
        let bytes = piece.as_ref().iter().chain(b"\n");
        bytes.fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
    })
}

export!(DebugMode);
