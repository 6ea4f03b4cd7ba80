//! The one module that knows serde_yaml: a file becomes typed values, or an error at a line and column.

mod node;
mod seek;
mod weigh;

use std::cell::{Cell, RefCell};
use std::fmt;
use std::path::Path;

use serde::de::{DeserializeOwned, DeserializeSeed};
use serde_yaml::Value;

use crate::error::{Error, Result};
use crate::files;
use node::Node;
use seek::Seek;
use weigh::Weigh;

pub const MAX_FILE_BYTES: u64 = 1 << 20;
/// The parser slows with the square of the depth, so this is checked before it starts.
const MAX_OPEN_BRACKETS: usize = 1000;
const MAX_WARNINGS: usize = 20;

/// The keys and list positions that lead to a value.
#[derive(Debug, Clone, Default)]
pub struct Place(Vec<String>);

impl Place {
    pub fn at(&self, step: impl ToString) -> Self {
        Self(self.0.iter().cloned().chain([step.to_string()]).collect())
    }
}

/// A parsed YAML file.
pub struct Document {
    pub name: String,
    text: String,
    value: Value,
}

impl Document {
    /// Reads the file at `path`, which messages call `name`.
    pub fn load(path: &Path, name: &str) -> Result<Self> {
        let text = files::read_text(path, MAX_FILE_BYTES)
            .map_err(|error| Error::config(format!("cannot read {name}: {error}")))?;
        Self::parse(name, text)
    }

    pub fn parse(name: &str, text: String) -> Result<Self> {
        if bracket_depth(&text) > MAX_OPEN_BRACKETS {
            let cause = format!("{name}: more than {MAX_OPEN_BRACKETS} brackets are open at once");
            return Err(Error::config(cause).hint("close them, or flatten the nesting"));
        }
        let value = parse(&text).map_err(|error| syntax_error(name, &text, &error))?;
        Ok(Self { name: name.into(), text, value })
    }

    /// The document as a `T`. An unknown key is an error if it looks like a slip, else a warning.
    pub fn read<T: DeserializeOwned>(&self, warnings: &mut Vec<String>) -> Result<T> {
        let unknown = RefCell::default();
        let root = Node { value: &self.value, place: Place::default(), unknown: &unknown };
        let read = root.give(std::marker::PhantomData::<T>).map_err(|problem| Error {
            hint: problem.hint,
            ..self.error(&problem.place.unwrap_or_default(), problem.cause)
        })?;
        for place in unknown.into_inner().iter().take(MAX_WARNINGS) {
            let key = place.0.last().map_or("", String::as_str);
            warnings.push(self.error(place, format!("unknown key `{key}` is ignored")).cause);
        }
        Ok(read)
    }

    /// The number at `place` as it is written, unless it came by a merge key.
    pub fn spelling(&self, place: &Place) -> Option<String> {
        let stopped = Seek(&place.0).deserialize(serde_yaml::Deserializer::from_str(&self.text));
        let from_key = self.text.get(stopped.err()?.location()?.index()..)?;
        let value = from_key.strip_prefix(place.0.last()?)?.trim_start_matches([':', ' ']);
        let digits = value.split(|c: char| !c.is_ascii_digit() && c != '.').next();
        digits.filter(|digits| !digits.is_empty()).map(String::from)
    }

    /// An error that starts with the file, line and column of `place`.
    pub fn error(&self, place: &Place, cause: impl fmt::Display) -> Error {
        let stopped = Seek(&place.0).deserialize(serde_yaml::Deserializer::from_str(&self.text));
        let found = stopped.err().and_then(|error| error.location());
        let (line, column) = found.map_or((1, 1), |found| (found.line(), found.column()));
        Error::config(format!("{}:{line}:{column}: {cause}", self.name))
    }
}

fn parse(text: &str) -> serde_yaml::Result<Value> {
    if text.contains('&') && text.contains('*') {
        Weigh(&Cell::new(0)).deserialize(serde_yaml::Deserializer::from_str(text))?;
    }
    let mut value: Value = serde_yaml::from_str(text)?;
    // Each call resolves one level of anchors that themselves merge another.
    while text.contains("<<") && has_merge_key(&value) {
        value.apply_merge()?;
    }
    Ok(value)
}

fn has_merge_key(value: &Value) -> bool {
    match value {
        Value::Mapping(map) => map.contains_key("<<") || map.values().any(has_merge_key),
        Value::Sequence(items) => items.iter().any(has_merge_key),
        _ => false,
    }
}

fn bracket_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn syntax_error(name: &str, text: &str, error: &serde_yaml::Error) -> Error {
    let (line, column) = error.location().map_or((1, 1), |at| (at.line(), at.column()));
    let cause = error.to_string().replacen(&format!(" at line {line} column {column}"), "", 1);
    let has_tab = text.lines().nth(line - 1).is_some_and(|line| line.contains('\t'));
    Error::config(format!("{name}:{line}:{column}: {cause}")).hint(if has_tab {
        "YAML indents with spaces; replace the tabs"
    } else {
        "mend the YAML there; text that holds `: ` or starts with a symbol needs quotes"
    })
}
