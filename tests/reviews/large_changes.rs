//! Changes that do not fit in one call.

use std::collections::BTreeSet;

use super::*;

/// Five megabytes in five files, each line unlike the rest.
fn add_five_megabytes(world: &World) -> BTreeSet<String> {
    let mut added = BTreeSet::new();
    for file in 0..5 {
        let lines = Vec::from_iter((0..10_000).map(|n| format!("line {file} {n:05} {:87}.", "")));
        world.write(format!("src/big{file}.txt"), lines.join("\n") + "\n");
        added.extend(lines);
    }
    added
}

#[test]
fn a_change_past_the_cap_is_refused_by_name_and_costs_nothing() {
    let world = reviewed("");
    add_five_megabytes(&world);
    world.run().errs().says("nothing was reviewed").says("src/big4.txt").says("`max_calls`");
    world.stop().tells("nothing was reviewed");
    assert_eq!(world.asked("claude"), 0);
}

#[test]
fn under_a_higher_cap_every_line_is_read_and_any_call_can_fail_it() {
    let world = reviewed("max_calls: 40");
    let added = add_five_megabytes(&world);
    world.finds_as("other", &[violation("src/big3.txt", 9001, "Deep inside.")]);
    let script = r#"if grep -q '^+line 3 09000' "$CONTROL/prompt.$$"; then me=$CONTROL/other; fi"#;
    world.meanwhile("claude", script);
    world.run().fails().says("src/big3.txt:9001: Deep inside.");

    let mut read = BTreeSet::new();
    for name in world.names("../control").iter().filter(|name| name.starts_with("prompt.")) {
        let prompt = world.read(world.control.join(name));
        assert!(prompt.len() < 210_000);
        let lines = prompt.lines().filter(|line| line.starts_with("+line "));
        read.extend(lines.map(|line| line[1..].to_owned()));
    }
    assert!(read == added);
}

#[test]
fn one_call_without_an_answer_keeps_the_review_from_passing() {
    let world = reviewed("max_diff_bytes: 1000\ncli_preference: [claude]");
    world.write("src/long.txt", "a line\n".repeat(300) + "last\n");
    world.meanwhile("claude", r#"if grep -q '^+last' "$CONTROL/prompt.$$"; then exit 1; fi"#);
    world.run().errs();
    assert!(world.asked("claude") > 2);
}

#[test]
fn what_is_left_out_is_named() {
    let world = reviewed("");
    world.write("src/logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\xff\xfe");
    world.write("src/Cargo.lock", "version = 4\n");
    world.run().passes().says("not reviewed: src/Cargo.lock (lock file), src/logo.png (binary)");
    assert!(!world.last_prompt().contains("version = 4"));
}
