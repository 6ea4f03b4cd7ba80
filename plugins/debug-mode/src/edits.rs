//! Compares the files with what the person has approved.

use std::collections::{BTreeMap, BTreeSet};

use gauntlet_sdk::{Change, File, Mark, Request, Result};
use serde::{Deserialize, Serialize};

use crate::approval::Plan;
use crate::markers::Marked;
use crate::{SCRATCH, digest};

const UNAPPROVED: &str = "unapproved-edit";

/// A digest of a file less its instrumentation; none if there is no such file.
type Code = Option<u64>;

fn code(file: Option<File>) -> Result<Code> {
    let Some(file) = file else { return Ok(None) };
    let content = match Marked::read(&file)? {
        Some(marked) => marked.digest_of_code(),
        None => Some(digest([file.id()])),
    };
    Ok(content.map(|content| content ^ u64::from(file.executable())))
}

/// Each changed path, on both sides of a rename, with the file that the merge base has there.
fn changed_paths(request: &Request) -> BTreeMap<String, Option<File>> {
    let mut paths = BTreeMap::new();
    for change in request.changes() {
        paths.entry(change.path()).or_insert(None);
        paths.insert(change.old_path().unwrap_or(change.path()), change.before());
    }
    paths.retain(|path, _| !path.starts_with(SCRATCH));
    paths
}

/// The content that was there when the task began, or that an approval has covered since.
#[derive(Default, Serialize, Deserialize)]
pub struct Accepted {
    /// The paths that differ from the merge base.
    code: BTreeMap<String, Code>,
    /// The digests of the approved blocks.
    blocks: BTreeSet<u64>,
}

/// What [`Accepted::review`] saw.
#[derive(Default)]
pub struct Review {
    /// The files that changed under the open approval.
    pub edited: BTreeSet<String>,
    /// The unapproved edits that the agent has put down to the person.
    pub excused: BTreeMap<String, Code>,
    /// How many other findings there are.
    pub faults: usize,
}

/// What the task allows at this stop.
pub struct Allowed<'a> {
    pub open: Option<Plan>,
    pub runs: &'a BTreeSet<String>,
    /// Whether instrumentation may remain.
    pub instrumentation: bool,
}

impl Accepted {
    /// Takes the work in progress as it is: the bug may well be in it.
    pub fn at_start(request: &Request) -> Result<Self> {
        let mut accepted = Self::default();
        for path in changed_paths(request).into_keys() {
            let code = code(request.get_file(&path))?;
            accepted.code.insert(path, code);
        }
        Ok(accepted)
    }

    /// Takes in the edits that are allowed, and reports the others.
    pub fn review(&mut self, request: &Request, allowed: &Allowed) -> Result<Review> {
        let mut review = Review::default();
        self.review_code(request, allowed, &mut review)?;

        let mut marked = Vec::new();
        for change in request.changes() {
            let found = Marked::added_by(&change)?;
            if !found.blocks.is_empty() || !found.strays.is_empty() {
                marked.push((change, found));
            }
        }
        if allowed.instrumentation {
            self.review_instrumentation(&marked, allowed, &mut review);
        } else {
            let leftovers = marked.iter().map(|(change, found)| found.report_as_leftover(change));
            review.faults += leftovers.sum::<usize>();
        }
        Ok(review)
    }

    fn review_code(&mut self, request: &Request, allowed: &Allowed, review: &mut Review) -> Result {
        let mut paths = changed_paths(request);
        for path in self.code.keys() {
            paths.entry(path.clone()).or_insert(None);
        }
        let earlier = request.earlier_parts().into_iter().flat_map(|part| part.findings());
        let skipped =
            earlier.filter(|found| found.rule == UNAPPROVED && found.mark == Mark::Skipped);
        let skipped: BTreeSet<String> = skipped.filter_map(|found| found.path).collect();
        for (path, at_merge_base) in paths {
            let now = code(request.get_file(&path))?;
            let accepted = self.code.get(&path).map_or_else(|| code(at_merge_base), |&c| Ok(c))?;
            if now == accepted {
                continue;
            }
            if allowed.open == Some(Plan::Fix) {
                self.code.insert(path.clone(), now);
                review.edited.insert(path);
                continue;
            }
            report_edit(request, &path);
            if skipped.contains(&path) {
                review.excused.insert(path, now);
            } else {
                review.faults += 1;
            }
        }
        Ok(())
    }

    /// Stops reporting these edits.
    pub fn excuse(&mut self, edits: BTreeMap<String, Code>) {
        self.code.extend(edits);
    }

    fn review_instrumentation(
        &mut self,
        marked: &[(Change, Marked)],
        allowed: &Allowed,
        review: &mut Review,
    ) {
        let all = marked.iter().flat_map(|(_, found)| &found.blocks);
        // One block may only import what another logs with, so a run needs its tag once.
        let mut tagged: BTreeSet<_> = all.filter(|b| b.tagged).map(|b| &b.run_id).collect();
        for (change, found) in marked {
            let mut fault = |line, rule, message: &str| {
                change.report(Some(line), rule, message);
                review.faults += 1;
            };
            for stray in &found.strays {
                fault(stray.line, "marker", &stray.message);
            }
            for block in &found.blocks {
                let (line, run) = (block.lines.start, &block.run_id);
                if self.blocks.contains(&block.digest) {
                    continue;
                } else if allowed.open.is_none() {
                    let phrase = Plan::Instrumentation.phrase();
                    let message = format!("no `{phrase}` covers this instrumentation; remove it");
                    fault(line, UNAPPROVED, &message);
                } else if !allowed.runs.contains(run) {
                    fault(line, "marker", &format!("`{run}` is not the run_id of the header"));
                } else if tagged.insert(run) {
                    fault(line, "marker", &format!("no block of this run logs `[DBG:{run}]`"));
                } else {
                    self.blocks.insert(block.digest);
                    review.edited.insert(change.path());
                }
            }
        }
    }
}

/// The person may have made the edit, so it can be skipped, which they are then told.
fn report_edit(request: &Request, path: &str) {
    let phrase = Plan::Fix.phrase();
    let message = format!("changed outside marked instrumentation, and no `{phrase}` covers that");
    let finding = request.report(UNAPPROVED, &message);
    finding.set_location(path, None);
    finding.set_advice(
        "If you made this edit, undo it, and only it, then put it in a fix plan. If the person \
         made it, leave it and skip this finding.",
    );
    finding.allow_skip();
}
