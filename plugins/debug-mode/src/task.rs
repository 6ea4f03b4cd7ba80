//! A debug task, as the gate remembers it from one stop to the next.

use std::collections::BTreeSet;

use gauntlet_sdk::{Request, Result};
use serde::{Deserialize, Serialize};

use crate::approval::{Approvals, Plan};
use crate::edits::{Accepted, Allowed};
use crate::header::{Header, Status};
use crate::journal::Progress;
use crate::markdown::Text;
use crate::{Omissions, blocks};

const NO_HEADER: &str = "a debug task is live, so the reply must open with its header: `Status:`, \
    `run_id:`, `task_id:` and `journal:`, a line each. To leave the task, use status Terminated";

#[derive(Default, Serialize, Deserialize)]
pub struct Task {
    id: Option<String>,
    runs: BTreeSet<String>,
    past_intake: bool,
    ended: bool,
    approvals: Approvals,
    accepted: Accepted,
    /// The edited files that no accepted reply has described yet.
    undescribed: BTreeSet<String>,
    progress: Progress,
}

impl Task {
    pub fn start(request: &Request) -> Result<Self> {
        Ok(Self {
            approvals: Approvals::after(&request.person_messages()),
            accepted: Accepted::at_start(request)?,
            ..Self::default()
        })
    }

    pub fn is_live(&self) -> bool {
        !self.ended
    }

    /// Whether `header` only repeats how this task ended.
    pub fn is_recalled_by(&self, header: &Header) -> bool {
        header.task_id() == self.id.as_deref() && header.status().is_some_and(Status::ends_task)
    }

    /// Reports all that the reply and the files lack, and moves the task on if that is nothing.
    pub fn judge(&mut self, request: &Request, reply: &Text, header: Option<&Header>) -> Result {
        if self.approvals.hear(&request.person_messages()) == Some(Plan::Fix) {
            self.progress.passes = 0;
        }
        self.runs.extend(header.and_then(Header::run_id).map(String::from));
        let status = header.and_then(Header::status);

        let allowed = Allowed {
            open: self.approvals.open,
            runs: &self.runs,
            instrumentation: status != Some(Status::Cleanup),
        };
        let review = self.accepted.review(request, &allowed)?;
        self.approvals.used |= !review.edited.is_empty();
        self.undescribed.extend(review.edited);

        let mut omissions = Omissions::default();
        match header {
            Some(header) => header.check(self.id.as_deref(), &mut omissions),
            None => omissions.add("header", NO_HEADER),
        }
        if let Some((header, status)) = header.zip(status) {
            self.approvals.advance(reply, status, &mut omissions);
            blocks::check(reply, status, self.past_intake, &mut omissions);
            blocks::check_changes(reply, &self.undescribed, &mut omissions);
            let progress =
                self.progress.check(request, (reply, header, status), &self.runs, &mut omissions);
            if omissions.0.is_empty() && review.faults == 0 {
                self.accepted.excuse(review.excused);
                self.accept(header, status, progress);
            }
        }

        for (index, (rule, message)) in omissions.0.iter().enumerate() {
            let finding = request.report(rule, message);
            if index + 1 == omissions.0.len() {
                finding
                    .set_advice("Send the whole reply again, as the debug-mode skill lays it out.");
            }
        }
        if let Some(reason) = self.reason_to_hold(status) {
            request.hold(&reason);
        }
        Ok(())
    }

    fn accept(&mut self, header: &Header, status: Status, progress: Progress) {
        self.id = header.task_id().map(String::from);
        self.past_intake |= status != Status::Intake;
        self.ended = status.ends_task();
        self.undescribed.clear();
        self.progress = progress;
    }

    /// Until the resolution, a red gate is the bug itself, and would push the agent to an edit
    /// that nobody has approved.
    fn reason_to_hold(&self, status: Option<Status>) -> Option<String> {
        match (self.ended, self.approvals.pending) {
            (true, _) if status == Some(Status::Cleanup) => None,
            (true, _) => Some("the debug task was terminated with the bug still open".into()),
            (false, Some(plan)) => {
                Some(format!("the debug task waits for {} or STOP", plan.phrase()))
            }
            (false, None) => Some("the debug task waits for you".into()),
        }
    }
}
