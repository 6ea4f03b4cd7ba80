//! YAML: any number of documents, with any tags.

use std::borrow::Cow;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, StructureStyle};

use crate::format::Parsed;
use crate::keys::Keys;
use crate::{Problem, Rule};

/// What the next node of a collection is.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Key,
    Value,
    Item,
}

fn offset(marker: &Marker) -> usize {
    marker.byte_offset().unwrap_or(marker.index())
}

pub fn parse(text: &str) -> Parsed {
    let (mut keys, mut slots) = (Keys::default(), Vec::new());
    for event in Parser::new_from_str(text) {
        let (event, span) = match event {
            Ok(event) => event,
            // The specification refuses the dash in `[a, -]`, but the common loaders read it.
            Err(error)
                if *error.kind() == ErrorKind::PlainScalarStartsWithDashFlowIndicator
                    && let Some(lenient) = without_lone_dashes(text) =>
            {
                return parse(&lenient);
            }
            Err(error) => {
                return Err(Problem::invalid(Rule::Yaml, offset(error.marker()), &error.info()));
            }
        };
        if let Event::MappingStart { style: StructureStyle::Block, .. }
        | Event::SequenceStart { style: StructureStyle::Block, .. } = event
        {
            refuse_tabs(text, offset(&span.start))?;
        }
        let is_key = slots.last() == Some(&Slot::Key);
        if event.is_node()
            && let Some(slot @ (Slot::Key | Slot::Value)) = slots.last_mut()
        {
            *slot = if is_key { Slot::Value } else { Slot::Key };
        }
        match event {
            // Loaders merge every `<<`.
            Event::Scalar { value, style, tag: None, .. } if is_key && value != "<<" => {
                keys.add(key(value, style), offset(&span.start));
            }
            Event::MappingStart { .. } => {
                slots.push(Slot::Key);
                keys.open();
            }
            Event::MappingEnd { .. } => {
                slots.pop();
                keys.close();
            }
            Event::SequenceStart { .. } => slots.push(Slot::Item),
            Event::SequenceEnd { .. } => drop(slots.pop()),
            _ => {}
        }
    }
    Ok(keys.duplicates)
}

fn without_lone_dashes(text: &str) -> Option<String> {
    let lenient = text.replace("-,", "_,").replace("-]", "_]").replace("-}", "_}");
    (lenient != text).then_some(lenient)
}

/// The parser lets a tab follow the spaces before a block's first entry. Loaders do not.
fn refuse_tabs(text: &str, start: usize) -> Result<(), Problem> {
    let before = text.as_bytes()[..start].iter().rev();
    if before.take_while(|byte| matches!(byte, b' ' | b'\t')).any(|&byte| byte == b'\t') {
        return Err(Problem::invalid(Rule::Yaml, start, "a tab cannot indent"));
    }
    Ok(())
}

/// `a` and `"a"` are one key, but `1` and `"1"` are two.
fn key(value: Cow<str>, style: ScalarStyle) -> Cow<str> {
    let is_typed = || {
        matches!(&*value, "true" | "false" | "null" | "~")
            || (!value.is_empty() && value.bytes().all(|byte| b"0123456789.-".contains(&byte)))
    };
    if !matches!(style, ScalarStyle::Plain { .. }) && is_typed() {
        format!("\"{value}\"").into()
    } else {
        value
    }
}
