//! Clones that lack part of their history, and repositories that have lost some.

use super::{assert_changes, assert_works, branched};
use crate::support::World;

/// A clone of a repository whose `feature` and `main` have each gone one commit further.
fn cloned(options: &str) -> World {
    let mut world = branched("", "git config uploadpack.allowFilter true; seq 3 >lib/c.txt");
    world.sh("echo more >>lib/c.txt && git commit -qam ours && git switch -q main \
        && echo theirs >lib/c.txt && git commit -qam theirs");
    world.sh(&format!(r#"git clone -q {options} "file://$PWD" ../clone"#));
    world.repo = world.root.join("clone");
    world
}

#[test]
fn a_shallow_clone_works_from_its_tip() {
    let world = cloned("--depth=1");
    world.sh("git switch -qc work");
    assert_works(&world, "origin/main");
}

#[test]
fn a_shallow_clone_without_the_merge_base_says_how_to_fetch_it() {
    let world = cloned("--depth=1 --no-single-branch --branch feature");
    world.run().refuses().says("git fetch --unshallow");
    world.sh("git fetch -q --unshallow");
    assert_changes(&world, "origin/main~", &["lib/c.txt"]);
}

#[test]
fn a_clone_of_one_branch_says_that_it_lacks_the_base() {
    let world = cloned("--depth=1 --branch feature");
    world.gauntlet("run --base-branch main").refuses().says("`main` does not exist");
}

#[test]
fn partial_clones_fetch_what_they_lack() {
    for filter in ["blob:none", "tree:0"] {
        let world = cloned(&format!("--filter={filter} --branch feature"));
        assert_ne!(world.sh("git rev-list --objects --missing=print --all | grep -c '^?'"), "0");
        world.append("lib/c.txt", "BAD");
        world.untouched_by(|| world.run()).fails().says("lib/c.txt:5: Bad.");
        assert_changes(&world, "origin/main~", &["lib/c.txt"]);
    }
}

#[test]
fn a_partial_clone_that_cannot_fetch_does_not_pass() {
    let world = cloned("--filter=blob:none --branch feature");
    world.sh("git remote set-url origin ../gone && echo BAD >>lib/c.txt");
    world.gauntlet("run --gate rules").errs().says("../gone");
}

#[test]
fn a_clone_that_borrows_its_objects() {
    assert_works(&cloned("--reference ."), "origin/main");
}

#[test]
fn a_pass_whose_snapshot_git_has_partly_dropped_is_no_obstacle() {
    // The snapshot's commit is loose and stays. What is packed goes: trees and blobs, or blobs alone.
    for edit in ["true", "echo more >>src/b.txt"] {
        let world = branched("", "true");
        world.sh(&format!("echo gone >>src/a.txt && git commit -qam gone && git gc -q && {edit}"));
        world.run().passes();
        world.sh("git reset -q --hard main && git reflog expire --expire=now --all \
            && git repack -adq && echo BAD >>src/a.txt");
        world.run().fails().says("src/a.txt:4: Bad.");
    }
}
