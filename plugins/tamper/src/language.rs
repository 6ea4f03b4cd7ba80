//! How each language spells tests, assertions, skips and suppressions.
//!
//! The patterns are matched against code whose strings and comments are blank, except for
//! `suppressing_comment`. Where one has a group, the group is what matters and the rest is context.

use std::collections::BTreeMap;

use common::Name;
use regex::bytes::{Regex, RegexBuilder};

use crate::lexer::Syntax;

pub struct Language<Pattern = Regex> {
    pub syntax: Syntax,
    /// The names of the files that its runners collect tests from.
    pub test_files: &'static str,
    /// Whether `test` means one in other files too.
    pub tests_anywhere: bool,
    /// A test's start, up to its name.
    pub test: Pattern,
    pub assertion: Pattern,
    pub skip: Pattern,
    pub focus: Option<Pattern>,
    pub suppressing_code: Option<Pattern>,
    pub suppressing_comment: Pattern,
}

const RUST: Language<&str> = Language {
    syntax: Syntax::Rust,
    test_files: "tests.rs *_test.rs *_tests.rs",
    tests_anywhere: true,
    test: r"\#\[ (?:\w+::)* (?:test|rstest|test_case|quickcheck|wasm_bindgen_test) \b [^;]*? \b fn \s+ (\w+)",
    assertion: r"\b (?:debug_|prop_)? assert \w* [!(] | \.assert\w*\( | \#\[should_panic",
    skip: r"\#\[ (?:cfg_attr\( [^\]]* , \s*)? ignore \b [^\]]* \] | \#!?\[cfg\( (?:any\(\)|false) \)\]",
    focus: None,
    suppressing_code: Some(r"\#!?\[ (?:cfg_attr\( [^\]]* , \s*)? (?:allow|expect) \( [^\]]* \]"),
    suppressing_comment: r"\b NOSONAR \b",
};

const PYTHON: Language<&str> = Language {
    syntax: Syntax::Python,
    test_files: "test*.py *_test.py *_tests.py conftest.py",
    tests_anywhere: false,
    test: r"^ [\ \t]* (?:async \s+)? def \s+ (test\w*)",
    assertion: r"\b assert \b | \b _? assert \w+ \( | \b pytest \. (?:raises|warns|fail) \( | \b self\.fail\(",
    skip: r"\b (?:pytest\.)? mark \. (?:skip|skipif|xfail) \b | \b pytest \. (?:skip|xfail) \b
        | @ (?:unittest\.)? (?:skip|skipIf|skipUnless|expectedFailure) \b | \b self\.skipTest \b
        | \b raise \s+ (?:unittest\.)? SkipTest \b | \b __test__ \s* = \s* False",
    focus: Some(r"\b pytest\.mark\.only \b"),
    suppressing_code: Some(r"@ (?:typing\.)? no_type_check \b"),
    suppressing_comment: r"\# \s* (
        (?:ruff:\ ?|flake8:\ ?)? (?i:noqa) \b (?: :\ ? [A-Z]+\d+ (?:,\ ? [A-Z]+\d+)* )?
        | (?:type|pyright|ty|pyrefly):\ ? ignore \b (?:\[ [\w\ ,-]* \])?
        | pyright:\ ? report\w+ \ ?=\ ? false | mypy:\ ? (?:ignore-errors|disable-error-code)
        | pylint:\ ? (?:skip-file | disable(?:-next)? \ ?=\ ? [\w-]+ (?:,\ ? [\w-]+)*)
        | ruff:\ ? (?:disable|ignore) \[ [\w\ ,-]* \] | pyre-(?:ignore|fixme)
        | pragma:\ ? no\ cover | nosec \b | NOSONAR \b )",
};

const JAVASCRIPT: Language<&str> = Language {
    syntax: Syntax::JavaScript,
    test_files: "*.test.js *.test.ts *.test.jsx *.test.tsx *.spec.js *.spec.ts *.spec.jsx *.spec.tsx",
    tests_anywhere: true,
    test: r#"(?: ^ | [^.\w$\n] | Deno\. ) [xf]? (?:it|test)
        (?: \. (?:only|skip|todo|concurrent|sequential|serial|failing|fails|fixme|ignore) )*
        (?: \. (?:each|for|skipIf|runIf) \b [^;]*? [)`] )? \s* \( \s* ["'`] (\s*) ["'`] \s* ,"#,
    assertion: r"\b expect (?:TypeOf|\.soft|\.poll)? \s* [(<] | \b assert [\w.]* \( | \.should \b
        | \b t \. (?:is|not\w*|ok|true|false|truthy|falsy|equal|\w+Equal|same|strictSame|match|error|throws\w*|rejects) \(",
    skip: r"(?: ^ | [^.\w$] ) ( (?:Deno\.)? (?:it|test|describe|suite|context) (?:\.\w+)*?
        \. (?:skip|skipIf|todo|fixme|failing|fails|ignore) | x(?:it|test|describe|context) ) \s* [(.`]
        | \b ((?:this|t|ctx) \. skip) \( \s* [)'\x22] | \{ \s* (skip: \s* true) \s* \} \s* , \s* (?:async|function|\()",
    focus: Some(
        r#"(?: ^ | [^.\w$] ) (?: ((?:Deno\.)? (?:it|test|describe|suite|context) (?:\.\w+)*? \.only) \s* [(.`]
        | (fit|fdescribe) \s* \( \s* ["'`] )"#,
    ),
    suppressing_code: None,
    suppressing_comment: r"(?: // | /\* | ^ ) [\s*/]* (
        (?:es|ox)lint-disable (?:-next-line|-line)? (?: \ + [\w@][\w@/-]* (?:,\ * [\w@][\w@/-]*)* )?
        | @ts-(?:ignore|expect-error|nocheck) | biome-ignore [\w-]* (?:\ [\w/]+)? | deno-lint-ignore [\w-]*
        | tslint:disable [\w-]* | (?:istanbul|c8|v8)\ ignore | \$Flow(?:FixMe|Ignore) | NOSONAR \b )",
};

const GO: Language<&str> = Language {
    syntax: Syntax::Go,
    test_files: "*_test.go",
    tests_anywhere: false,
    test: r"^ func \s+ (?:\( [^)]* \) \s*)? ((?:Test|Fuzz|Example) \w*) \(",
    assertion: r"\b (?:t|tb) \. (?:Error|Fatal|Fail) \w* \( | \b (?:assert|require) \w* [.(] | \b Expect\(
        | \b (?:s|suite) \. (?:Require|Assert|Equal|NoError|Error|True|False|Nil|NotNil) \(",
    skip: r"\b ((?:t|tb|f|\w+\.T\(\)) \. Skip (?:f|Now)? | [XP] (?:It|Describe|Context)) \(",
    focus: Some(r"\b (F (?:It|Describe|Context)) \("),
    suppressing_code: None,
    suppressing_comment: r"// \s* ( nolint \b (?: : [\w,-]+ )? | lint:(?:file-)?ignore (?:\ \w+)?
        | \#nosec \b | revive:disable [\w-]* | NOSONAR \b )",
};

const JAVA: Language<&str> = Language {
    syntax: Syntax::Java,
    test_files: "*test.java *tests.java",
    tests_anywhere: true,
    test: r"@ (?:\w+\.)* (?:Test|ParameterizedTest|RepeatedTest) \b [^;]*? \b void \s+ (\w+)",
    assertion: r"\b (?:assert\w* | verify\w* | fail | andExpect) \s* \( | \b assert \s",
    skip: r"@ (?:org\.junit[\w.]*\.)? (?:Disabled\w* | Ignore) \b | @Test \s* \( [^)]* \b (enabled \s* = \s* false)
        | \b assume (?:True \( false | False \( true) \)",
    focus: None,
    suppressing_code: Some(r"@ Suppress (?:Warnings|FBWarnings|Lint) \s* \( [^)]* \)"),
    suppressing_comment: r"\b (?: NOSONAR | NOPMD | CHECKSTYLE:\ ?OFF ) \b | //\ ?(noinspection \ \w+)",
};

impl Language<&str> {
    fn compile(&self) -> Language {
        let compile = |source| {
            let mut regex = RegexBuilder::new(source);
            regex.unicode(false).multi_line(true).ignore_whitespace(true);
            regex.build().expect("the tests compile every pattern")
        };
        Language {
            syntax: self.syntax,
            test_files: self.test_files,
            tests_anywhere: self.tests_anywhere,
            test: compile(self.test),
            assertion: compile(self.assertion),
            skip: compile(self.skip),
            focus: self.focus.map(compile),
            suppressing_code: self.suppressing_code.map(compile),
            suppressing_comment: compile(self.suppressing_comment),
        }
    }
}

/// The languages met so far.
#[derive(Default)]
pub struct Languages(BTreeMap<Syntax, Language>);

impl Languages {
    pub fn of(&mut self, path: &str) -> Option<&Language> {
        let name = Name::of(path);
        let source = match name.extension() {
            _ if name.is_any("*.min.js") => return None,
            "rs" => RUST,
            "py" | "pyi" => PYTHON,
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "vue" | "svelte" => {
                JAVASCRIPT
            }
            "go" => GO,
            "java" => JAVA,
            _ => return None,
        };
        Some(self.0.entry(source.syntax).or_insert_with(|| source.compile()))
    }
}
