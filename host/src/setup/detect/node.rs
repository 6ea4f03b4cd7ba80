//! The scripts of `package.json`, run by the project's package manager.

use serde_json::Value;

use super::{Check, Dir, Role};

pub const MANIFEST: &str = "package.json";

/// Each lock file, its package manager, and how to install from it.
const LOCK_FILES: [(&str, &str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm", "corepack enable && pnpm install --frozen-lockfile"),
    ("yarn.lock", "yarn", "corepack enable && yarn install --frozen-lockfile"),
    ("bun.lock", "bun", "npm install --global bun && bun install --frozen-lockfile"),
    ("bun.lockb", "bun", "npm install --global bun && bun install --frozen-lockfile"),
    ("package-lock.json", "npm", "npm ci"),
];

/// The usual names of the script that checks, and of the one that mends.
const SCRIPTS: [(Role, &[&str], &[&str]); 4] = [
    (
        Role::Format,
        &["format:check", "fmt:check", "check:format", "format-check", "prettier:check"],
        &["format:fix", "format:write", "format", "fmt"],
    ),
    (Role::Lint, &["lint:check", "lint"], &["lint:fix"]),
    (Role::Types, &["typecheck", "type-check", "check-types", "check:types", "tsc"], &[]),
    (Role::Test, &["test", "test:ci", "test:unit"], &[]),
];

/// Words of a script that rewrites files or never ends.
const NOT_A_CHECK: [&str; 4] = ["--fix", "--write", "--watch", "--watchAll"];

/// Words of a root script that runs the members' scripts.
const RECURSIVE: [&str; 9] =
    ["turbo", "nx", "lerna", "workspaces", "--workspaces", "-ws", "-r", "--recursive", "--filter"];

pub fn checks(dir: Dir<'_>) -> Vec<Check> {
    let Some(package) = manifest(dir) else { return Vec::new() };
    let manager = manager(dir);
    let run = |script: &str| format!("{manager} run {script}");
    let workspace = dir.and_above().skip(1).find_map(|above| {
        let root = manifest(above)?;
        let is_workspace = above.has("pnpm-workspace.yaml") || root.get("workspaces").is_some();
        is_workspace.then_some((above, root))
    });
    let check = |(role, names, fixes): (Role, &[&str], &[&str])| {
        let (name, body) = check_script(&package, names)?;
        let inputs = match &workspace {
            None => Vec::new(),
            Some((_, root)) if runs_members(root, names) => return None,
            // One member can break another's types and tests.
            Some((root, _)) if role >= Role::Types => vec![root.input("**")],
            Some((root, _)) => vec![root.input(MANIFEST)],
        };
        let watches_outside_ci = body.contains("react-scripts test");
        let command = format!("{}{}", if watches_outside_ci { "CI=true " } else { "" }, run(name));
        let fix = fixes.iter().find(|name| package["scripts"][name].is_string());
        let fix = fix.map(|name| run(name));
        Some(Check { fix, inputs, ..dir.check("js", role, manager, &command) })
    };
    SCRIPTS.into_iter().filter_map(check).collect()
}

pub fn install(dir: Dir<'_>) -> Option<&'static str> {
    LOCK_FILES.iter().find(|(lock, ..)| dir.has(lock)).map(|&(.., install)| install)
}

fn manifest(dir: Dir<'_>) -> Option<Value> {
    serde_json::from_str(&dir.read(MANIFEST)?).ok()
}

fn manager(dir: Dir<'_>) -> &'static str {
    let chosen_in = |dir: Dir<'_>| {
        let package = manifest(dir)?;
        let named = package["packageManager"].as_str().and_then(|spec| spec.split('@').next());
        let by_name = LOCK_FILES.iter().find(|(_, manager, _)| named == Some(manager));
        by_name.or_else(|| LOCK_FILES.iter().find(|(lock, ..)| dir.has(lock)))
    };
    dir.and_above().find_map(chosen_in).map_or("npm", |&(_, manager, _)| manager)
}

/// The name and body of the first of these scripts that is fit to be a check.
fn check_script<'a>(package: &'a Value, names: &[&'a str]) -> Option<(&'a str, &'a str)> {
    let scripts = names.iter().filter_map(|name| Some((*name, package["scripts"][name].as_str()?)));
    scripts.into_iter().find(|(_, body)| {
        !body.trim().is_empty()
            && !body.contains("no test specified")
            && !has_word(body, &NOT_A_CHECK)
    })
}

fn runs_members(root: &Value, names: &[&str]) -> bool {
    check_script(root, names).is_some_and(|(_, body)| has_word(body, &RECURSIVE))
}

fn has_word(script: &str, words: &[&str]) -> bool {
    script.split_whitespace().any(|word| words.contains(&word))
}
