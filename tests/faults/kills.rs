//! SIGKILL at seeded moments. `GAUNTLET_TEST_KILLS` says how many.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

use serde_json::json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{busy_world, users_files};
use crate::support::{Outcome, World, wait_until};

/// Has `lint` leave a process behind for gauntlet to end, and take long enough to be hit.
const DURING: &str = r#"sleep 600 & echo "$!" >>"$CONTROL/pids.calls"; sleep 0.02"#;

fn has_orphans(world: &World) -> bool {
    let listed =
        world.sh(&format!("ps -o stat=,args= -p {} || true", world.calls("pids").join(",")));
    listed.lines().any(|line| !line.trim().starts_with('Z') && line.ends_with("sleep 600"))
}

/// A child that was forked just before the kill shares the lock until it is given a processor.
fn next_run(world: &World) -> Outcome {
    let mut run = None;
    wait_until("the lock is free", || !run.insert(world.run()).stderr.contains("in progress"));
    run.unwrap()
}

#[test]
fn a_kill_at_any_moment_earns_no_pass_and_harms_nothing() {
    let kills = std::env::var("GAUNTLET_TEST_KILLS").map_or(20, |it| it.parse().unwrap());
    let world = busy_world();
    world.write(world.control.join("during"), DURING);
    world.run().passes();
    let mut span = std::time::Duration::from_millis(200);

    let mut landed = 0;
    for round in 0u64.. {
        let draw = |what: &str, range: u64| xxh3_64_with_seed(what.as_bytes(), round) % range;
        let mut is_sound = true;
        for package in ["src", "lib"] {
            let is_bad = draw(package, 3) == 0;
            let file = ["b.txt", "new.txt"][draw("file", 2) as usize];
            world.sh(&format!("rm -f {package}/new.txt; echo {round} >{package}/b.txt"));
            world.append(format!("{package}/{file}"), if is_bad { "BAD" } else { "good" });
            is_sound &= !is_bad;
        }
        let before = users_files(&world);

        let mut command = world.binary(["run", "stop-hook"][draw("command", 2) as usize]);
        let mut child = command.env("GAUNTLET_STOP_HOOK_INTERVAL_MINUTES", "0").spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(&world.payload(json!({})));
        std::thread::sleep(span * draw("moment", 1000) as u32 / 1000);
        child.kill().unwrap();
        let was_hit = child.wait().unwrap().signal().is_some();
        landed += u32::from(was_hit);

        let began = Instant::now();
        let run = next_run(&world);
        // The moments follow the length of a run, whatever the machine and its load.
        span = if was_hit { span.max(began.elapsed()).mul_f32(1.05) } else { span.mul_f32(0.8) };
        assert!(!run.stderr.contains("damaged"), "round {round}\n{run}");
        run.ends(if is_sound { "Passed" } else { "Failed" });
        assert_eq!(users_files(&world), before, "round {round}");
        if landed == kills {
            break;
        }
    }
    wait_until("every program has ended", || !has_orphans(&world));
    world.sh("git fsck --no-dangling && ! ls -A gauntlet_logs | grep partial");
}

#[test]
fn what_a_kill_left_in_the_git_directory_is_swept_up() {
    let world = busy_world();
    world.run().passes();
    world.sh(
        "cd .git/gauntlet && mkdir .gauntlet-old.partial && touch .gauntlet-old.partial/index \
        && touch .gauntlet-in-use.partial && touch -t 200001010000 .gauntlet-old.partial",
    );
    world.write("src/another.txt", "new\n");
    world.run().passes();
    assert_eq!(world.sh("ls -A .git/gauntlet | grep partial"), ".gauntlet-in-use.partial");
}
