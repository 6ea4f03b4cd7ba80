//! Tells a Helm, Jinja or ERB template from a broken file.

use crate::Problem;
use crate::format::Format;

const DELIMITERS: [(&str, &str); 4] = [("{{", "}}"), ("{%", "%}"), ("{#", "#}"), ("<%", "%>")];

/// Whether template tags account for the problems. A tag inside a string does not: Ansible,
/// GitHub Actions and translation files have those, and must still parse.
pub fn explains(format: Format, content: &[u8], problems: &[Problem]) -> bool {
    let text = String::from_utf8_lossy(content);
    // Only in these can a tag parse as something else, and so cause an error further on.
    let far_reaching = matches!(format, Format::Yaml | Format::Xml);
    problems.first().is_some_and(|problem| is_in_tag(&text, problem.offset))
        || (far_reaching && has_structural_tag(&text))
}

fn is_in_tag(text: &str, offset: usize) -> bool {
    let offset = text.floor_char_boundary(offset);
    let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
    let line = text[start..].lines().next().unwrap_or_default();
    let mut openings = line.match_indices(['{', '<']).take_while(|(at, _)| start + at <= offset);
    openings.any(|(at, _)| {
        !line[..at].ends_with('$')
            && tag_length(&line[at..]).is_some_and(|n| offset < start + at + n)
    })
}

/// The length of the tag that starts `text`. `{{"a": 1}}` is a doubled brace, and no tag.
fn tag_length(text: &str) -> Option<usize> {
    DELIMITERS.iter().find_map(|(open, close)| {
        let inside = text.strip_prefix(open).filter(|inside| !inside.starts_with('"'))?;
        Some(open.len() + inside.find(close)? + close.len())
    })
}

/// Whether a tag starts a line or a YAML value, outside YAML's block scalars.
fn has_structural_tag(text: &str) -> bool {
    let mut block_indent = None;
    text.lines().any(|line| {
        let node = line.trim_start_matches([' ', '\t', '-']);
        let indent = line.len() - node.len();
        if node.is_empty() || block_indent.is_some_and(|block| indent > block) {
            return false;
        }
        let value = node.split_once(": ").map_or(node, |(_, value)| value.trim());
        block_indent = value.starts_with(['|', '>']).then_some(indent);
        let opens_statement = ["{{-", "{{/*", "{%", "<%"].iter().any(|open| node.starts_with(open));
        opens_statement || [node, value].into_iter().any(|text| tag_length(text).is_some())
    })
}
