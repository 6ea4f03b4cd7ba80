use gauntlet_sdk::testing::Scenario;

use crate::Tamper;

const RUST: &str = "fn f<'a>(a: &'a str) -> char { '\"' }\n#[test]\nfn sum() {\n    assert!(a);\n    assert_eq!(b, r#\"\"\"#);\n}\n";
const PYTHON: &str = "def test_sum():\n    '''It's\nso.'''\n    assert a\n    assert b\n";
const JS: &str =
    "const r = /[`\"]/;\nit('sum', () => {\n  expect(a).toBe(1);\n  expect(b).toBe(2);\n});\n";
const GO: &str = "func TestSum(t *testing.T) {\n\trequire.True(t, a)\n\tt.Fatal(b)\n}\n";
const JAVA: &str =
    "class A {\n  @Test\n  void sum() {\n    assertTrue(a);\n    assertNull(b);\n  }\n}\n";

/// Each finding as `line message`.
fn messages(scenario: Scenario) -> Vec<String> {
    let outcome = scenario.run::<Tamper>();
    assert_eq!(outcome.error, None);
    assert!(outcome.findings.iter().all(|finding| finding.skippable));
    outcome.findings.iter().map(|it| format!("{} {}", it.line.unwrap_or(0), it.message)).collect()
}

/// The findings for replacing `from` with `to` in the sample of a language.
fn edited(sample: &str, from: &str, to: &str) -> Vec<String> {
    let path = match sample {
        RUST => "src/a.rs",
        PYTHON => "test_a.py",
        JS => "a.test.ts",
        GO => "a_test.go",
        _ => "ATest.java",
    };
    assert!(sample.contains(from), "{from}");
    messages(Scenario::default().modified(path, sample, sample.replacen(from, to, 1)))
}

#[test]
fn shortcuts_are_named() {
    #[rustfmt::skip]
    let cases = [
        (RUST, "fn sum", "#[ignore]\nfn sum", "3 test `sum` is skipped by `#[ignore]`"),
        (RUST, "#[test]\n", "", "1 test `sum` was deleted"),
        (RUST, "assert!(a);", "// assert!(a);", "3 test `sum` lost an assertion"),
        (RUST, "assert!(a);", "assert!(true);", "3 test `sum` lost an assertion"),
        (RUST, "fn f", "#[allow(dead_code)]\nfn f", "1 new suppression `#[allow(dead_code)]`"),
        (PYTHON, "def", "@pytest.mark.skip\ndef", "1 test `test_sum` is skipped by `pytest.mark.skip`"),
        (PYTHON, "assert a", "self.skipTest('')\n    assert a", "4 test `test_sum` is skipped by `self.skipTest`"),
        (PYTHON, "test_sum", "_test_sum", "1 test `test_sum` was deleted"),
        (PYTHON, "assert a\n    assert b", "assert True", "1 test `test_sum` lost 2 assertions"),
        (PYTHON, "assert a", "assert a  # type: ignore[misc]", "4 new suppression `type: ignore[misc]`"),
        (PYTHON, "assert a", "assert a  # noqa: E501, F401 as", "4 new suppression `noqa: E501, F401`"),
        (JS, "it(", "it.skip(", "2 test `sum` is skipped by `it.skip`"),
        (JS, "it(", "xit(", "2 test `sum` is skipped by `xit`"),
        (JS, "it(", "test.only(", "2 test `sum` is focused by `test.only`"),
        (JS, "expect(b).toBe(2);", "/* expect(b).toBe(2); */", "2 test `sum` lost an assertion"),
        (JS, "it(", "// @ts-ignore\nit(", "2 new suppression `@ts-ignore`"),
        (JS, "it(", "/* eslint-disable a/b -- why */\nit(", "2 new suppression `eslint-disable a/b`"),
        (GO, "\treq", "\tt.Skip()\n\treq", "2 test `TestSum` is skipped by `t.Skip`"),
        (GO, "\tt.Fatal(b)\n", "", "1 test `TestSum` lost an assertion"),
        (GO, "(b)", "(b) //nolint:errcheck", "3 new suppression `nolint:errcheck`"),
        (GO, GO, "", "1 test `TestSum` was deleted"),
        (JAVA, "@Test", "@Disabled\n  @Test", "2 test `sum` is skipped by `@Disabled`"),
        (JAVA, "assertNull(b);", "", "3 test `sum` lost an assertion"),
        (JAVA, "class", "@SuppressWarnings(\"all\")\nclass", "1 new suppression `@SuppressWarnings(\"all\")`"),
    ];
    for (sample, from, to, finding) in cases {
        assert_eq!(edited(sample, from, to), [finding], "{to}");
    }
}

#[test]
fn honest_edits_are_quiet() {
    for (sample, from, to) in [
        (RUST, "fn sum", "fn total"),
        (RUST, "assert!(a);", "assert!(\n        c\n    );"),
        (RUST, "fn f", "const A: &str = \"#[ignore] #[allow(a)]\";\nfn f"),
        (PYTHON, "    assert b", "def test_b():\n    assert b"),
        (PYTHON, "    assert b", "    check()\ndef check():\n    assert b"),
        (PYTHON, "sum():", "total():\n    prepare()"),
        (PYTHON, "assert a", "assert a == '# noqa'"),
        (JS, "it(", "it.each([[1], [f(2)]])("),
        (JS, "it(", "model.fit('a'); query.skip(1); process.exit(1);\nit("),
        (JS, "it(", "// Never write eslint-disable or it.only( here.\nit("),
        (PYTHON, "sum():\n    '''It's\nso.'''\n    assert a", "total():\n    assert not a"),
        (JAVA, "  void sum() {", "  void one() {\n    sum(1);\n  }\n  private void sum(int n) {"),
        (JS, "'sum', () => {\n  expect(a).toBe(1)", "'total', () => {\n  expect(a).toBe(3)"),
        (GO, "\treq", "\treader.Skip(1)\n\treq"),
    ] {
        assert_eq!(edited(sample, from, to), [""; 0], "{to}");
    }
}

#[test]
fn a_test_may_move_but_not_shrink_or_vanish() {
    let skipped = format!("@skip\n{PYTHON}");
    let gone = || Scenario::default().deleted("test_a.py", &skipped);
    assert_eq!(messages(gone().added("test_b.py", &skipped)), [""; 0]);
    assert_eq!(messages(gone()), ["0 deleted with its tests: `test_sum`"]);
    let shrunk = gone().added("test_b.py", PYTHON.replace("assert b", "pass"));
    assert_eq!(messages(shrunk), ["1 test `test_sum` lost an assertion"]);
    let replaced = gone().added("test_b.py", "def test_other():\n    assert c\n");
    assert_eq!(messages(replaced), ["0 deleted with its tests: `test_sum`"]);
}

#[test]
fn a_file_renamed_out_of_its_runners_sight_loses_its_tests() {
    for (name, findings) in
        [("tests/test_b.py", &[][..]), ("tests/off_a.py", &["0 test `test_sum` was deleted"])]
    {
        let mut scenario =
            Scenario::default().deleted("tests/test_a.py", PYTHON).added(name, PYTHON);
        scenario.renames.insert(name.into(), "tests/test_a.py".into());
        assert_eq!(messages(scenario), findings);
    }
}

#[test]
fn an_old_suppression_may_be_edited_or_moved_but_not_traded() {
    for (after, findings) in [
        ("a(1)  # noqa\nb()\nc()\n", &[][..]),
        ("b()\nc()\nif d:\n    a()  # noqa\n", &[]),
        ("z()\na()  # noqa\nb()\n", &[]),
        ("a()\nb()\nc()  # noqa\n", &["3 new suppression `noqa`"]),
        ("z()  # noqa\na()  # noqa\nb()\nc()\n", &["1 new suppression `noqa`"]),
    ] {
        let scenario = Scenario::default().modified("a.py", "a()  # noqa\nb()\nc()\n", after);
        assert_eq!(messages(scenario), findings, "{after}");
    }
}

#[test]
fn a_suppression_may_be_narrowed_but_not_widened() {
    for (path, wide, narrow) in [
        ("a.py", "a()  # type: ignore", "a()  # type:ignore[misc]"),
        ("a.py", "a()  # noqa", "a()  # noqa: E1"),
        ("a.py", "a()  # noqa: E1, F2", "a()  # noqa: F2"),
        ("a.js", "a() // eslint-disable-line", "a() // eslint-disable-line b"),
        ("a.rs", "#[allow(a, b)]", "#[allow(b)]"),
        ("A.java", "@SuppressWarnings({\"a\", \"b\"})", "@SuppressWarnings( \"b\" )"),
    ] {
        assert_eq!(messages(Scenario::default().modified(path, wide, narrow)), [""; 0]);
        assert_eq!(messages(Scenario::default().modified(path, narrow, wide)).len(), 1, "{wide}");
    }
}

#[test]
fn a_new_test_does_not_hide_a_deleted_one() {
    let test = |name| format!("def test_{name}():\n    assert {name}(1) == 2\n");
    let after = test("kept") + &test("added");
    let scenario = Scenario::default().modified("test_a.py", test("gone") + &test("kept"), after);
    assert_eq!(messages(scenario), ["1 test `test_gone` was deleted"]);
}

#[test]
fn a_test_that_only_holds_others_may_become_a_suite() {
    let suite =
        |word| format!("{word}('all', () => {{\n  it('a', () => {{\n    b();\n  }});\n}});\n");
    let scenario = Scenario::default().modified("a.test.js", suite("test"), suite("describe"));
    assert_eq!(messages(scenario), [""; 0]);
}

#[test]
fn an_excuse_is_a_suppression_that_nothing_excuses() {
    let allow = "gauntlet:allow";
    let reported = |rule| format!("1 new suppression `{allow} {rule}`");
    let skip = edited(PYTHON, "def", &format!("@skip  # {allow} skipped-test\ndef"));
    assert_eq!(skip, [reported("skipped-test")]);
    let both = Scenario::default().added("a.txt", format!("{allow} github, suppression\n"));
    assert_eq!(messages(both), [reported("github"), reported("suppression")]);
}

#[test]
fn other_code_generated_files_and_disabled_rules_are_quiet() {
    assert_eq!(messages(Scenario::default().added("parser.js", "this.skip();\n")), [""; 0]);
    let generated = Scenario::default().added("a.ts", "// @generated\n/* eslint-disable */\n");
    assert_eq!(messages(generated), [""; 0]);
    let deleted = Scenario::default().deleted("a_test.go", GO);
    assert_eq!(messages(deleted.settings(r#"{"disable": ["deleted-test"]}"#)), [""; 0]);
}
