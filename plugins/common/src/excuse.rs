//! The comments that excuse a line.

use memchr::memmem;

const MARKER: &str = "gauntlet:allow";

/// One rule named by a `gauntlet:allow` comment.
pub struct Excuse<'a> {
    /// Where the comment's marker starts.
    pub offset: usize,
    /// The rule that it names.
    pub rule: &'a str,
}

impl Excuse<'_> {
    /// The excuse as a comment would spell it.
    pub fn spelling(&self) -> String {
        format!("{MARKER} {}", self.rule)
    }
}

/// Every excuse in a file. A marker takes rules separated by commas, and then any reason. One that
/// opens a `code span` is prose about excuses, and is none itself.
pub fn excuses(content: &[u8]) -> Vec<Excuse<'_>> {
    let mut found = Vec::new();
    for offset in memmem::find_iter(content, MARKER) {
        let rest = &content[offset + MARKER.len()..];
        if content[..offset].ends_with(b"`") || !matches!(rest.first(), Some(b' ' | b'\t')) {
            continue;
        }
        let listed = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_, \t".contains(byte);
        let list = str::from_utf8(&rest[..rest.iter().take_while(listed).count()]);
        for item in list.expect("the list is ASCII").split(',') {
            let mut words = item.split_whitespace();
            // The dashes belong to an HTML comment's end.
            let rule = words.next().map(|word| word.trim_end_matches('-'));
            found.extend(rule.filter(|rule| !rule.is_empty()).map(|rule| Excuse { offset, rule }));
            if words.next().is_some() {
                break;
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_names_rules_and_then_a_reason() {
        for (rest, rules) in [
            (" a", &["a"][..]),
            ("  a-b, c,d\r\ne", &["a-b", "c", "d"]),
            (" a because b, c", &["a"]),
            (" a-->", &["a"]),
            (" a */", &["a"]),
            ("\na", &[]),
            ("ed a", &[]),
        ] {
            let text = format!("# {MARKER}{rest}");
            let found: Vec<_> = excuses(text.as_bytes()).iter().map(|excuse| excuse.rule).collect();
            assert_eq!(found, rules, "{text}");
        }
        assert!(excuses(format!("Write `{MARKER} a`").as_bytes()).is_empty());
    }
}
