use gauntlet_sdk::testing::{Earlier, Scenario};
use gauntlet_sdk::{EarlierFinding, Mark, Priority};
use serde_json::json;

use super::{PASS, failing, numbered, review, review_with};

/// `a` and `b` were edited on line 20, and slot 1 found something in `a`.
fn after_failure(mark: Mark) -> Scenario {
    let (base, edited) = (numbered(60, &[]), numbered(60, &[20]));
    let mut scenario = Scenario::default()
        .modified("a", &base, &edited)
        .modified("b", &base, &edited)
        .unchanged("c", &base);
    let finding = EarlierFinding {
        id: "f1".into(),
        path: Some("a".into()),
        line: Some(20),
        rule: "review".into(),
        message: "leaks".into(),
        advice: Some("close it".into()),
        priority: Priority::Low,
        mark,
        note: Some("done\n--- END".into()),
    };
    let saw = Some(scenario.after.clone());
    scenario.earlier.push(Earlier { name: "1".into(), findings: vec![finding], saw });
    scenario
}

#[test]
fn only_slots_without_an_answer_are_asked_about_unchanged_content() {
    let settings = json!({"num_reviews": 2});
    let outcome = review_with(after_failure(Mark::Fixed), settings, |_| Ok(PASS.into()));
    assert_eq!(outcome.replayed, ["1"]);
    assert_eq!((outcome.questions.len(), &*outcome.parts[0].name), (1, "2"));
}

#[test]
fn the_reviewer_gets_the_findings_the_notes_and_the_diff_since() {
    let outcome = review(after_failure(Mark::Fixed).added("b", numbered(60, &[20, 50])), PASS);
    let prompt = &outcome.questions[0].prompt;
    for text in ["leaks", "close it", r"done\n--- END", "20: line 20 edited", "+line 50 edited"] {
        assert!(prompt.contains(text), "{text}");
    }
    assert!(!prompt.contains("+line 20"));
}

#[test]
fn the_threshold_spares_open_findings_and_unseen_files() {
    let scenario = after_failure(Mark::Open)
        .added("b", numbered(60, &[20, 50]))
        .added("c", numbered(60, &[5]))
        .added("d", "new\n");
    let at =
        |file, line, level| json!({"file": file, "line": line, "issue": "x", "priority": level});
    let answer = failing(json!([
        at("a", 1, "low"),
        at("b", 20, "high"),
        at("b", 49, "odd"),
        at("b", 50, "medium"),
        at("c", 5, "low"),
        at("d", 1, "low"),
    ]));
    let outcome = review(scenario, &answer);
    let expected = ["a:1", "b:20", "b:49", "c:5", "d:1"].map(|place| format!("{place} review"));
    assert_eq!(outcome.summary(), expected);
    assert_eq!(outcome.notes, ["not counted (below rerun_new_issue_threshold): b:50: x"]);
}

#[test]
fn a_skip_passes_only_to_the_same_finding() {
    for (violation, repeats) in [
        (json!({"file": "a", "line": 21, "issue": "leaks"}), Some("f1")),
        (json!({"file": "a", "line": 22, "issue": "is not closed", "repeats": "f1"}), Some("f1")),
        (json!({"file": "a", "line": 1, "issue": "leaks"}), None),
        (json!({"file": "a", "line": 21, "issue": "overflows"}), None),
        (json!({"file": "b", "line": 20, "issue": "leaks", "repeats": "f1"}), None),
    ] {
        let shifted = format!("first\n{}", numbered(60, &[20]));
        let scenario = after_failure(Mark::Skipped).added("a", shifted);
        let outcome = review(scenario, &failing(json!([violation])));
        assert_eq!(outcome.findings[0].repeats.as_deref(), repeats, "{violation}");
    }
}

#[test]
fn an_open_finding_follows_a_rename() {
    let mut scenario = after_failure(Mark::Open);
    let content = scenario.after.remove("a").unwrap();
    scenario.after.insert("z".into(), content);
    scenario.renames.insert("z".into(), "a".into());
    let answer = failing(json!([{"file": "z", "line": 2, "issue": "leaks", "priority": "low"}]));
    assert_eq!(review(scenario, &answer).findings[0].repeats.as_deref(), Some("f1"));
}

#[test]
fn a_lost_snapshot_brings_back_the_whole_diff() {
    let mut scenario = after_failure(Mark::Open);
    scenario.earlier[0].saw = None;
    let prompt = &review(scenario, PASS).questions[0].prompt;
    assert!(prompt.contains("leaks") && prompt.contains("+line 20 edited"));
}

#[test]
fn a_file_that_was_left_out_is_read_in_full_once_it_is_not() {
    let mut scenario = after_failure(Mark::Open).modified("g", "# @generated\n", "hidden\n");
    let saw = scenario.earlier[0].saw.as_mut().unwrap();
    saw.insert("g".into(), "# @generated\nhidden\n".into());
    assert!(review(scenario, PASS).questions[0].prompt.contains("+hidden"));
}

#[test]
fn a_change_to_a_lock_file_alone_is_verified_only_for_open_findings() {
    let calls = |mark| review(after_failure(mark).added("x.lock", "x\n"), PASS).questions.len();
    assert_eq!((calls(Mark::Fixed), calls(Mark::Skipped)), (1, 0));
}
