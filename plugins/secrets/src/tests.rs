use gauntlet_sdk::testing::Scenario;

use crate::Secrets;

/// Stands for random text. Secrets are put together at run time, so that this file holds none.
fn body(length: usize) -> String {
    "k3Jx9Qm2Vb7Lp0Zs4Tn8Wc1Hy6Rd5Fg".chars().cycle().take(length).collect()
}

fn armoured(label: &str, inside: &str) -> String {
    format!("-----BEGIN {label}-----{inside}-----END {label}-----\n")
}

fn found(content: impl AsRef<[u8]>) -> Vec<String> {
    Scenario::default().added("a", content).run::<Secrets>().summary()
}

#[test]
fn tokens_are_found_and_never_repeated() {
    for (rule, prefix, secret) in [
        ("anthropic", "sk-ant-api03-", body(95)),
        ("aws", "AKIA", body(16).to_uppercase()),
        ("aws", "aws_secret_access_key = ", body(40)),
        ("aws", "\"SecretAccessKey\": \"", body(40)),
        ("azure", "Name=a;AccountKey=", body(86)),
        ("digitalocean", "dop_v1_", body(64)),
        ("docker", "dckr_pat_", body(27)),
        ("github", "ghp_", body(36)),
        ("github", "a\\nghs_", body(36)),
        ("github", "github_pat_", body(82)),
        ("gitlab", "glpat-", body(20)),
        ("google", "?key=AIza", body(35)),
        ("google", "GOCSPX-", body(28)),
        ("huggingface", "hf_", body(34)),
        ("npm", "npm_", body(36)),
        ("openai", "sk-proj-", body(150)),
        ("openai", "sk-", body(48)),
        ("private-key", "AGE-SECRET-KEY-1", body(58).to_uppercase()),
        ("pypi", "pypi-AgE", body(170)),
        ("sendgrid", "SG.", format!("{}.{}", body(22), body(43))),
        ("shopify", "shpat_", body(32)),
        ("slack", "xoxb-2847-", body(40)),
        ("slack", "https://hooks.slack.com/services/T024BE7LD/B01K8PQ2R/", body(24)),
        ("stripe", "sk_live_", body(24)),
    ] {
        let outcome =
            Scenario::default().added("a", format!("\n{prefix}{secret}")).run::<Secrets>();
        assert_eq!(outcome.summary(), [format!("a:2 {rule}")], "{prefix}");
        assert!(outcome.findings[0].sensitive);
        assert!(!format!("{:?}", (&outcome.findings, &outcome.log)).contains(&secret[..6]));
    }
}

#[test]
fn keys_are_found_however_they_are_wrapped() {
    let line = body(64);
    for key in [
        armoured("PRIVATE KEY", &format!("\n{line}\n")),
        armoured("EC PRIVATE KEY", &format!("\\n{line}\\n")),
        armoured("RSA PRIVATE KEY", &format!("\\n\" +\r\n  \"{line}\\n")),
        armoured(
            "RSA PRIVATE KEY",
            &format!("\nProc-Type: 4,ENCRYPTED\nDEK-Info: DES,AB\n\n{line}"),
        ),
        armoured("PGP PRIVATE KEY BLOCK", &format!("\nVersion: GnuPG v2\n\n{line}\n")),
        format!("Private-Lines: 1\n{line}\n"),
    ] {
        assert_eq!(found(&key), ["a:1 private-key"], "{key}");
    }
}

#[test]
fn examples_and_lookalikes_are_fine() {
    for content in [
        "AKIAIOSFODNN7EXAMPLE".into(),
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY".into(),
        "ASIAPacificRegion001".into(),
        "xoxb-your-token-goes-here-1234567890-1234567890".into(),
        format!("ghp_{}", "x".repeat(36)),
        format!("ghp_{}", body(20)),
        format!("{}AIza{}", body(9), body(35)),
        format!("task-{}", body(48)),
        format!("sk_test_{}", body(24)),
        armoured("RSA PRIVATE KEY", "\nMIIEpAIBAAKCAQEA...\n") + &body(64),
        armoured("CERTIFICATE", &format!("\n{}\n", body(64))),
        armoured("PUBLIC KEY", &format!("\n{}\n", body(64))),
        format!("ghp_{} # gauntlet:allow github", body(36)),
    ] {
        assert_eq!(found(&content), [""; 0], "{content}");
    }
}

#[test]
fn utf16_is_read() {
    let text = format!("\u{feff}\r\nTOKEN=ghp_{}\r\n", body(36));
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(found(bytes), ["a:2 github"]);
}

#[test]
fn an_old_secret_is_quiet_until_it_is_replaced() {
    let key = |last| armoured("OPENSSH PRIVATE KEY", &format!("\n{}\n{last}\n", body(70)));
    let after = |content| Scenario::default().modified("a", key("old"), content).run::<Secrets>();
    assert_eq!(after(key("old") + "more\n").summary(), [""; 0]);
    assert_eq!(after(key("new")).summary(), ["a:1 private-key"]);
}

#[test]
fn a_provider_can_be_turned_off() {
    let scenario = Scenario::default().added("a", format!("AIza{}\nhf_{}", body(35), body(34)));
    let outcome = scenario.settings(r#"{"disable": ["google"]}"#).run::<Secrets>();
    assert_eq!(outcome.summary(), ["a:2 huggingface"]);
}
