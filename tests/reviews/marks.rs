//! Marking findings, in their result file or by command.

use super::*;

fn failed() -> World {
    let world = reviewed("");
    world.finds(&[bug(), violation("src/a.txt", 3, "Three is odd.")]);
    world.run().fails();
    world
}

fn edit_result(world: &World, edit: impl Fn(&mut Value)) {
    let mut result: Value = serde_json::from_str(&world.read(RESULT_FILE)).unwrap();
    edit(&mut result);
    world.write(RESULT_FILE, format!("\u{feff}{result:#}").replace('\n', "\r\n"));
}

fn mark_all(world: &World, status: &str, reason: Value) {
    edit_result(world, |result| {
        for violation in result["violations"].as_array_mut().unwrap() {
            (violation["status"], violation["result"]) = (status.into(), reason.clone());
        }
    });
}

#[test]
fn skipping_every_finding_passes_with_a_warning_that_the_person_hears() {
    let world = failed();
    mark_all(&world, " Skipped", "On purpose".into());
    world.run().warns().says("0 fixed, 2 skipped, 0 failed");
    world.stop().tells("Four is wrong. (On purpose)");
    assert_eq!(world.asked("claude"), 1);
}

#[test]
fn ids_stay_the_same_across_marks_and_runs() {
    let world = failed();
    let ids = world.finding_ids();
    world.gauntlet(&format!("update-review fix {} 'Made it even'", ids[0])).exits(0);
    world.skip_finding(&ids[1]);
    assert_eq!(world.finding_ids(), ids);
    assert!(world.read(RESULT_FILE).contains("Made it even"));

    world.write("src/a.txt", "zero\none\ntwo\nthree\nfour\n");
    world.finds(&[with(violation("src/a.txt", 4, "Still odd."), "repeats", &*ids[0])]);
    world.run().fails().says("1 finding");
    assert_eq!(world.finding_ids(), ids);
}

#[test]
fn a_mark_needs_a_known_id_and_a_skip_a_reason() {
    let world = failed();
    world.gauntlet("findings fix 1").refuses().says("findings list");
    world.gauntlet(&format!("findings skip {}", world.finding_ids()[0])).refuses().says("--reason");
    mark_all(&world, "skipped", Value::Null);
    world.run().fails().says("2 findings").says("without a reason");
}

#[test]
fn a_malformed_result_file_is_named_and_grants_nothing() {
    let world = failed();
    mark_all(&world, "skipped", "On purpose".into());
    world.write(RESULT_FILE, world.read(RESULT_FILE).replace(']', ""));
    let malformed = format!("{RESULT_FILE} is malformed");
    world.gauntlet("findings list").refuses().says(&malformed);
    world.run().fails().says("2 findings").says(&malformed);
}

#[test]
fn no_other_edit_of_the_result_file_closes_a_finding() {
    let edits: [fn(&World); 4] = [
        |world| edit_result(world, |it| *it = json!({"status": "pass", "violations": []})),
        |world| mark_all(world, "wontfix", "No".into()),
        |world| mark_all(world, "fixed", "Trust me".into()),
        |world| std::fs::remove_file(world.path(RESULT_FILE)).unwrap(),
    ];
    for edit in edits {
        let world = failed();
        edit(&world);
        world.run().fails().says("2 findings");
        assert_eq!(world.asked("claude"), 1);
    }
}

#[test]
fn a_skip_holds_for_its_finding_but_not_for_the_same_words_on_new_code() {
    let world = reviewed("");
    world.finds(&[bug()]);
    world.run().fails();
    world.skip_finding(&world.finding_ids()[0]);
    world.write("src/a.txt", "FOUR\none\ntwo\nthree\nfour\n");
    world.finds(&[with(bug(), "line", 1)]);
    world.run().fails().says("src/a.txt:1: Four is wrong.");

    world.write("src/a.txt", "minus\nzero\none\ntwo\nthree\nfour\n");
    world.finds(&[with(bug(), "line", 6)]);
    world.run().warns().says("1 finding skipped");
}

#[test]
fn the_stop_hook_gives_the_finding_and_how_to_mark_it() {
    let world = failed();
    let reason = world.stop().blocks();
    assert!(reason.contains("Four is wrong.") && reason.contains(&world.finding_ids()[0]));
    assert!(reason.contains("gauntlet findings skip") && reason.contains("claude@1"));
}
