//! What the commands print, for people and for programs.

use serde_json::json;

use crate::support::{BINARY, Outcome, TWO_PACKAGES, World};

#[test]
fn a_piped_run_prints_plain_lines() {
    let world = World::new(TWO_PACKAGES);
    world.append("src/a.txt", "BAD");
    world.append("lib/c.txt", "fine");
    let printed = world.run().fails().stdout;
    assert_eq!(printed, world.read("gauntlet_logs/console.1.log"));
    assert_eq!(
        regex::Regex::new(r"\d+\.\d\ds").unwrap().replace_all(&printed, "T"),
        "\
[START] check:src:lint
[FAIL]  check:src:lint (T) - Exited with code 1
    Command: lint
    ./a.txt:4:BAD
    Log: gauntlet_logs/check_src_lint.1.log
[START] check:lib:lint
[PASS]  check:lib:lint (T)

Total: 0 fixed, 0 skipped, 1 failed
Status: Failed
"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_progress_and_colour_unless_no_color_is_set() {
    let world = World::new(TWO_PACKAGES);
    world.append("src/a.txt", "BAD");
    for (no_color, is_coloured) in [("", true), ("NO_COLOR=1", false)] {
        let shown =
            world.sh(&format!("TERM=xterm {no_color} script -qc '{BINARY} run' /dev/null || true"));
        assert!(shown.contains("Status: Failed") && !shown.contains("[START]"), "{shown}");
        assert_eq!(shown.contains("\u{1b}[31m"), is_coloured, "{shown}");
    }
    assert!(!world.read("gauntlet_logs/console.1.log").contains('\u{1b}'));
}

#[test]
fn json_is_one_document_on_stdout_whatever_happens() {
    let world = World::checking("lint, {hygiene: {plugin: hygiene}}");
    world.append("src/a.txt", "BAD ");
    let report = world.gauntlet("run --format json").exits(1).json();
    assert_eq!((&report["status"], &report["failed"]), (&json!("failed"), &json!(2)));
    assert!(report["jobs"][0]["output"].as_str().unwrap().contains("a.txt:4:BAD"));
    let finding = &report["jobs"][1]["findings"][0];
    assert_eq!((&finding["file"], &finding["line"]), (&json!("src/a.txt"), &json!(4)));
    assert_eq!(
        world.gauntlet("run --format json -g none").exits(2).json()["status"],
        "not_started"
    );
}

#[test]
fn detect_says_what_would_run_and_why_and_runs_nothing() {
    let world = World::new(TWO_PACKAGES);
    world.gauntlet("detect").exits(0).says("No changes detected.");
    world.sh("git mv src/a.txt src/z.txt");
    let base = world.sh("git rev-parse --short=10 HEAD");
    let detected = world.gauntlet("detect").exits(0).says("renamed  src/z.txt").lacks("check:lib");
    detected.says(&format!("check:src:lint runs from {base}: it has not passed yet"));
    assert!(world.calls("lint").is_empty() && !world.path("gauntlet_logs").exists());
}

#[test]
fn status_shows_where_each_job_stands() {
    let world = World::new(&format!("{TWO_PACKAGES}  - {{path: .gauntlet, checks: [lint]}}"));
    world.gauntlet("status").exits(0).says("Last run: none");
    world.append("src/a.txt", "BAD");
    world.append("lib/c.txt", "fine");
    world.run().fails();
    let status =
        world.gauntlet("status").exits(0).says("Last run: Failed").says("Failed attempts: 1 of 4");
    status
        .says("failing   check:src:lint\npassed    check:lib:lint\nuntouched check:.gauntlet:lint");
    world.append("lib/c.txt", "more");
    assert_eq!(world.gauntlet("status --format json").json()["jobs"][1]["standing"], "due");
}

#[test]
fn list_and_validate_describe_the_config() {
    let world = World::checking("lint, {tidy: {plugin: hygiene}}");
    let listed = world.gauntlet("list").exits(0).stdout;
    assert_eq!(
        listed,
        "Checks\n  lint  lint\n  tidy  plugin hygiene\nEntry points\n  .: lint, tidy\n"
    );
    assert_eq!(
        world.gauntlet("list --format json").json()["entry_points"][0]["checks"],
        json!(["lint", "tidy"])
    );
    world.gauntlet("validate").exits(0).says("All config files are valid.");
    world.configure(
        "entry_points: [{path: ., checks: [tidy: {plugin: hygiene, with: {disabel: []}}]}]",
    );
    world.gauntlet("validate").exits(1).says("disabel");
}

#[test]
fn a_run_from_a_subdirectory_finds_the_project() {
    let world = World::new(TWO_PACKAGES);
    world.append("src/a.txt", "BAD");
    Outcome::of(world.binary("run").current_dir(world.path("lib")), b"")
        .fails()
        .says("paths are relative to");
}

#[test]
fn the_example_in_the_readme_shows_its_finding() {
    let world = World::empty();
    world.sh(&format!(
        "git init -q && cp -R '{}/examples/shop' . && rm -rf shop/gauntlet_logs",
        env!("CARGO_MANIFEST_DIR")
    ));
    world.gauntlet("-C shop run --all").fails().says("prices.json:5: ").says("cost 345, not 570");
    world.write("shop/prices.json", "{\n  \"bread\": 320,\n  \"tea\": 250\n}\n");
    world.gauntlet("-C shop run --all").passes();
}
