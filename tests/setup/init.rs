use serde_json::json;

use super::{document, schema_errors};
use crate::support::World;

/// A repository on `trunk`, with no remote, whose `make lint` fails on any file in `src` that says BAD.
fn project() -> World {
    let world = World::empty();
    world.program("make", "cd src && lint");
    world.write("Makefile", "lint:\n\tlint\n");
    world.write("src/a.txt", "one\n");
    world.sh("git init -qb trunk");
    world.commit();
    world
}

#[test]
fn the_first_run_needs_no_editing_and_committing_hides_nothing() {
    let world = project();
    world.gauntlet("-C src init --yes --no-hooks").exits(0).says("make lint").says("trunk");
    world.append("src/a.txt", "BAD ");
    world.commit();
    world.run().fails().says("[FAIL]  check:.:lint").says("src/a.txt:2: ");
    world.write("src/a.txt", "two\n");
    world.run().passes();
    assert_eq!(world.sh("git status --short"), "M src/a.txt");
}

#[test]
fn works_before_the_first_commit_and_with_no_checks_to_find() {
    let world = World::empty();
    world.gauntlet("init --yes").refuses().says("git init");
    world.sh("git init -q");
    world.gauntlet("init --yes --agent claude --debug-mode").exits(0).says("none found");
    world.run().passes().says("check:.:hygiene").says("check:.:debug-mode");
    assert_eq!(world.names(".claude/skills"), ["debug-mode", "gauntlet"]);
}

#[test]
fn nothing_is_written_without_an_answer_in_a_dry_run_or_after_a_refusal() {
    let world = project();
    world.write(".codex/hooks.json", "{\"hooks\": ");
    world.commit();
    world.gauntlet("init").refuses().says("--yes");
    let dry = world.gauntlet("init --dry-run --agent claude").exits(0);
    dry.says("command: make lint").says("Would create .claude/settings.json");
    world.gauntlet("init --yes --agent claude,codex").refuses().says(".codex/hooks.json");
    assert_eq!(world.sh("git status --short --ignored"), "");
    assert!(!world.path(".git/gauntlet").exists());
}

#[test]
fn an_agent_on_path_is_gated_but_reviews_only_on_request() {
    for (flag, has_review) in [("", false), ("--review", true)] {
        let world = project();
        world.program("codex", r#"echo called >>"$CONTROL/codex.calls""#);
        world.gauntlet(&format!("init --yes {flag}")).exits(0).says("Created .codex/hooks.json");
        assert_eq!(world.gauntlet("detect").stdout.contains("review:.:code-quality"), has_review);
        assert!(world.calls("codex").is_empty());
    }
}

#[test]
fn a_change_to_one_member_tests_those_that_may_use_it() {
    let world = project();
    world.program("npm", "true");
    world.write("package.json", r#"{"workspaces": ["packages/*"]}"#);
    for member in ["a", "b"] {
        let scripts = r#"{"scripts": {"lint": "eslint .", "test": "vitest"}}"#;
        world.write(format!("packages/{member}/package.json"), scripts);
    }
    world.commit();
    world.gauntlet("init --yes --no-hooks").exits(0);
    world.run().passes();
    world.write("packages/a/index.js", "export {};\n");
    let run = world.run().passes().says("packages/a:lint").lacks("packages/b:lint");
    run.says("packages/a:test").says("packages/b:test");
    for settings in ["eslint.config.js", ".prettierrc", "yarn.lock"] {
        world.write(settings, "{}\n");
        world.run().passes().says("packages/a:lint").says("packages/b:lint");
    }
}

#[test]
fn a_change_to_a_linters_settings_alone_runs_it() {
    let world = World::empty();
    world.program("ruff", "! grep T20 pyproject.toml");
    world.write("pyproject.toml", "[tool.ruff.lint]\n");
    world.write("a.py", "print(1)\n");
    world.sh("git init -qb main");
    world.commit();
    world.gauntlet("init --yes --no-hooks").exits(0);
    world.run().passes();
    world.append("pyproject.toml", "select = [\"T20\"]\n");
    world.run().fails().says("[FAIL]  check:.:lint");
}

#[test]
fn the_base_is_not_the_feature_branch_and_a_guess_says_so() {
    let pushed = |name| format!("git update-ref refs/remotes/origin/{name} HEAD");
    let (feature, commit) = ("git checkout -qb topic", "git commit -q --allow-empty -m more");
    for (steps, base) in [
        (format!("{} && git branch other && {feature}", pushed("live")), "live # a guess"),
        (format!("{} && {} && {feature}", pushed("live"), pushed("topic")), "live # a guess"),
        (feature.into(), "live # a guess"),
        (format!("{feature} && {commit} && git checkout -q live"), "live # a guess"),
        (format!("git branch develop && {feature}"), "develop # a guess"),
        (format!("git branch other && {feature}"), "topic # a guess"),
        (format!("git branch main && {feature}"), "main\n"),
        (pushed("live"), "live\n"),
    ] {
        let world = project();
        world.sh(&format!("git branch -m live && {steps}"));
        let init = world.gauntlet("init --yes --no-hooks").exits(0);
        assert_eq!(init.stdout.contains("a guess"), base.contains("a guess"), "{steps}");
        let config = world.read(".gauntlet/config.yml");
        assert!(config.contains(&format!("base_branch: {base}")), "{steps}: {config}");
    }
}

#[test]
fn tamper_alone_is_kept_out_of_ci() {
    let world = project();
    world.gauntlet("init --yes --no-hooks").exits(0);
    world.gauntlet("ci list-jobs").exits(0).says("secrets").lacks("tamper");
    world.run().passes().says("check:.:tamper");
}

#[test]
fn the_modeline_names_a_schema_that_takes_the_config_and_flags_slips() {
    let world = project();
    world.gauntlet("init --yes --agent claude --debug-mode").exits(0);
    let text = world.read(".gauntlet/config.yml");
    let (_, name) = text.lines().next().unwrap().split_once("$schema=").unwrap();
    let schema = document(&world, &format!(".gauntlet/{name}"));
    assert_eq!(schema, world.gauntlet("schema").json());
    let mut config = document(&world, ".gauntlet/config.yml");
    assert_eq!(schema_errors(&schema, &config), [""; 0]);
    config["entry_points"][0]["checks"][0] = json!({"lint": {"comand": "lint"}});
    assert_eq!(schema_errors(&schema, &config).len(), 1);

    let check = json!({"name": "lint", "command": "lint", "fix_instructions_file": "a.md"});
    assert_eq!(schema_errors(&world.gauntlet("schema gate").json(), &check), [""; 0]);
}

#[test]
fn completions_know_the_commands_and_the_agents() {
    let world = World::empty();
    world.write("completions.bash", world.gauntlet("completions bash").exits(0).stdout);
    let complete = "source completions.bash; COMP_WORDS=(gauntlet init --agent ge); COMP_CWORD=3; \
        _gauntlet gauntlet ge --agent; echo $COMPREPLY";
    assert_eq!(world.sh(&format!("bash -c '{complete}'")), "gemini");
}
