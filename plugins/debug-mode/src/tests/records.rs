use super::*;

/// The reply of `status` with `records` in place of the line that reports the write.
fn in_chat(status: Status, records: &str) -> String {
    skill::reply(status).replace(&skill::template("Journal"), records)
}

/// A further verification attempt, whose evidence reads the same as the last.
fn attempt(session: &mut Session, verdict: &str) {
    let reply = skill::reply(Verifying).replace("<so far>", &session.journal.len().to_string());
    assert_only(&session.stop(&reply), "a verification attempt needs a new");
    session.journal += &skill::records(Verifying).replace("pass", verdict);
    assert_eq!(session.stop(&reply).summary(), NOTHING);
}

#[test]
fn new_evidence_needs_a_new_record_and_repeated_evidence_does_not() {
    let reply = skill::reply(AwaitingGate2);
    assert_only(&Session::at(AwaitingLogs).stop(&reply), "appended to .ai/.tmp/cart/journal.md");
    let mut session = Session::at(AwaitingGate2);
    assert_eq!(session.person("Why?").stop(&reply).summary(), NOTHING);
    assert_only(&session.stop(&reply.replace("verbatim", "more")), "new evidence needs a new");
}

#[test]
fn the_records_of_an_earlier_task_do_not_count() {
    let mut session = Session::at(AwaitingLogs);
    session.journal += &skill::records(AwaitingGate2).replace(RUN, "r0");
    assert_only(&session.stop(&skill::reply(AwaitingGate2)), "new evidence needs a new");
}

#[test]
fn a_failed_write_puts_the_record_in_the_reply() {
    let failed = "Journal: write failed (entry included below)\n";
    let record = skill::records(AwaitingGate2).replace("Record", "Record (Journal Write Failed)");
    let mut session = Session::at(AwaitingLogs);
    assert_only(&session.stop(&in_chat(AwaitingGate2, failed)), "(Journal Write Failed)");
    let outcome = session.stop(&in_chat(AwaitingGate2, &format!("{failed}\n{record}")));
    assert_eq!(outcome.summary(), NOTHING);
}

#[test]
fn a_chat_only_task_runs_to_its_resolution() {
    let mut session = Session::new();
    for &(status, _) in &Status::ALL[..=Cleanup as usize] {
        session.work_towards(status);
        let reply = |records: &str| in_chat(status, records).replace(JOURNAL, "chat-only");
        let records = skill::records(status);
        assert_eq!(session.stop(&reply("")).findings.len(), usize::from(!records.is_empty()));
        assert_eq!(session.stop(&reply(&records)).summary(), NOTHING, "{status:?}");
    }
}

#[test]
fn a_task_ends_only_with_its_record() {
    for (status, title) in [(Cleanup, "Resolution Record"), (Terminated, "Termination Record")] {
        let mut session = Session::at(Verifying);
        assert_only(&session.edit(FIXED).stop(&skill::reply(status)), title);
        assert_only(&session.stop("Bye."), "header");
    }
}

#[test]
fn a_resolution_needs_a_recorded_pass() {
    assert_only(&Session::at(FixApplied).edit(FIXED).report(Cleanup), "needs 1 pass");
    let mut session = Session::at(Verifying);
    attempt(&mut session, "fail");
    assert_only(&session.edit(FIXED).report(Cleanup), "needs 1 pass");
}

#[test]
fn a_new_fix_needs_a_new_pass() {
    let mut session = Session::at(Verifying);
    assert_eq!(session.report(AwaitingGate2).summary(), NOTHING);
    assert_only(&session.person("APPROVE FIX").edit(FIXED).report(Cleanup), "needs 1 pass");
}

#[test]
fn an_intermittent_bug_needs_three_passes_in_a_row() {
    let mut session = Session::at(FixApplied);
    session.stop(&format!("{}\n- Reproducibility: intermittent", skill::reply(FixApplied)));
    for verdict in ["pass", "fail", "pass", "pass"] {
        attempt(&mut session, verdict);
    }
    assert_only(&session.edit(FIXED).report(Cleanup), "3 passes in a row");
    attempt(&mut session, "pass");
    assert_only(&session.report(Cleanup), "says `Passes: 1`; the records show 3");
    session.journal += &skill::records(Cleanup).replace("Passes: 1", "Passes: 3/3");
    assert_eq!(session.stop(&skill::reply(Cleanup)).summary(), NOTHING);
}
