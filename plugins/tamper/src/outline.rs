//! What one version of a file holds: its tests, and the marks that silence something.

use std::ops::Range;

use common::{LineIndex, Name, quote};
use memchr::memmem;
use regex::bytes::Regex;

use crate::Rule;
use crate::language::Language;
use crate::lexer::Layers;
use crate::words::{Digest, Words, digest};

/// Folders whose files are all tests or their helpers.
const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__", "spec"];
/// How a generator signs a file near its top. The suppressions in such a file are not the author's.
const GENERATED: &[&str] = &["@generated", "DO NOT EDIT", "auto-generated", "Auto-generated"];
const HEADER_BYTES: usize = 500;
/// Assertions that cannot fail, without their spaces.
const VACUOUS: &[&str] = &[
    "assertTrue",
    "assert!(true)",
    "assert(true)",
    "assert.ok(true)",
    "assert.True(t,true)",
    "assertTrue(true)",
    "assertTrue(True)",
    "expect(true).toBe(true)",
    "expect(true).toBeTruthy()",
];

#[derive(Default)]
pub struct Test {
    /// Empty for the helpers in a test file, which count as one test.
    pub name: String,
    pub line: u32,
    /// Its code after its name.
    pub body: Digest,
    /// Those of its code, without strings and comments.
    pub words: Words,
    /// Whether other tests lie inside it.
    pub is_suite: bool,
    pub assertions: Vec<Digest>,
    span: Range<usize>,
}

/// A skip, a focus or a suppression.
pub struct Mark {
    pub rule: Rule,
    pub line: u32,
    /// How it is spelt.
    pub label: String,
    /// The test that it skips or focuses.
    pub test: Option<String>,
    /// What it applies to: that test, or else the code at its line.
    pub target: Digest,
}

#[derive(Default)]
pub struct Outline {
    pub tests: Vec<Test>,
    pub helpers: Test,
    pub marks: Vec<Mark>,
    /// Whether its tests run only thanks to the file's name.
    pub is_collected_by_name: bool,
    /// The lines that have an excuse, with the rule that each names.
    excused: Vec<(u32, String)>,
}

impl Outline {
    pub fn new(content: &[u8], path: &str, language: Option<&Language>) -> Self {
        let excuses = common::excuses(content);
        let mut outline = Self::default();
        if language.is_none() && excuses.is_empty() {
            return outline;
        }
        let layers = language.map(|language| Layers::new(content, language.syntax));
        let code = layers.as_ref().map_or(content, |layers| &layers.code);
        let source = Source { content, code, lines: LineIndex::new(content) };
        if let Some((language, layers)) = language.zip(layers.as_ref()) {
            let has_test_name = Name::of(path).is_any(language.test_files);
            outline.is_collected_by_name = has_test_name && !language.tests_anywhere;
            let is_test_file =
                has_test_name || path.split('/').any(|folder| TEST_FOLDERS.contains(&folder));
            if is_test_file || language.tests_anywhere {
                outline.find_tests(&source, language);
            }
            if !is_test_file {
                outline.helpers.assertions.clear();
            }
            outline.find_marks(&source, language, &layers.comments);
            // Away from tests, `this.skip()` is some parser's method.
            if !is_test_file && outline.tests.is_empty() {
                outline.marks.retain(|mark| mark.rule == Rule::Suppression);
            }
        }
        for excuse in excuses {
            let mark = source.mark(Rule::Suppression, excuse.offset, excuse.spelling().as_bytes());
            outline.excused.push((mark.line, excuse.rule.into()));
            outline.marks.push(mark);
        }
        outline.marks.sort_by_key(|mark| mark.line);
        outline
    }

    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.helpers.assertions.is_empty() && self.marks.is_empty()
    }

    /// Whether a comment excuses this line. No comment excuses a suppression, being one itself.
    pub fn excuses(&self, line: u32, rule: Rule) -> bool {
        let applies =
            |(at, name): &(u32, String)| (*at == line || at + 1 == line) && name == rule.name();
        rule != Rule::Suppression && self.excused.iter().any(applies)
    }

    fn find_tests(&mut self, source: &Source, language: &Language) {
        for (whole, name) in matches(&language.test, source.code) {
            let end = source.block_end(whole.start, name.end);
            if let Some(outer) = self.tests.last_mut() {
                outer.is_suite = outer.span.contains(&name.start);
            }
            self.tests.push(Test {
                name: quote(&source.content[name.clone()]),
                line: source.lines.number(name.start),
                body: digest(&source.content[name.end..end]),
                words: Words::of(&source.code[name.end..end]),
                is_suite: false,
                assertions: Vec::new(),
                span: whole.start..end,
            });
        }
        for found in language.assertion.find_iter(source.code) {
            let text = &source.content[found.start()..source.statement_end(found.start())];
            let assertion = digest(text);
            if !VACUOUS.iter().any(|vacuous| digest(vacuous.as_bytes()) == assertion) {
                let test = self.test_around(found.start());
                test.map_or(&mut self.helpers, |index| &mut self.tests[index])
                    .assertions
                    .push(assertion);
            }
        }
    }

    fn test_around(&self, offset: usize) -> Option<usize> {
        let started = self.tests.partition_point(|test| test.span.start <= offset);
        self.tests[..started].iter().rposition(|test| test.span.contains(&offset))
    }

    fn find_marks(&mut self, source: &Source, language: &Language, comments: &[u8]) {
        let header = &comments[..comments.len().min(HEADER_BYTES)];
        let generated =
            GENERATED.iter().any(|sign| memmem::find(header, sign.as_bytes()).is_some());
        for (rule, pattern, layer) in [
            (Rule::SkippedTest, Some(&language.skip), source.code),
            (Rule::FocusedTest, language.focus.as_ref(), source.code),
            (Rule::Suppression, language.suppressing_code.as_ref(), source.code),
            (Rule::Suppression, Some(&language.suppressing_comment), comments),
        ] {
            let Some(pattern) = pattern else { continue };
            if generated && rule == Rule::Suppression {
                continue;
            }
            for (_, span) in matches(pattern, layer) {
                let mut mark = source.mark(rule, span.start, &source.content[span.clone()]);
                let around = self.test_around(span.start).map(|index| &self.tests[index]);
                let next = || self.tests.iter().find(|test| test.span.start >= span.start);
                if rule != Rule::Suppression
                    && let Some(test) = around.or_else(next)
                {
                    mark.target = digest(test.name.as_bytes());
                    mark.test = Some(test.name.clone());
                }
                self.marks.push(mark);
            }
        }
    }
}

/// A file, and the same with only its code.
struct Source<'a> {
    content: &'a [u8],
    code: &'a [u8],
    lines: LineIndex,
}

impl Source<'_> {
    /// The lines of code from the one that holds `offset`, each with its start. None is blank.
    fn code_lines(&self, offset: usize) -> impl Iterator<Item = (usize, &[u8])> {
        let lines = (self.lines.number(offset)..).map_while(|number| {
            let end = self.lines.start(number + 1).unwrap_or(self.code.len());
            self.lines.start(number).map(|start| (start, self.code[start..end].trim_ascii_end()))
        });
        lines.filter(|(_, line)| !line.is_empty())
    }

    /// Where the block that opens at `start` ends, by indentation: it needs no parser, and holds
    /// for Python too.
    fn block_end(&self, start: usize, name_end: usize) -> usize {
        let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let depth = self.code_lines(start).next().map_or(0, |(_, line)| indent(line));
        let continues = |line: &[u8]| b")]{}\"'`".contains(&line[indent(line)]);
        let mut lines = self.code_lines(name_end);
        let first = lines.next();
        let inside = lines.take_while(|(_, line)| indent(line) > depth || continues(line));
        let own = inside.filter(|(_, line)| indent(line) >= depth);
        own.last().or(first).map_or(name_end, |(start, line)| start + line.len())
    }

    /// Where the code ends on the first line, from `start`, that leaves no bracket open.
    fn statement_end(&self, start: usize) -> usize {
        let mut depth = 0;
        let length = self.code[start..].iter().position(|byte| {
            depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
            depth < 0 || (depth == 0 && b"\n;".contains(byte))
        });
        let end = length.map_or(self.code.len(), |length| start + length);
        self.code[..end].trim_ascii_end().len()
    }

    fn mark(&self, rule: Rule, offset: usize, spelling: &[u8]) -> Mark {
        let mut lines = self.code_lines(offset).map(|(_, line)| line.trim_ascii_start());
        let is_attribute = |line: &[u8]| matches!(line, [b'#' | b'@', ..]);
        let target = digest(lines.find(|line| !is_attribute(line)).unwrap_or_default());
        Mark { rule, line: self.lines.number(offset), label: quote(spelling), test: None, target }
    }
}

/// Each match, and its first group that took part, or else the match again.
fn matches(pattern: &Regex, text: &[u8]) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    pattern.captures_iter(text).map(|groups| {
        let whole = groups.get_match();
        (whole.range(), groups.iter().skip(1).flatten().next().unwrap_or(whole).range())
    })
}
