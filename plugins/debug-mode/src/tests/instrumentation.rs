use super::*;

fn in_ci(before: &str, after: &str) -> Outcome {
    let mut session = Session::new();
    session.world.before.insert("cart.py".into(), before.into());
    session.edit(after).run("ci", None)
}

#[test]
fn a_leftover_block_is_a_finding_that_fix_removes() {
    let block = skill::template("Instrumentation");
    let nested = block.replacen('\n', &format!("\n{}", block.replace(RUN, "r2")), 1);
    let html = block.replace("# ", "<!-- ").replace("r1\n", "r1-->\n");
    for (marked, clean, line) in [
        (instrumented(BUGGY), BUGGY.to_owned(), 2),
        (instrumented(BUGGY).replace('\n', "\r\n"), BUGGY.replace('\n', "\r\n"), 2),
        (format!("\u{feff}{block}x\n"), "\u{feff}x\n".into(), 1),
        (format!("x\n{}", nested.trim_end()), "x\n".into(), 2),
        (format!("{html}x\n"), "x\n".into(), 1),
    ] {
        let outcome = in_ci("", &marked);
        assert_eq!(outcome.summary(), [format!("cart.py:{line} leftover")], "{marked}");
        assert_eq!(outcome.fixed("cart.py"), clean);
    }
}

#[test]
fn an_example_in_a_document_is_never_cut() {
    let notes = format!("# Notes\n\n```python\n{}```\n", skill::template("Instrumentation"));
    let mut session = Session::new();
    session.write("NOTES.md", &notes);
    let outcome = session.run("ci", None);
    assert_eq!(outcome.summary(), ["NOTES.md:4 leftover"]);
    assert_eq!(outcome.fixed("NOTES.md"), notes);
}

#[test]
fn a_broken_block_is_reported_and_never_cut() {
    let marked = instrumented(BUGGY);
    for broken in [
        marked.replace("END r1", "END r2"),
        marked.replace("END", "done"),
        marked.replacen("# DEBUG", "work()  # DEBUG", 1),
        marked.replace("DEBUG-MODE", ""),
    ] {
        let outcome = in_ci(BUGGY, &broken);
        assert!(!outcome.summary().is_empty(), "{broken}");
        assert_eq!(outcome.fixed("cart.py"), broken);
    }
}

#[test]
fn mentions_and_markers_of_the_base_are_left_alone() {
    assert_eq!(in_ci("", &format!("Write `DEBUG-MODE: BEGIN {RUN}` first.")).summary(), NOTHING);
    assert_eq!(in_ci(&instrumented(BUGGY), &instrumented(FIXED)).summary(), NOTHING);
}

#[test]
fn a_live_task_keeps_its_instrumentation_in_a_manual_run() {
    let outcome = Session::at(Instrumented).run("cli", None);
    assert_eq!((outcome.summary().len(), outcome.hold), (0, None));
}

#[test]
fn instrumentation_must_not_outlive_the_task() {
    assert_eq!(Session::at(Verifying).report(Cleanup).summary(), ["cart.py:2 leftover"]);
    let mut session = Session::at(AwaitingLogs);
    assert_eq!(session.person("STOP").report(Terminated).summary(), NOTHING);
    assert_eq!(session.stop("Anything else?").summary(), ["cart.py:2 leftover"]);
}

#[test]
fn instrumentation_carries_the_run_id() {
    for (from, to, expected) in
        [(RUN, "r9", "not the run_id"), ("[DBG:", "[", "no block of this run logs")]
    {
        let mut session = Session::at(AwaitingGate1);
        session.person("APPROVE INSTRUMENTATION").edit(&instrumented(BUGGY).replace(from, to));
        assert_only(&session.report(Instrumented), expected);
    }
}

#[test]
fn spacing_and_a_file_of_pure_instrumentation_are_not_edits() {
    let mut session = Session::at(AwaitingGate1);
    session.person("APPROVE INSTRUMENTATION").edit(&instrumented(BUGGY).replace("\n#", "\n\n#"));
    session.write("probe/cart.py", &skill::template("Instrumentation"));
    assert_eq!(session.report(Instrumented).summary(), NOTHING);
}
