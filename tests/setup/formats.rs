use quick_xml::events::Event;
use serde_json::{Value, json};

use super::schema_errors;
use crate::support::World;

const ODD_NAME: &str = "a,b %0A<é>&\".txt";

/// A project in `app/` with a finding in an oddly named file, and a command whose output is markup.
fn project() -> World {
    let mut world = World::new("");
    world.repo.push("app");
    world.configure(
        "entry_points: [{path: ., checks: [\
            hygiene: {plugin: hygiene, with: {disable: [windows-name]}}, \
            noisy: {command: noisy}, later: {command: lint, needs: [noisy]}, \
            optional: {command: 'false', advisory: true}]}]",
    );
    world
        .program("noisy", r"printf '::add-mask::x\n</failure>]]>\001\357\277\277 100%%\n'; exit 3");
    world.write(ODD_NAME, "one\nstray \n");
    world.append(".gauntlet/config.yml", "");
    world
}

fn sarif_run(world: &World, code: i32) -> Value {
    // Its pattern for language tags has a stray bracket, which the validator will not compile.
    let schema =
        &include_str!("../fixtures/sarif/sarif-schema-2.1.0.json").replace("{2}]?$", "{2}$");
    let sarif = world.gauntlet("run --format sarif").exits(code).json();
    assert_eq!(schema_errors(&serde_json::from_str(schema).unwrap(), &sarif), [""; 0]);
    sarif["runs"][0].clone()
}

#[test]
fn sarif_is_valid_and_places_every_result() {
    let world = project();
    let run = sarif_run(&world, 1);
    let gist = |result: &Value| {
        let place = &result["locations"][0]["physicalLocation"];
        let (uri, line) = (&place["artifactLocation"]["uri"], &place["region"]["startLine"]);
        json!([result["ruleId"], result["level"], uri, line])
    };
    assert_eq!(
        run["results"].as_array().unwrap().iter().map(gist).collect::<Value>(),
        json!([
            ["hygiene/trailing-whitespace", "error", "app/a%2Cb%20%250A%3C%C3%A9%3E%26%22.txt", 2],
            ["noisy", "error", "app/.gauntlet/config.yml", null],
            ["optional", "warning", "app/.gauntlet/config.yml", null],
        ])
    );
    // `later` did not run, so these are not all the problems that there may be.
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);

    world.configure("entry_points: [{path: ., checks: [ok: {command: 'true'}]}]");
    assert_eq!(sarif_run(&world, 0)["results"], json!([]));
    world.configure("entry_points: 1");
    assert_eq!(sarif_run(&world, 2).get("results"), None);
}

#[test]
fn a_sarif_message_holds_no_placeholder_or_link() {
    let world = World::probing(r"{report: {message: '{0} \[a](1)', path: src/a.txt}}", "");
    let run = sarif_run(&world, 1);
    assert_eq!(run["results"][0]["message"]["text"], r"{{0}} \\\[a\](1)");
}

/// The names of a well-formed document's elements.
fn elements(xml: &str) -> Vec<String> {
    assert!(!xml.contains(['\u{1}', '\u{ffff}']), "{xml}");
    let mut reader = quick_xml::Reader::from_str(xml);
    let events =
        std::iter::from_fn(|| Some(reader.read_event().unwrap()).filter(|it| *it != Event::Eof));
    let name = |event| match event {
        Event::Start(tag) => Some(tag.split(' ').next().unwrap().to_owned()),
        _ => None,
    };
    events.filter_map(name).collect()
}

#[test]
fn junit_has_a_case_for_each_job_and_output_stays_text() {
    let world = project();
    let run = world.gauntlet("run --format junit").exits(1);
    assert_eq!(
        elements(&run.stdout).join(" "),
        "testsuites testsuite testcase failure testcase failure testcase skipped testcase system-out system-out"
    );
    run.says(r#"tests="4" failures="2" errors="0" skipped="1""#).says("&lt;é&gt;&amp;&quot;.txt:2");
    world.configure("entry_points: 1");
    assert!(
        elements(&world.gauntlet("run --format junit").exits(2).stdout).contains(&"error".into())
    );
}

#[test]
fn github_takes_only_our_own_lines_for_commands() {
    let run = project().gauntlet("run --format github").exits(1);
    let (opening, rest) = run.stdout.split_once('\n').unwrap();
    let token = opening.strip_prefix("::stop-commands::").unwrap();
    let (fenced, commands) = rest.split_once(&format!("\n::{token}::\n")).unwrap();
    assert!(fenced.contains("::add-mask::x") && fenced.ends_with("Status: Failed"), "{run}");
    let starts = [
        "::error file=app/a%2Cb %250A<é>&\".txt,line=2,",
        "::error title=noisy::check:.:noisy: Exited with code 3%0ACommand: noisy%0A::add-mask",
        "::warning title=later::",
        "::warning title=optional::",
        "::warning::check:.:optional is advisory",
    ];
    assert_eq!(commands.lines().count(), starts.len(), "{run}");
    assert!(commands.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{run}");
}
