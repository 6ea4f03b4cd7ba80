//! Whatever is done to a working tree, the quick snapshot equals git's own.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{CONFIG, Route, settle, snapshot};
use crate::support::World;
use crate::support::seeded::for_all;

const ACTIONS: &str = include_str!("actions.sh");
/// Few enough that files, links and directories keep taking each other's places.
const PATHS: &[&str] =
    &["a", "b", "c.x", "a/a", "a/b", "a/c.x", "a/a/a", "a/a/c.x", "a/b/b", "b/a", "b/c.x", "a.x"];
const CONTENTS: &[&str] = &["one\\n", "two\\n", "one\\r\\n", "$Id: x $\\n", ""];
const IGNORE_FILES: &[&str] = &[
    ".gitignore",
    "a/.gitignore",
    "a/a/.gitignore",
    "$TOP/.gitignore",
    "$TOP/.git/info/exclude",
    "$HOME/.config/git/ignore",
    "$HOME/chosen-ignore",
];
const IGNORE_RULES: &[&str] =
    &["", "*.x", "a/", "b", "a/*\\n!a/b", "!c.x", "b/\\n*.x", "?\\n!p", ".gitignore"];
const ATTRIBUTE_FILES: &[&str] = &[
    ".gitattributes",
    "a/.gitattributes",
    "$TOP/.gitattributes",
    "$TOP/.git/info/attributes",
    "$HOME/.config/git/attributes",
    "$HOME/chosen-attributes",
];
const ATTRIBUTE_RULES: &[&str] =
    &["", "* text=auto", "*.x text", "? filter=upper", "*.x ident", "* -text"];
const SETTINGS: &[&str] = &[
    "core.autocrlf true",
    "core.autocrlf false",
    "core.fileMode false",
    "core.fileMode true",
    "core.excludesFile '~/chosen-ignore'",
    "core.attributesFile '~/chosen-attributes'",
];
const ON_A_PATH: &[&str] = &[
    "git add",
    "git add -f",
    "git add -f -N",
    "git rm -r -f --cached",
    "git checkout HEAD --",
    "overlook --assume-unchanged",
    "git update-index --no-assume-unchanged",
    "overlook --skip-worktree",
    "git update-index --chmod=+x",
    "conflict",
];
const ON_THE_REPOSITORY: &[&str] = &[
    "git status",
    "git add -u",
    "git add -A .",
    "git commit -m work",
    "git reset",
    "git reset --soft HEAD~",
    "git update-index --index-version 4",
    "git gc --prune=now",
];

/// One line of shell.
fn action() -> impl Strategy<Value = String> {
    let call = |verbs: &[&'static str], arguments: &'static [&str]| {
        (select(verbs.to_vec()), select(PATHS), select(arguments))
            .prop_map(|(verb, path, argument)| format!("{verb} {path} '{argument}'"))
    };
    let on_a_path = |verbs: &'static [&str]| {
        (select(verbs), select(PATHS)).prop_map(|(verb, path)| format!("{verb} {path}"))
    };
    let rules = |files: &'static [&str], rules: &'static [&str]| {
        (select(files), select(rules))
            .prop_map(|(file, rule)| format!("printf '%b\\n' '{rule}' >{file}"))
    };
    prop_oneof![
        14 => call(&["write", "replace"], CONTENTS),
        5 => on_a_path(&["disguise"]),
        3 => on_a_path(&["stage_old"]),
        5 => on_a_path(&["rm -rf", "directory"]),
        2 => call(&["mode"], &["+x", "-x"]),
        2 => call(&["link"], &["a", "b", "nowhere"]),
        3 => call(&["move"], PATHS),
        1 => on_a_path(&["repository"]),
        3 => rules(IGNORE_FILES, IGNORE_RULES),
        2 => rules(ATTRIBUTE_FILES, ATTRIBUTE_RULES),
        1 => select(SETTINGS).prop_map(|setting| format!("git config {setting}")),
        4 => on_a_path(ON_A_PATH),
        4 => select(ON_THE_REPOSITORY).prop_map(String::from),
        2 => Just("rm -r \"$TOP/.git/gauntlet\"".into()),
    ]
}

fn world(is_nested: bool) -> World {
    let mut world = World::empty();
    world.env.insert("TOP".into(), world.repo.display().to_string());
    world.sh("git init -q --template= && mkdir -p .git/info p ~/.config/git \
        && git config filter.upper.clean 'tr a-z A-Z'");
    if is_nested {
        world.repo.push("p");
    }
    world.configure(CONFIG);
    for path in ["a/a/a", "a/a/c.x", "a/b", "a/c.x", "b/a", "c.x"] {
        world.write(path, "old\n");
    }
    // The index vouches only for files that are older than itself.
    world.sh("touch -t 202001010000 a/a/* a/b c.x");
    world.commit();
    world
}

#[test]
#[expect(clippy::print_stderr, reason = "a long run by hand shows how much it covered")]
fn the_quick_snapshot_equals_gits_own() {
    let (quick, full) = (Cell::new(0), Cell::new(0));
    // A round that does not settle leaves its edits within the clock tick of the snapshot.
    let round = (vec(action(), 0..4), prop::bool::weighted(0.8));
    for_all(12, (prop::bool::weighted(0.3), vec(round, 1..30)), |(is_nested, rounds)| {
        let world = world(is_nested);
        for (actions, settles) in rounds {
            world.sh(&format!("set +e\n{ACTIONS}\n{}\ntrue", actions.join("\n")));
            if settles {
                settle();
            }
            let count = if snapshot(&world) == Route::Quick { &quick } else { &full };
            count.set(count.get() + 1);
        }
    });
    let routes = format!("{} snapshots were quick and {} were full", quick.get(), full.get());
    assert!(quick.get() * 2 > full.get(), "{routes}");
    eprintln!("{routes}");
}
