//! Turns a command's placeholders into shell parameters, so that no name is ever read as code.

const FILES: [&str; 3] = ["{files}", "\"{files}\"", "'{files}'"];
const BASE_BRANCH: &str = "${BASE_BRANCH}";

/// A command that is ready for `sh -c`.
pub struct Script {
    pub text: String,
    /// Whether it expects the changed files as its positional parameters.
    pub takes_files: bool,
}

/// The construct that the shell is reading.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    SingleQuotes,
    DoubleQuotes,
    Parentheses,
    Comment,
}

impl Script {
    pub fn parse(command: &str) -> Result<Self, &'static str> {
        let mut script = Self { text: String::new(), takes_files: false };
        let mut nesting = Vec::new();
        let mut rest = command;
        while !rest.is_empty() {
            let within = nesting.last().copied();
            let bare = matches!(within, None | Some(Within::Parentheses));
            let is_variable = script.text.ends_with('$');
            let files = FILES.iter().find_map(|form| rest.strip_prefix(form));
            if let Some(after) = files.filter(|_| bare && !is_variable) {
                script.text.push_str("\"$@\"");
                script.takes_files = true;
                rest = after;
            } else if rest.starts_with(FILES[0]) && !is_variable && within != Some(Within::Comment)
            {
                return Err(
                    "{files} stands inside a quoted string, where it cannot become a list of \
                    arguments. Move it out, as in: sh -c 'lint \"$@\"' sh {files}",
                );
            } else if within == Some(Within::SingleQuotes) && rest.starts_with(BASE_BRANCH) {
                script.text.push_str("'\"${BASE_BRANCH}\"'");
                rest = &rest[BASE_BRANCH.len()..];
            } else {
                let (token, after) = rest.split_at(step(rest, &script.text, &mut nesting));
                script.text.push_str(token);
                rest = after;
            }
        }
        Ok(script)
    }
}

/// Follows the shell over the first token of `rest`, and returns its length.
fn step(rest: &str, read: &str, nesting: &mut Vec<Within>) -> usize {
    let mut chars = rest.chars();
    let first = chars.next().unwrap_or_default();
    let starts_word = read.is_empty() || read.ends_with([' ', '\t', '\n', ';']);
    match (nesting.last(), first) {
        (Some(Within::SingleQuotes), '\'')
        | (Some(Within::DoubleQuotes), '"')
        | (Some(Within::Parentheses), ')')
        | (Some(Within::Comment), '\n') => drop(nesting.pop()),
        (Some(Within::SingleQuotes | Within::Comment), _) => {}
        (_, '\\') => return 1 + chars.next().map_or(0, char::len_utf8),
        (Some(Within::DoubleQuotes), '(') if read.ends_with('$') => {
            nesting.push(Within::Parentheses)
        }
        (Some(Within::DoubleQuotes), _) => {}
        (_, '\'') => nesting.push(Within::SingleQuotes),
        (_, '"') => nesting.push(Within::DoubleQuotes),
        (_, '(') => nesting.push(Within::Parentheses),
        (_, '#') if starts_word => nesting.push(Within::Comment),
        _ => {}
    }
    first.len_utf8()
}

#[cfg(test)]
mod tests {
    use super::Script;

    #[test]
    fn placeholders_become_parameters() {
        for (command, text, takes_files) in [
            ("lint {files}", r#"lint "$@""#, true),
            (r#"lint "{files}" '{files}'"#, r#"lint "$@" "$@""#, true),
            (r#"test -z "$(gofmt -l {files})""#, r#"test -z "$(gofmt -l "$@")""#, true),
            ("# don't {files}\nlint {files}", "# don't {files}\nlint \"$@\"", true),
            (r"echo it\'s {files}", r#"echo it\'s "$@""#, true),
            (r#"echo ${files} "${files}""#, r#"echo ${files} "${files}""#, false),
            ("git diff '${BASE_BRANCH}...'", r#"git diff ''"${BASE_BRANCH}"'...'"#, false),
        ] {
            let script = Script::parse(command).unwrap();
            assert_eq!((script.text.as_str(), script.takes_files), (text, takes_files));
        }
    }

    #[test]
    fn files_inside_a_longer_string_are_refused() {
        assert!(Script::parse("bash -c 'lint {files}'").is_err());
        assert!(Script::parse(r#"bash -c "lint {files}""#).is_err());
    }
}
