//! Go modules and workspaces.

use super::{Check, Dir, Role};

pub const MANIFEST: &str = "go.mod";

pub fn checks(dir: Dir<'_>) -> Vec<Check> {
    if !dir.has(MANIFEST) {
        return Vec::new();
    }
    let check = |role, program, command| dir.check("go", role, program, command);
    let workspace = dir.and_above().find(|above| above.has("go.work"));
    let siblings = workspace.filter(|workspace| workspace.path != dir.path);
    vec![
        Check {
            fix: Some("gofmt -w {files}".into()),
            files: &["**/*.go"],
            // gofmt exits 0 whatever it lists.
            ..check(Role::Format, "gofmt", "! gofmt -l {files} 2>&1 | grep .")
        },
        check(Role::Lint, "go", "go vet ./..."),
        Check {
            inputs: siblings.map(|workspace| workspace.input("**")).into_iter().collect(),
            ..check(Role::Test, "go", "go test ./...")
        },
    ]
}
