//! `docs/promises.md` names real tests.

use std::process::Command;

use regex::Regex;

#[test]
fn every_test_that_the_page_names_exists() {
    let listing = Command::new(std::env::current_exe().unwrap()).arg("--list").output().unwrap();
    let listing = String::from_utf8(listing.stdout).unwrap();
    let tests: Vec<_> = listing.lines().filter_map(|line| line.strip_suffix(": test")).collect();

    let name = Regex::new(r"`(\w+(::\w+)+)`").unwrap();
    for section in include_str!("../docs/promises.md").split("\n## ").skip(1) {
        let named: Vec<_> = name.captures_iter(section).map(|it| it[1].to_owned()).collect();
        assert!(!named.is_empty(), "this section names no test: {section}");
        let missing: Vec<_> = named.iter().filter(|it| !tests.contains(&it.as_str())).collect();
        assert!(missing.is_empty(), "there are no such tests: {missing:#?}");
    }
}
