use std::fs;

use super::Survey;

/// One line for each check that a project with these files gets.
fn found(files: &[(&str, &str)]) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let paths = files.iter().map(|(path, _)| path.to_string()).collect();
    let survey = Survey { root: root.path().into(), paths, is_installed: |name| name != "flake8" };
    let mut lines = Vec::new();
    for entry in survey.entry_points() {
        for check in entry.checks {
            let inputs = check.inputs.iter().map(|input| format!(" <- {input}"));
            let missing = check.missing.iter().map(|program| format!(" (no {program})"));
            let notes: String = inputs.chain(missing).collect();
            lines.push(format!("{}: {}{notes}", entry.path, check.command));
        }
    }
    lines
}

const PACKAGE: &str = "[package]\nname = \"a\"\n";

#[test]
fn a_cargo_package() {
    assert_eq!(
        found(&[("Cargo.toml", "\u{feff}[package]\r\n"), ("tests/sample/Cargo.toml", PACKAGE)]),
        [".: cargo fmt --check", ".: cargo clippy --all-targets -- -D warnings", ".: cargo test"]
    );
}

#[test]
fn a_cargo_workspace_is_tested_whole_and_linted_by_member() {
    let workspace = "[workspace]\nmembers = [\"crates/*\"]\nexclude = [\"tool\"]\n";
    assert_eq!(
        found(&[
            ("Cargo.toml", workspace),
            ("crates/README.md", ""),
            ("crates/a/Cargo.toml", PACKAGE),
            ("crates/b/Cargo.toml", PACKAGE),
            ("tool/Cargo.toml", PACKAGE),
        ]),
        [
            ".: cargo test --workspace",
            "crates/*: cargo fmt --check <- /Cargo.toml",
            "crates/*: cargo clippy --all-targets -- -D warnings <- /Cargo.toml",
            "tool: cargo fmt --check",
            "tool: cargo clippy --all-targets -- -D warnings",
            "tool: cargo test",
        ]
    );
}

#[test]
fn scripts_that_rewrite_watch_or_test_nothing_are_not_checks() {
    let package = r#"{"scripts": {"format": "prettier --write .", "lint": "eslint --fix .",
        "test": "jest --watch", "test:ci": "jest", "typecheck": "tsc"}}"#;
    assert_eq!(
        found(&[("package.json", package), ("yarn.lock", "")]),
        [".: yarn run typecheck", ".: yarn run test:ci"]
    );
    let fresh = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    assert_eq!(found(&[("package.json", fresh)]), [""; 0]);
}

#[test]
fn a_node_workspace_runs_each_script_once_and_retests_dependents() {
    let root = r#"{"packageManager": "pnpm@9.0.0", "scripts": {"lint": "turbo run lint"}}"#;
    let member = r#"{"scripts": {"lint": "eslint .", "test": "vitest"}}"#;
    assert_eq!(
        found(&[
            ("package.json", root),
            ("pnpm-workspace.yaml", ""),
            ("apps/assets/logo.svg", ""),
            ("apps/web/package.json", member),
            ("packages/a/package.json", member),
            ("packages/b/package.json", member),
        ]),
        [".: pnpm run lint", "apps/web: pnpm run test <- /**", "packages/*: pnpm run test <- /**"]
    );
}

#[test]
fn python_tools_run_in_the_projects_environment() {
    let project = "[dependency-groups]\ndev = [\"mypy>=1\"] # not black\n[tool.ruff.format]\n";
    let files = [("pyproject.toml", project), ("tests/test_a.py", ""), ("uv.lock", "")];
    assert_eq!(
        found(&files),
        [
            ".: uv run ruff format --force-exclude --check {files}",
            ".: uv run ruff check --force-exclude --no-fix {files}",
            ".: uv run mypy .",
            ".: uv run python3 -m pytest",
        ]
    );
    let files = [("setup.py", ""), (".flake8", "")];
    assert_eq!(found(&files), [".: flake8 {files} (no flake8)"]);
    assert_eq!(
        found(&[files[0], files[1], (".venv/bin/flake8", "")]),
        [".: PATH=\".venv/bin:$PATH\" flake8 {files}"]
    );
}

#[test]
fn unittest_is_chosen_only_where_it_finds_every_test() {
    let case = ("my tests/test_a.py", "class A(unittest.TestCase): ...");
    assert_eq!(
        found(&[("pyproject.toml", ""), case]),
        [".: python3 -m unittest discover -s 'my tests'"]
    );
    assert_eq!(
        found(&[("pyproject.toml", ""), case, ("my tests/test_b.py", "def test_b(): ...")]),
        [".: python3 -m pytest"]
    );
}

#[test]
fn make_targets_replace_guesses_but_variables_are_not_targets() {
    let makefile = "test := 1\n# typecheck: no\nbuild lint: deps\n\techo test: done\n";
    assert_eq!(
        found(&[("go.work", ""), ("api/go.mod", ""), ("api/Makefile", makefile)]),
        ["api: ! gofmt -l {files} 2>&1 | grep .", "api: make lint", "api: go test ./... <- /**"]
    );
    assert_eq!(found(&[("Makefile", "check: all\r\n")]), [".: make check"]);
}

#[test]
fn broken_manifests_give_no_checks() {
    assert_eq!(found(&[("Cargo.toml", "[package"), ("package.json", "[1]")]), [""; 0]);
}
