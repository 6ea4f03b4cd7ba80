//! What access tokens look like: `secrets` reports them, and the other gates keep them unsaid.

use std::ops::RangeInclusive;

use memchr::memmem;

crate::rules! {
    /// A kind of secret.
    pub enum Secret {
        PrivateKey = "private-key",
        Anthropic = "anthropic",
        Aws = "aws",
        Azure = "azure",
        DigitalOcean = "digitalocean",
        Docker = "docker",
        GitHub = "github",
        GitLab = "gitlab",
        Google = "google",
        HuggingFace = "huggingface",
        Npm = "npm",
        OpenAi = "openai",
        PyPi = "pypi",
        SendGrid = "sendgrid",
        Shopify = "shopify",
        Slack = "slack",
        Stripe = "stripe",
    }
}

/// One format of token: a public prefix, then a secret body.
pub struct Format {
    /// The rule that it falls under.
    pub rule: Secret,
    /// What to call it.
    pub what: &'static str,
    /// How it may start. A prefix that ends in `key` is a variable, and the body is its value.
    pub prefixes: &'static [&'static str],
    /// What the body holds besides letters and digits.
    punctuation: &'static str,
    length: RangeInclusive<usize>,
}

const fn format(
    rule: Secret,
    what: &'static str,
    prefixes: &'static [&'static str],
    punctuation: &'static str,
    length: RangeInclusive<usize>,
) -> Format {
    Format { rule, what, prefixes, punctuation, length }
}

/// The longest body of a format that has no fixed length.
const LONG: usize = 2000;

/// Every known format.
#[rustfmt::skip]
pub const FORMATS: &[Format] = {
    use Secret::*;
    &[
        format(Anthropic, "an Anthropic key", &["sk-ant-"], "-_", 80..=LONG),
        format(Aws, "an AWS access key", &["AKIA", "ASIA"], "", 16..=16),
        format(Aws, "an AWS secret key", &["secret_access_key", "SECRET_ACCESS_KEY", "SecretAccessKey", "secretAccessKey"], "+/", 40..=40),
        format(Azure, "an Azure storage key", &["AccountKey"], "+/", 86..=86),
        format(DigitalOcean, "a DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], "", 64..=64),
        format(Docker, "a Docker Hub token", &["dckr_pat_"], "-_", 27..=LONG),
        format(GitHub, "a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], "", 36..=LONG),
        format(GitHub, "a GitHub token", &["github_pat_"], "_", 70..=LONG),
        format(GitLab, "a GitLab token", &["glpat-", "gldt-", "glrt-"], "-_", 20..=LONG),
        format(Google, "a Google API key", &["AIza"], "-_", 35..=35),
        format(Google, "a Google client secret", &["GOCSPX-"], "-_", 28..=28),
        format(HuggingFace, "a Hugging Face token", &["hf_"], "", 34..=34),
        format(Npm, "an npm token", &["npm_"], "", 36..=36),
        format(OpenAi, "an OpenAI key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], "-_", 40..=LONG),
        format(OpenAi, "an OpenAI key", &["sk-"], "", 48..=48),
        format(PrivateKey, "an age private key", &["AGE-SECRET-KEY-1"], "", 58..=58),
        format(PyPi, "a PyPI token", &["pypi-AgE"], "-_", 60..=LONG),
        format(SendGrid, "a SendGrid key", &["SG."], "-_.", 66..=67),
        format(Shopify, "a Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], "", 32..=32),
        format(Slack, "a Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], "-", 32..=LONG),
        format(Slack, "a Slack webhook", &["hooks.slack.com/services/"], "/", 42..=LONG),
        format(Stripe, "a Stripe key", &["sk_live_", "rk_live_"], "", 24..=LONG),
    ]
};

/// What gives away a stand-in. The last two start the tokens in GitHub's and Azurite's manuals.
const STAND_INS: &str = "example Example EXAMPLE placeholder PLACEHOLDER redacted REDACTED \
    your- your_ YOUR- YOUR_ xxxxxx XXXXXX 00000000 16C7e42F292c Eby8vdM02xNO";

/// A token in a file.
pub struct Token {
    /// Its format.
    pub format: &'static Format,
    /// How it starts, which is no secret.
    pub prefix: &'static str,
    /// Where it ends.
    pub end: usize,
}

/// The token that starts at `offset`, if one does.
pub fn token_at(content: &[u8], offset: usize) -> Option<Token> {
    let (before, rest) = content.split_at(offset);
    FORMATS.iter().find_map(|format| {
        let starts = |prefix: &&&str| {
            rest.first() == prefix.as_bytes().first() && rest.starts_with(prefix.as_bytes())
        };
        let prefix = format.prefixes.iter().find(starts)?;
        let mut body = &rest[prefix.len()..];
        if prefix[prefix.len() - 3..].eq_ignore_ascii_case("key") {
            body = &body[body.iter().take_while(|byte| b" \t=:>\"'\\".contains(byte)).count()..];
        } else if ends_in_word(before) {
            return None;
        }
        let punctuation = format.punctuation.as_bytes();
        let belongs = |byte: &&u8| byte.is_ascii_alphanumeric() || punctuation.contains(byte);
        let length = body.iter().take(LONG).take_while(belongs).count();
        let end = content.len() - body.len() + length;
        let real = format.length.contains(&length) && looks_random(prefix, &body[..length]);
        real.then_some(Token { format, prefix, end })
    })
}

/// An escape, such as `\n` or `%3D`, ends in a letter or digit but is no word.
fn ends_in_word(text: &[u8]) -> bool {
    let escape = matches!(text, [.., b'\\', _] | [.., b'%', _, _]);
    !escape && text.last().is_some_and(u8::is_ascii_alphanumeric)
}

fn looks_random(prefix: &str, body: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| body.iter().any(class);
    let distinct = body.iter().fold(0u128, |seen, byte| seen | 1 << byte).count_ones();
    let shaped = match prefix {
        // Base 32, which sets them apart from names such as `ASIAPacificRegion001`.
        "AKIA" | "ASIA" => !has(u8::is_ascii_lowercase),
        _ => {
            has(u8::is_ascii_digit) || (has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
        }
    };
    shaped && distinct >= 6 && !is_stand_in(body)
}

/// Whether this is a documented example or a placeholder.
pub fn is_stand_in(body: &[u8]) -> bool {
    STAND_INS.split(' ').any(|mark| memmem::find(body, mark.as_bytes()).is_some())
}

/// A piece of a file made fit for a message: short, on one line, and with no token in it.
pub fn quote(text: &[u8]) -> String {
    const LIMIT: usize = 100;
    let (mut kept, mut offset) = (Vec::new(), 0);
    while offset < text.len() && kept.len() < LIMIT {
        if let Some(token) = token_at(text, offset) {
            kept.extend(token.prefix.bytes().chain("…".bytes()));
            offset = token.end;
        } else {
            kept.push(text[offset]);
            offset += 1;
        }
    }
    let cut = if offset < text.len() { "…" } else { "" };
    String::from_utf8_lossy(&kept).split_whitespace().collect::<Vec<_>>().join(" ") + cut
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_is_short_and_holds_no_token() {
        let token = format!("ghp_{}", "k3Jx9Q".repeat(6));
        assert_eq!(quote(format!("uses\n  {token} twice").as_bytes()), "uses ghp_… twice");
        assert_eq!(quote(&[b'a'; 101]), "a".repeat(100) + "…");
    }
}
