//! In every kind of repository, gauntlet sees the changes that git does, or says why it cannot.

mod clones;
mod files;
mod layouts;

use crate::support::World;
use crate::support::git::AS_COMMITTED;

/// A command and a sandboxed gate, both of which fail on a line that says BAD.
const CONFIG: &str = "\
entry_points:
  - path: .
    checks:
      - each: {command: '! grep -s BAD {files}'}
      - rules: {plugin: patterns, with: {rules: [{name: bad, forbid: BAD, message: Bad.}]}}
";

/// A repository that `git init OPTIONS` made, after `setup` and a commit on `main`, on a new branch.
fn branched(options: &str, setup: &str) -> World {
    let world = World::with_git_init(options, CONFIG);
    world.sh(setup);
    world.commit();
    world.sh("git switch -qc feature");
    world
}

/// The paths that the next run would hand to `each`, with both sides of a rename.
#[track_caller]
fn changes(world: &World) -> Vec<String> {
    let detected = world.untouched_by(|| world.gauntlet("detect --no-cache --format json"));
    let detected = detected.exits(0).json();
    let changes = detected["jobs"][0]["changes"].as_array().into_iter().flatten();
    let sides = changes.flat_map(|change| [&change["path"], &change["old_path"]]);
    let mut paths: Vec<_> = sides.filter_map(|path| path.as_str().map(String::from)).collect();
    paths.sort();
    paths
}

/// Fails unless gauntlet and git agree that just these paths differ from `base`.
#[track_caller]
fn assert_changes(world: &World, base: &str, expected: &[&str]) {
    let listed = world.sh(&format!(
        "{AS_COMMITTED} as_committed
        git diff-index -z --cached --relative --name-only --ignore-submodules=none {base}"
    ));
    assert_eq!(Vec::from_iter(listed.split_terminator('\0')), expected, "git disagrees");
    // The second snapshot is made from the first.
    for _ in 0..2 {
        assert_eq!(changes(world), expected);
    }
}

/// Goes through a day's work on a branch that does not yet differ from `base`.
#[track_caller]
fn assert_works(world: &World, base: &str) {
    let run = || world.untouched_by(|| world.run());
    assert_changes(world, base, &[]);
    world.sh("echo more >>src/a.txt && git commit -qam more && rm src/b.txt && echo BAD >src/new");
    assert_changes(world, base, &["src/a.txt", "src/b.txt", "src/new"]);
    run().fails().says("src/new:BAD").says("src/new:1: Bad.");
    world.write("src/new", "fine\n");
    run().passes();
    world.commit();
    run().passes().lacks("[START]");
    world.append("src/a.txt", "BAD");
    run().fails().says("src/a.txt:5: Bad.");
}
