//! YAML: any number of documents, with any tags.

use std::borrow::Cow;

use granit_parser::{Event, Marker, Parser, ScalarStyle};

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

pub fn parse(text: &str) -> Parsed {
    let offset = |marker: &Marker| marker.byte_offset().unwrap_or(marker.index());
    let (mut keys, mut slots) = (Keys::default(), Vec::new());
    for event in Parser::new_from_str(text) {
        let (event, span) = event
            .map_err(|error| Problem::invalid(Rule::Yaml, offset(error.marker()), &error.info()))?;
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
