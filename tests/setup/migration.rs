//! Projects as Agent Gauntlet 0.6 and agent-validator 1.10 have them.

use serde_json::json;

use crate::support::World;

/// A stand-in for Claude Code that notes how it was called, and objects to a line that says DUBIOUS.
fn with_reviewer(world: World) -> World {
    let answer = |answer| json!({"type": "result", "is_error": false, "structured_output": answer});
    let finding = json!({"file": "src/a.txt", "line": 4, "issue": "Dubious", "fix": "Decide", "priority": "high"});
    world.write(
        "../control/fail",
        answer(json!({"status": "fail", "violations": [finding]})).to_string(),
    );
    world.write("../control/pass", answer(json!({"status": "pass", "violations": []})).to_string());
    world.program(
        "claude",
        r#"cd "$CONTROL"; echo "$*" >>claude.calls; cat >prompt
        if grep -q '^+DUBIOUS' prompt; then cat fail; else cat pass; fi"#,
    );
    world
}

#[test]
fn an_agent_gauntlet_project_runs_unchanged() {
    let world = with_reviewer(World::new(
        "name: shop
base_branch: origin/main
log_dir: gauntlet_logs
allow_parallel: true
max_retries: 2
rerun_new_issue_threshold: high
cli:
  default_preference: [claude, github-copilot, cursor]
  check_usage_limit: true
debug_log: {enabled: true, max_size_mb: 1}
stop_hook: {enabled: true, run_interval_minutes: 0}
logging: {level: debug, console: {enabled: true, format: pretty}, file: {enabled: true, format: text}}
entry_points:
  - {path: src, exclude: ['**/*.md'], checks: [lint, base]}
  - {path: ., reviews: [code-quality]}
",
    ));
    world.write(".gitignore", "gauntlet_logs\n");
    world.write(".gauntlet/run_gauntlet.md", "Run agent-gauntlet.\n");
    world.write(".gauntlet/fix.md", "Remove the word.\n");
    world.write(
        ".gauntlet/checks/lint.yml",
        "name: lint\ncommand: lint\nfail_fast: true\ntimeout: 60\nfix_instructions: fix.md\n",
    );
    world.write(".gauntlet/checks/base.yaml", "command: test ${BASE_BRANCH} = origin/main\nworking_directory: .\nparallel: true\nrun_in_ci: true\nrun_locally: true\n");
    world.write(
        ".gauntlet/reviews/code-quality.md",
        "---\nnum_reviews: 1\ncli_preference:\n  - claude\n---\n\n# Look for bugs\n",
    );
    // What the old tool leaves behind: its state, a stale lock and a failed run's log.
    let head = world.sh("git rev-parse HEAD");
    let state = json!({"last_run_completed_at": "2026-01-27T10:00:00.000Z", "branch": "feature", "commit": head, "working_tree_ref": head});
    world.write("gauntlet_logs/.execution_state", state.to_string());
    world.write("gauntlet_logs/.gauntlet-run.lock", "12345");
    world.write("gauntlet_logs/check_src_lint.1.log", "Result: fail");

    world.gauntlet("validate").exits(0).lacks("unknown key");
    world.append("src/a.txt", "BAD");
    assert!(world.stop_with_interval().blocks().contains("Remove the word."));
    world.write("src/a.txt", "one\ntwo\nthree\nfine\n");
    world.gauntlet("run -b origin/main").passes().says("review:.:code-quality (claude@1)");
    assert!(world.read("../control/prompt").contains("Look for bugs"));
    assert!(world.read("gauntlet_logs/.debug.log").contains("RUN_END status=pass"));
}

#[test]
fn files_as_people_save_them_read_like_clean_ones_or_name_the_cause() {
    let world = World::new("cli: {default_preference: [claude]}\nentry_points: [{path: .}]\n");
    for newline in ["\r\n", "\r"] {
        let review = "\u{feff}---\ncli_preference: [codex] # préféré\n---\nLook.\n";
        world.write(".gauntlet/reviews/r.md", review.replace('\n', newline));
        world.gauntlet("list").exits(0).says("reviewed by codex");
    }
    world.configure("max_retries:\u{a0}2\nentry_points: [{path: .}]\n");
    world.gauntlet("list").refuses().says("no-break space");
    world.configure("```yaml\nentry_points: [{path: .}]\n```\n");
    world.gauntlet("list").refuses().says("Markdown fence");
}

fn validator_project() -> World {
    let world = with_reviewer(World::new(""));
    world.sh("git rm -rq .gauntlet");
    world.write(
        ".validator/config.yml",
        "base_branch: origin/main
max_previous_logs: 2
debug_log: {max_size_mb: 5}
cli:
  adapters:
    claude: {allow_tool_use: false, thinking_budget: low, model: haiku}
entry_points:
  - path: src
    checks:
      - lint: {command: lint, rerun_command: 'echo again; lint', working_directory: entrypoint, fix_with_skill: tidy}
    reviews:
      - all: {builtin: all-reviewers, model: opus}
      - task: {builtin: task-compliance, enabled: false}
  - {path: lib, checks: [lint], reviews: [house]}
",
    );
    world.write(".validator/reviews/house.yml", "prompt_file: prompts/house.md\n");
    world.write(".validator/prompts/house.md", "House rules.\n");
    world
}

#[test]
fn an_agent_validator_project_runs_unchanged() {
    let world = validator_project();
    world.gauntlet("validate").exits(0).lacks("unknown key");
    world.append("lib/c.txt", "BAD");
    world.gauntlet("check").fails().says("`tidy` skill").lacks("again");
    world.gauntlet("check").fails().says("again");
    for edit in ["one", "two", "three"] {
        world.write("lib/c.txt", edit);
        world.run().passes();
    }
    assert!(world.read("../control/prompt").contains("House rules."));
    assert_eq!(world.names("validator_logs"), ["previous", "previous.1"]);
    assert!(world.path("validator_logs/.debug.log").exists());

    world.write("src/a.txt", "new\n");
    world.write("../task.md", "Write something new.");
    world.gauntlet("review -g task -e task --context-file ../task.md").passes();
    assert!(world.read("../control/prompt").contains("Write something new."));
    assert!(world.calls("claude").iter().all(|call| call.contains("--model haiku")));
    world.gauntlet("init --yes --agent claude").exits(0).says("Keeping .validator/config.yml");
    assert!(!world.path(".gauntlet").exists());
}

#[test]
fn an_orchestrator_reads_the_report_and_marks_its_findings() {
    let world = validator_project();
    let report = |code| {
        let report = world.gauntlet("run --report").exits(code).stdout;
        assert_eq!(world.read("validator_logs/report.txt"), report);
        report
    };
    world.append("src/a.txt", "DUBIOUS BAD");
    assert!(report(1).starts_with("Status: Failed\n\n## CHECK FAILURES\n\n[FAIL]  check:src:lint"));
    world.write("src/a.txt", "one\ntwo\nthree\nDUBIOUS\n");
    let reviewed = report(1);
    assert!(reviewed.starts_with("Status: Failed\n\n## REVIEW VIOLATIONS\n"), "{reviewed}");
    let (id, rest) = reviewed.split_once("    #").unwrap().1.split_once(' ').unwrap();
    assert!(rest.starts_with("[high] src/a.txt:4: Dubious"), "{reviewed}");
    world.gauntlet("update-review list").exits(0).says(id);
    world.gauntlet(&format!("update-review skip {id} 'It is meant'")).exits(0);
    assert!(report(0).starts_with("Status: Passed with warnings\n\n## WARNINGS\n"));

    world.append("src/a.txt", "BAD");
    world.run().fails();
    assert!(!world.path("validator_logs/report.txt").exists());
}
