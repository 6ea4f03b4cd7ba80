use super::*;

#[test]
fn ordinary_replies_start_no_task() {
    let quoted = format!("It looks like this:\n```\n{}```", skill::template("Header"));
    for reply in ["Done.", "Status: Passed\nrun_id: 7\ntask_id: 9", "Status: Verifying", &quoted] {
        let outcome = Session::new().edit(FIXED).stop(reply);
        assert_eq!(
            (outcome.summary().len(), outcome.hold, outcome.state),
            (0, None, None),
            "{reply}"
        );
    }
}

#[test]
fn a_live_task_needs_the_header_in_every_reply() {
    let outcome = Session::at(Intake).stop("I think it is fine now.");
    assert_only(&outcome, "must open with its header");
    assert!(outcome.hold.is_some());
}

#[test]
fn a_missing_reply_is_an_error_and_never_a_pass() {
    assert!(Session::at(Intake).run("stop-hook", None).error.is_some());
}

#[test]
fn each_block_of_each_status_is_required() {
    for (&(before, _), &(status, _)) in Status::ALL.iter().zip(&Status::ALL[1..=Cleanup as usize]) {
        for left_out in skill::blocks(status) {
            let mut blocks = skill::blocks(status);
            blocks.retain(|block| *block != left_out);
            let mut session = Session::at(before);
            session.work_towards(status);
            session.journal += &skill::records(status);
            let expected = match left_out {
                block if skill::is_record(block) => "Journal: wrote entry",
                block if block.ends_with("plan") => "APPROVAL REQUIRED",
                block => block,
            };
            let findings = session.stop(&skill::compose(status, &blocks)).findings;
            let is_named = findings.iter().any(|finding| finding.message.contains(expected));
            assert!(is_named, "{status:?} without {left_out}: {findings:#?}");
        }
    }
}

#[test]
fn faults_in_the_header_are_named() {
    for (from, to, expected) in [
        ("Awaiting Gate 1 (Instrumentation)", "Thinking", "`Thinking` is not a status"),
        ("- **run_id**: `r1`\n", "", "no `run_id` line"),
        ("`r1`", "n/a", "run_id `n/a`"),
        ("cart", "..", "task_id `..` is not path-safe"),
        ("cart", ".", "task_id `.` is not path-safe"),
        ("cart", "../etc", "not path-safe"),
        ("cart", "my cart", "not path-safe"),
        ("cart", "other", "task `cart` is still live"),
        (JOURNAL, "notes.md", "the journal must be `.ai/.tmp/cart/journal.md`"),
    ] {
        let reply = skill::reply(AwaitingGate1).replace(from, to);
        assert_only(&Session::at(Intake).stop(&reply), expected);
    }
}

#[test]
fn the_first_intake_needs_no_ids() {
    let reply =
        "Status: Intake\nrun_id: n/a\ntask_id: n/a\njournal: n/a\n\n**Next action**\nSteps?";
    let outcome = Session::new().stop(reply);
    assert_eq!((outcome.summary().len(), outcome.hold.is_some()), (0, true));
    assert_eq!(Session::at(AwaitingGate1).stop(reply).findings.len(), 3);
}

fn with_hypotheses(block: &str) -> Outcome {
    let reply = skill::reply(AwaitingGate1);
    Session::new()
        .stop(&reply.replace(&skill::template("Hypotheses"), &format!("## Hypotheses\n{block}")))
}

#[test]
fn hypotheses_are_counted_in_any_layout() {
    for (top, each) in [
        ("", "- ❓ stale cache. Signal: old key; Where: `get()`\n"),
        (
            "Most likely first.\n",
            "### H1 ✅ race\n- **Expected signal:** two writes\n- **Location**: db.rs\n",
        ),
        ("", "**H2** ❌ clock\n- Signal: skew\n- Instrumented at: now()\n\n"),
        (
            "| Cause | Mark | Signal | Where |\n|---|---|---|---|\n",
            "| race | ❓ | two writes | db.rs |\n",
        ),
    ] {
        let outcome = |count: usize| with_hypotheses(&format!("{top}{}", each.repeat(count)));
        assert_only(&outcome(2), "the reply has 2");
        assert_eq!((outcome(3).summary().len(), outcome(6).summary().len()), (0, 0), "{each}");
        assert_only(&outcome(7), "the reply has 7");
    }
}

#[test]
fn each_hypothesis_needs_a_mark_a_signal_and_a_place() {
    let whole = "- ❓ race\n  Signal: two writes\n  Where: db.rs\n";
    for (cut, expected) in [
        ("❓", "is not marked"),
        ("two writes", "has no `Signal:`"),
        ("Where: db.rs", "has no `Where:`"),
    ] {
        let outcome = with_hypotheses(&[whole, &whole.replace(cut, ""), whole].concat());
        assert_only(&outcome, &format!("hypothesis 2 {expected}"));
    }
}

#[test]
fn the_changes_block_names_every_edited_file() {
    let mut session = Session::at(AwaitingGate2);
    session.work_towards(FixApplied);
    assert_only(&session.write("src/tax.py", "RATE = 2\n").report(FixApplied), "names src/tax.py");
}

#[test]
fn termination_needs_its_three_parts_and_a_confidence() {
    for part in ["## Root cause", "## Cleanup checklist", "## Next evidence", "Confidence"] {
        let mut session = Session::at(AwaitingLogs);
        session.person("STOP").journal += &skill::records(Terminated);
        let outcome = session.stop(&skill::reply(Terminated).replace(part, "## Other"));
        assert_only(&outcome, &part[3..]);
    }
}
