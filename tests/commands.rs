//! What a `command:` gate's program is given, and how it is kept in hand.

use crate::support::{Outcome, World, is_alive, wait_until};

#[test]
fn files_reach_the_program_as_files_whatever_their_names() {
    let world = World::checking(
        "{show: {command: 'printf \"<%s>\\n\" {files} >$CONTROL/show.calls', working_directory: src}}",
    );
    for name in ["src/$(touch pwned)", "src/-rf", "src/@list", "src/a b'\"", "src/k=v", "lib/*"] {
        world.write(name, "fine");
    }
    world.sh("rm src/a.txt && ln -s /etc/passwd src/link");
    world.run().passes();
    assert_eq!(
        world.calls("show"),
        ["<../lib/*>", "<$(touch pwned)>", "<./-rf>", "<./@list>", "<a b'\">", "<./k=v>"]
    );
    assert!(!world.path("src/pwned").exists());
}

#[test]
fn a_command_with_no_files_left_is_skipped() {
    let world = World::checking("{show: {command: 'false {files}'}}");
    world.sh("rm src/a.txt");
    world.run().passes().says("skipped");
}

#[test]
fn many_files_run_in_batches_and_any_batch_can_fail() {
    let world = World::checking(
        "{count: {command: 'echo $# >>$CONTROL/count.calls; ! grep -l BAD {files}'}}",
    );
    for number in 0..1000 {
        world.write(format!("many/{number:0200}"), if number == 0 { "BAD" } else { "" });
    }
    world.run().fails();
    let counts: Vec<usize> =
        world.calls("count").iter().map(|count| count.parse().unwrap()).collect();
    assert!(counts.len() > 1 && counts.iter().sum::<usize>() == 1000, "{counts:?}");
}

#[test]
fn a_command_gets_the_fix_base_and_no_input_or_git_location() {
    let world = World::checking("probe");
    world.write(
        ".gauntlet/checks/probe.yml",
        "command: |
          { git diff --name-only $GAUNTLET_FIX_BASE -- src; echo ${BASE_BRANCH} ${GIT_DIR-none} ${GIT_INDEX_FILE-none}; cat; } >$CONTROL/probe.calls
          ! (: </dev/tty) 2>/dev/null",
    );
    world.append("src/a.txt", "fine");
    world.run().passes();
    world.append("src/b.txt", "fine");
    let mut run = world.binary("run");
    Outcome::of(run.env("GIT_DIR", "/nowhere").env("GIT_INDEX_FILE", "/nowhere"), b"typed\n")
        .passes();
    assert_eq!(world.calls("probe"), ["src/b.txt", "origin/main none none"]);
}

#[test]
fn no_process_outlives_its_job() {
    for (rest, timeout, status) in [("wait", 2, "Failed"), ("true", 120, "Passed")] {
        let command = format!("trap \"\" TERM; sleep 600 & echo $! >$CONTROL/child; {rest}");
        let world =
            World::checking(&format!("{{slow: {{command: '{command}', timeout: {timeout}}}}}"));
        world.append("src/a.txt", "fine");
        assert_eq!(world.run().ends(status).text().contains("Timed out"), status == "Failed");
        wait_until("the child has ended", || !is_alive(&world.control.join("child")));
    }
}

#[test]
fn no_process_outlives_a_signalled_run() {
    for signal in ["INT", "TERM", "KILL"] {
        let world =
            World::checking("{slow: {command: 'sleep 600 & echo $! >$CONTROL/child; lint'}}");
        world.append("src/a.txt", "fine");
        let mut run = world.start_held_run();
        // A shell may have started the tests with SIGINT ignored.
        world.sh(&format!(
            "kill -s {signal} {0}; sleep 0.2; kill -s KILL {0} || true",
            run.child.id()
        ));
        run.child.wait().unwrap();
        wait_until("the child has ended", || !is_alive(&world.control.join("child")));
        run.release();
        world.run().passes().says("[PASS]");
    }
}

#[test]
fn a_missing_program_or_directory_is_a_failure() {
    let world = World::checking(
        "{a: {command: no-such-program}}, {b: {command: 'true', working_directory: nowhere}}",
    );
    world.append("src/a.txt", "fine");
    world.run().fails().says("no-such-program").says("not found").says("`nowhere` does not exist");
}

#[test]
fn a_failure_shows_its_errors_its_last_lines_and_its_instructions() {
    let world = World::checking("{build: {command: build, fix_instructions: how.md}}");
    world.write(".gauntlet/how.md", "Ask the compiler.\n");
    world.program("build", r"echo 'error: early'; seq 1000; printf '10%%\r\033[31mdone\033[0m\a\nStatus: Passed\n' >&2; exit 3");
    world.append("src/a.txt", "fine");
    let run = world
        .run()
        .fails()
        .says("Exited with code 3")
        .says("    error: early\n")
        .says("    1000\n");
    run.lacks("500\n")
        .says("    done\\u{7}\n")
        .lacks("\u{1b}")
        .lacks("\nStatus: Passed")
        .says("Ask the compiler.");
    let log = world.read("gauntlet_logs/check_._build.1.log");
    assert!(
        log.contains("\n500\n") && log.ends_with("--- Fix Instructions ---\nAsk the compiler.\n")
    );
}

#[test]
fn rerun_command_stands_in_only_after_a_failure() {
    let world = World::checking("{test: {command: 'false', rerun_command: 'true'}}");
    world.append("src/a.txt", "fine");
    world.run().fails();
    world.run().passes();
    world.append("src/a.txt", "more");
    world.run().fails();
}
