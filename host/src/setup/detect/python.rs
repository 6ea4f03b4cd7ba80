//! The Python tools that a project configures or depends on.

use std::collections::BTreeSet;

use super::{Check, Dir, Role, parent};

pub const MANIFESTS: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"];

/// Files beside the manifest that name the tools in use.
const TOOL_LISTS: [&str; 4] =
    ["requirements-dev.txt", "dev-requirements.txt", "tox.ini", ".pre-commit-config.yaml"];

/// Each lock file, its project manager, and how to install from it.
const LOCK_FILES: [(&str, &str, &str); 3] = [
    ("uv.lock", "uv", "pipx install uv && uv sync --locked"),
    ("poetry.lock", "poetry", "pipx install poetry && poetry install"),
    ("pdm.lock", "pdm", "pipx install pdm && pdm sync"),
];

const SOURCES: &[&str] = &["**/*.py", "**/*.pyi"];

pub fn checks(dir: Dir<'_>) -> Vec<Check> {
    let has_sources = dir.files().any(|path| path.ends_with(".py"));
    if !has_sources || !MANIFESTS.iter().any(|name| dir.has(name)) {
        return Vec::new();
    }
    let declared = declarations(dir);
    let uses = |tool: &str, own_files: &[&str]| {
        declared.split(|c: char| !c.is_alphanumeric()).any(|word| word == tool)
            || own_files.iter().any(|name| dir.has(name))
    };
    let on_files = |role, command: &str, fix: Option<&str>| Check {
        fix: fix.map(|fix| tool(dir, role, &format!("{fix} {{files}}")).command),
        files: SOURCES,
        ..tool(dir, role, &format!("{command} {{files}}"))
    };

    let mut checks = Vec::new();
    if ["ruff.format", "ruff-format", "ruff format"].iter().any(|sign| declared.contains(sign)) {
        let format = "ruff format --force-exclude";
        checks.push(on_files(Role::Format, &format!("{format} --check"), Some(format)));
    } else if uses("black", &[]) {
        checks.push(on_files(Role::Format, "black --check", Some("black")));
    }
    if uses("ruff", &["ruff.toml", ".ruff.toml"]) {
        let lint = "ruff check --force-exclude";
        checks.push(on_files(
            Role::Lint,
            &format!("{lint} --no-fix"),
            Some(&format!("{lint} --fix")),
        ));
    } else if uses("flake8", &[".flake8"]) {
        checks.push(on_files(Role::Lint, "flake8", None));
    }
    if uses("mypy", &["mypy.ini", ".mypy.ini"]) {
        checks.push(tool(dir, Role::Types, if names_mypy_files(dir) { "mypy" } else { "mypy ." }));
    } else if uses("pyright", &["pyrightconfig.json"]) {
        checks.push(tool(dir, Role::Types, "pyright"));
    }
    checks.extend(tests(dir, uses("pytest", &["pytest.ini", "conftest.py"])));
    checks
}

pub fn install(dir: Dir<'_>) -> Option<&'static str> {
    let locked = LOCK_FILES.iter().find(|(lock, ..)| dir.has(lock)).map(|&(.., install)| install);
    locked.or_else(|| dir.has("requirements.txt").then_some("pip install -r requirements.txt"))
}

/// The text in which a project names its tools, less comments.
fn declarations(dir: Dir<'_>) -> String {
    let texts: Vec<_> =
        MANIFESTS.iter().chain(&TOOL_LISTS).filter_map(|name| dir.read(name)).collect();
    let lines = texts.iter().flat_map(|text| text.lines());
    // `profile = "black"` is isort's setting, and says nothing of black itself.
    let lines =
        lines.filter(|line| !line.starts_with("profile") && !line.starts_with("description"));
    lines.filter_map(|line| line.split('#').next()).collect::<Vec<_>>().join("\n")
}

fn names_mypy_files(dir: Dir<'_>) -> bool {
    let settings = dir.read_toml("pyproject.toml");
    let mypy = settings.as_ref().and_then(|settings| settings.get("tool")?.get("mypy"));
    mypy.is_some_and(|mypy| {
        ["files", "packages", "modules"].iter().any(|key| mypy.get(key).is_some())
    })
}

fn tests(dir: Dir<'_>, uses_pytest: bool) -> Option<Check> {
    let is_test = |path: &&str| {
        let stem = path.rsplit('/').next().and_then(|name| name.strip_suffix(".py"));
        stem.is_some_and(|stem| stem.starts_with("test") || stem.ends_with("_test"))
    };
    let files: Vec<&str> = dir.files().filter(is_test).collect();
    if files.is_empty() {
        return None;
    }
    if dir.has("manage.py") && !uses_pytest {
        return Some(tool(dir, Role::Test, "python3 manage.py test"));
    }
    // unittest passes when it finds nothing, so it is chosen only where it is sure to find everything.
    let folders: BTreeSet<&str> = files.iter().map(|path| parent(path)).collect();
    let is_unittest = |path: &&str| {
        !path.ends_with("_test.py") && dir.read(path).is_some_and(|text| text.contains("TestCase"))
    };
    if !uses_pytest && folders.len() == 1 && files.iter().all(is_unittest) {
        let folder = Some(parent(files[0])).filter(|folder| !folder.is_empty()).unwrap_or(".");
        let command = format!("python3 -m unittest discover -s {}", shlex::try_quote(folder).ok()?);
        return Some(tool(dir, Role::Test, &command));
    }
    // Unlike `pytest`, this also finds a package that is not installed.
    let command = tool(dir, Role::Test, "python3 -m pytest").command;
    Some(Check { command, ..tool(dir, Role::Test, "pytest") })
}

/// A check that runs `command` in the project's environment, which a hook does not have active.
fn tool(dir: Dir<'_>, role: Role, command: &str) -> Check {
    let program = command.split(' ').next().unwrap_or(command);
    let managed = dir.and_above().find_map(|above| {
        LOCK_FILES
            .iter()
            .find(|(lock, ..)| above.has(lock))
            .map(|&(_, manager, _)| (above, manager))
    });
    if let Some((root, manager)) = managed {
        let check = dir.check("python", role, manager, &format!("{manager} run {command}"));
        let shares_code = root.path != dir.path && role >= Role::Types;
        return Check {
            inputs: shares_code.then(|| root.input("**")).into_iter().collect(),
            ..check
        };
    }
    let check = dir.check("python", role, program, command);
    match [".venv", "venv"].iter().find(|venv| dir.on_disk(venv).join("bin").join(program).exists())
    {
        // By way of PATH, the same command also works where there is no such directory, as in CI.
        Some(venv) => Check {
            command: format!("PATH=\"{venv}/bin:$PATH\" {command}"),
            missing: None,
            ..check
        },
        None => check,
    }
}
