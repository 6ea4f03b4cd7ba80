//! Seeded properties of the reply parser.

use fastrand::Rng;

use super::*;

const CASES: u64 = 300;
const NOISE: [&str; 18] = [
    "\n",
    "\r\n",
    "```",
    "~~~\n",
    "**",
    "#",
    "## ",
    ":",
    "|",
    "- ",
    "1. ",
    "✅",
    "é",
    "\u{feff}",
    "\0",
    "(",
    "APPROVE FIX\n",
    "Status: Fix Applied\n",
];

/// A few cuts, copies and insertions at random places.
fn mutate(text: &str, rng: &mut Rng) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(1..8) {
        let start = rng.usize(..=chars.len());
        let span = start..chars.len().min(start + rng.usize(..60));
        let (range, insert) = match rng.u8(..3) {
            0 => (span, Vec::new()),
            1 => (start..start, chars[span].to_vec()),
            _ => (start..start, rng.choice(NOISE).unwrap().chars().collect()),
        };
        chars.splice(range, insert);
    }
    chars.into_iter().collect()
}

/// The same reply in the habits of another model.
fn restyle(reply: &str, rng: &mut Rng) -> String {
    let heading = rng.choice([("# ", ""), ("### ", ":"), ("**", "**"), ("## 🔎 ", " ")]).unwrap();
    let line = |line: &str| match line.strip_prefix("## ") {
        Some(title) => format!("{}{title}{}", heading.0, heading.1),
        None => line.into(),
    };
    let mut text = reply.lines().map(line).collect::<Vec<_>>().join("\n");
    let habits = [
        ("**:", ":**"),
        ("- **", "**"),
        ("—", "-"),
        ("\"", "”"),
        ("\n\n", "\n \n\n"),
        ("\n", " \r\n"),
    ];
    for (from, to) in habits {
        if rng.bool() {
            text = text.replace(from, to);
        }
    }
    format!("{}{text}", rng.choice(["", "\u{feff}", "Here is where we are.\n\n"]).unwrap())
}

#[test]
fn no_reply_breaks_the_gate_or_gets_past_an_approval() {
    let mut session = Session::at(AwaitingGate2);
    let waiting = session.edit(FIXED).world.state.clone();
    for seed in 0..CASES {
        let rng = &mut Rng::with_seed(seed);
        session.world.state = waiting.clone();
        for _ in 0..2 {
            let status = rng.choice(Status::ALL).unwrap().0;
            session.journal = mutate(&skill::records(status), rng);
            let outcome = session.stop(&mutate(&skill::reply(status), rng));
            assert!(outcome.summary().contains(&"cart.py unapproved-edit".into()), "seed {seed}");
            assert!(outcome.hold.is_some(), "seed {seed}");
        }
    }
}

#[test]
fn style_never_changes_the_verdict() {
    for seed in 0..CASES / 10 {
        let (rng, mut session) = (&mut Rng::with_seed(seed), Session::new());
        for &(status, _) in &Status::ALL[..=Cleanup as usize] {
            session.work_towards(status);
            session.journal += &restyle(&skill::records(status), rng).replace('\u{feff}', "");
            session.journal.push('\n');
            let outcome = session.stop(&restyle(&skill::reply(status), rng));
            assert!(
                outcome.findings.is_empty(),
                "seed {seed}, {status:?}: {:#?}",
                outcome.findings
            );
            assert_eq!(outcome.hold.is_some(), status != Cleanup, "seed {seed}");
        }
    }
}
