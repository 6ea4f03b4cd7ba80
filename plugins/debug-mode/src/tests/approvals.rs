use gauntlet_sdk::{EarlierFinding, Mark, Priority};

use super::*;

const EDIT: &str = "cart.py unapproved-edit";
const BLOCK: &str = "cart.py:2 unapproved-edit";

#[test]
fn only_the_bare_phrase_opens_a_gate() {
    let refused =
        ["yes", "approve instrumentation", "Do not APPROVE INSTRUMENTATION", "APPROVE FIX"];
    for message in refused {
        let mut session = Session::at(AwaitingGate1);
        let outcome = session.person(message).edit(&instrumented(BUGGY)).report(Instrumented);
        assert_eq!(outcome.summary(), [BLOCK, "approval"], "{message}");
    }
    let mut session = Session::at(AwaitingGate1);
    session.person(" APPROVE INSTRUMENTATION\r\n").edit(&instrumented(BUGGY));
    assert_eq!(session.report(Instrumented).summary(), NOTHING);
}

#[test]
fn the_agent_cannot_approve_its_own_plan() {
    let mut session = Session::at(AwaitingGate2);
    let reply = format!("APPROVE FIX\n\n{}", skill::reply(FixApplied));
    assert_eq!(session.edit(&instrumented(FIXED)).stop(&reply).summary(), [EDIT, "approval"]);
}

#[test]
fn an_approval_given_before_the_plan_opens_nothing() {
    let mut session = Session::at(AwaitingLogs);
    assert_eq!(session.person("APPROVE FIX").report(AwaitingGate2).summary(), NOTHING);
    assert_eq!(session.edit(FIXED).report(FixApplied).summary(), [EDIT, "approval"]);
}

#[test]
fn an_approval_opens_its_gate_once() {
    let mut session = Session::at(Instrumented);
    session.person("DONE").edit(&instrumented(BUGGY).replace("H1", "H2"));
    assert_eq!(session.report(Instrumented).summary(), [BLOCK]);

    let mut session = Session::at(FixApplied);
    session.person("APPROVE FIX").edit("def total(items):\n    return 0\n");
    assert_eq!(session.report(FixApplied).summary(), [EDIT]);
}

#[test]
fn an_approval_outlasts_a_block_within_its_turn() {
    let mut session = Session::at(AwaitingGate2);
    assert_only(&session.person("APPROVE FIX").edit("half\n").stop("Done."), "header");
    assert_eq!(session.edit(FIXED).report(FixApplied).summary(), NOTHING);
}

#[test]
fn a_second_plan_needs_its_own_answer() {
    let mut session = Session::at(AwaitingLogs);
    assert_eq!(session.report(AwaitingGate1).summary(), NOTHING);
    assert_only(&session.report(Instrumented), "`APPROVE INSTRUMENTATION`");
}

#[test]
fn the_first_gate_cannot_be_left_out() {
    let mut session = Session::at(Intake);
    assert_only(&session.report(AwaitingGate2), "Go back to Awaiting Gate 1");
    assert_eq!(
        session.person("APPROVE FIX").edit(FIXED).report(FixApplied).summary(),
        [EDIT, "approval"]
    );
}

#[test]
fn instrumentation_is_no_licence_to_edit() {
    let mut session = Session::at(AwaitingGate1);
    session.person("APPROVE INSTRUMENTATION").edit(&instrumented(FIXED));
    assert_eq!(session.report(Instrumented).summary(), [EDIT]);
    assert_eq!(session.edit(&instrumented(BUGGY)).report(Instrumented).summary(), NOTHING);
}

#[test]
fn every_kind_of_edit_is_seen() {
    let mut session = Session::at(Intake);
    session.write("__init__.py", "").write(".ai/.tmp/cart/repro.py", "total([1])\n");
    session.write("basket.py", BUGGY).world.after.remove("cart.py");
    session.world.renames.insert("basket.py".into(), "cart.py".into());
    let expected = ["__init__.py unapproved-edit", "basket.py unapproved-edit", EDIT];
    assert_eq!(session.report(AwaitingGate1).summary(), expected);
}

#[test]
fn work_in_progress_stays_as_the_task_found_it() {
    let mut session = Session::new();
    assert_eq!(session.edit("unfinished\n").report(Intake).summary(), NOTHING);
    assert_eq!(session.edit(BUGGY).report(AwaitingGate1).summary(), [EDIT]);
}

#[test]
fn an_edit_put_down_to_the_person_is_reported_once_more() {
    let mut session = Session::at(Intake);
    assert!(session.edit(FIXED).report(AwaitingGate1).findings[0].skippable);
    let skipped = EarlierFinding {
        id: "1".into(),
        path: Some("cart.py".into()),
        line: None,
        rule: "unapproved-edit".into(),
        message: String::new(),
        advice: None,
        priority: Priority::High,
        mark: Mark::Skipped,
        note: None,
    };
    session.world.earlier.push(Earlier { findings: vec![skipped], ..Earlier::default() });
    assert_eq!(session.report(AwaitingGate1).summary(), [EDIT]);
    assert_eq!(session.report(AwaitingGate1).summary(), NOTHING);
}

#[test]
fn ending_the_task_does_not_hide_an_edit() {
    let mut session = Session::at(AwaitingGate1);
    assert_eq!(session.edit(FIXED).report(Terminated).summary(), [EDIT]);
    assert_eq!(session.stop("Bye.").summary(), [EDIT, "header"]);
}

#[test]
fn stop_leads_to_terminated_from_anywhere() {
    for (status, _) in &Status::ALL[..Cleanup as usize] {
        let mut session = Session::at(*status);
        assert_only(&session.person("STOP").report(*status), "must be Terminated");
        let outcome = session.report(Terminated);
        assert_eq!((outcome.summary().len(), outcome.hold.is_some()), (0, true), "{status:?}");
        assert_eq!(session.edit(BUGGY).stop("Anything else?").summary(), NOTHING);
    }
}

#[test]
fn stop_takes_an_approval_back() {
    let mut session = Session::at(AwaitingGate2);
    session.person("APPROVE FIX").person("STOP").edit(FIXED);
    assert_eq!(session.report(Terminated).summary(), [EDIT]);
}

#[test]
fn a_new_task_starts_with_no_approval() {
    let mut session = Session::at(Cleanup);
    assert_eq!(session.stop(&skill::reply(Cleanup)).summary(), NOTHING);
    assert_eq!(session.report(FixApplied).summary(), ["approval"]);
}
