use gauntlet_sdk::testing::Scenario;
use serde_json::{Value, json};

use super::{failing, numbered, review};

fn project() -> Scenario {
    let mut scenario = Scenario::default()
        .modified("src/a.txt", numbered(60, &[]), numbered(60, &[20]))
        .modified(
            "src/cut.txt",
            numbered(60, &[]),
            numbered(60, &[]).replace(&numbered(30, &[]), ""),
        )
        .modified("src/emptied.txt", "one\n", "")
        .deleted("src/gone.txt", "one\n")
        .added("src/caf\u{e9} \"x\".txt", "one\n")
        .added("b/real.txt", "one\n")
        .deleted("src/old.txt", "same\n")
        .added("src/new.txt", "same\n")
        .unchanged("lib/a.txt", numbered(60, &[]));
    scenario.renames.insert("src/new.txt".into(), "src/old.txt".into());
    scenario
}

fn answer(file: &str, line: &Value) -> String {
    failing(json!([{"file": file, "line": line, "issue": "bad"}]))
}

#[test]
fn a_finding_in_the_change_counts_however_it_is_placed() {
    for (file, line, expected) in [
        ("src/a.txt", json!(17), "src/a.txt:17"),
        ("src/a.txt", json!(23.0), "src/a.txt:23"),
        ("src/a.txt", json!(null), "src/a.txt"),
        ("src/a.txt", json!(0), "src/a.txt"),
        ("src/a.txt", json!("L2-L18"), "src/a.txt:2"),
        ("src/a.txt", json!([20, 21]), "src/a.txt:20"),
        ("src/a.txt", json!(900), "src/a.txt:900"),
        ("./src//a.txt", json!("20"), "src/a.txt:20"),
        ("b/src/a.txt", json!(20), "src/a.txt:20"),
        ("/home/me/project/src/a.txt", json!(20), "src/a.txt:20"),
        ("C:\\project\\src\\a.txt", json!(20), "src/a.txt:20"),
        ("`lib/../src/a.txt`", json!(20), "src/a.txt:20"),
        ("A.txt", json!(20), "src/a.txt:20"),
        ("src/a.txt:20:5", json!(null), "src/a.txt:20"),
        ("src/a.txt#L20", json!(null), "src/a.txt:20"),
        ("b/real.txt", json!(1), "b/real.txt:1"),
        (r#""b/src/caf\303\251 \"x\".txt""#, json!(1), "src/caf\u{e9} \"x\".txt:1"),
        ("a/src/gone.txt", json!(1), "src/gone.txt:1"),
        ("src/emptied.txt", json!(1), "src/emptied.txt:1"),
        ("src/cut.txt", json!(1), "src/cut.txt:1"),
        ("src/cut.txt", json!(25), "src/cut.txt:25"),
        ("src/old.txt", json!(1), "src/new.txt:1"),
        ("tests/missing.txt", json!(1), "tests/missing.txt:1"),
        ("", json!(1), ""),
    ] {
        let summary = review(project(), &answer(file, &line)).summary();
        assert_eq!(summary, [format!("{expected} review").trim()], "{file} {line}");
    }
}

#[test]
fn a_finding_outside_the_change_is_a_note() {
    for (file, line, place) in [
        ("src/a.txt", 16, "src/a.txt:16"),
        ("src/a.txt", 24, "src/a.txt:24"),
        ("lib/a.txt", 20, "lib/a.txt:20"),
        ("/project/lib/a.txt", 20, "lib/a.txt:20"),
    ] {
        let outcome = review(project(), &answer(file, &json!(line)));
        assert_eq!(outcome.summary(), [""; 0]);
        assert_eq!(outcome.notes, [format!("not counted (outside the change): {place}: bad")]);
    }
}
