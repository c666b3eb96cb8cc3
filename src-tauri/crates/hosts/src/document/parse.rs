//! Reads JSON and TOML into the same tree.

use jsonc_parser::ast::Value as Json;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use toml_edit::{Item, TableLike, Value as Toml};

use super::{Format, Kind, Node};

/// Positions in the tree are shifted by `offset`. An error holds its position in `text`, and never quotes the text.
pub(super) fn tree(format: Format, text: &str, offset: usize) -> Result<Option<Node>, (usize, String)> {
    let mut root = match format {
        Format::Json => {
            // No more than some host accepts.
            let options = ParseOptions {
                allow_comments: true,
                allow_trailing_commas: true,
                allow_loose_object_property_names: false,
                allow_missing_commas: false,
                allow_single_quoted_strings: false,
                allow_hexadecimal_numbers: false,
                allow_unary_plus_numbers: false,
                allow_bare_decimal_point_numbers: false,
                allow_non_finite_numbers: false,
                allow_extended_string_escapes: false,
            };
            let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options)
                .map_err(|error| (error.range().start, format!("not valid JSON: {}", error.kind())))?;
            parsed.value.map(from_json)
        }
        Format::Toml => {
            let parsed = toml_edit::Document::parse(text).map_err(|error| {
                (
                    error.span().unwrap_or_default().start,
                    format!("not valid TOML: {}", error.message().trim()),
                )
            })?;
            Some(from_toml(parsed.as_item()))
        }
    };
    match &mut root {
        Some(root) if !root.is_map() => return Err((root.start, "the file must hold one JSON object".into())),
        Some(root) if offset > 0 => shift(root, offset),
        _ => {}
    }
    Ok(root)
}

fn node(kind: Kind, span: std::ops::Range<usize>, children: Vec<Node>) -> Node {
    Node {
        kind,
        start: span.start,
        span,
        key: String::new(),
        children,
    }
}

fn shift(node: &mut Node, offset: usize) {
    node.start += offset;
    node.span = node.span.start + offset..node.span.end + offset;
    node.children.iter_mut().for_each(|child| shift(child, offset));
}

fn from_json(value: Json<'_>) -> Node {
    let span = value.start()..value.end();
    match value {
        Json::StringLit(text) => node(Kind::Text(text.value.into_owned()), span, Vec::new()),
        Json::BooleanLit(flag) => node(Kind::Bool(flag.value), span, Vec::new()),
        Json::NumberLit(_) | Json::NullKeyword(_) => node(Kind::Other, span, Vec::new()),
        Json::Array(array) => node(Kind::Array, span, array.elements.into_iter().map(from_json).collect()),
        Json::Object(object) => {
            let fields = object.properties.into_iter().map(|field| Node {
                start: field.range.start,
                key: field.name.into_string(),
                ..from_json(field.value)
            });
            node(Kind::Object, span, fields.collect())
        }
    }
}

fn from_toml(item: &Item) -> Node {
    match item {
        Item::Value(value) => from_toml_value(value),
        Item::Table(table) => node(Kind::Table, 0..0, toml_fields(table)),
        Item::ArrayOfTables(tables) => node(
            Kind::Other,
            0..0,
            tables
                .iter()
                .map(|table| node(Kind::Table, 0..0, toml_fields(table)))
                .collect(),
        ),
        Item::None => node(Kind::Other, 0..0, Vec::new()),
    }
}

fn from_toml_value(value: &Toml) -> Node {
    let span = value.span().unwrap_or_default();
    match value {
        Toml::String(text) => node(Kind::Text(text.value().clone()), span, Vec::new()),
        Toml::Boolean(flag) => node(Kind::Bool(*flag.value()), span, Vec::new()),
        Toml::Array(array) => node(Kind::Array, span, array.iter().map(from_toml_value).collect()),
        Toml::InlineTable(table) => node(Kind::Object, span, toml_fields(table)),
        _ => node(Kind::Other, span, Vec::new()),
    }
}

fn toml_fields(table: &dyn TableLike) -> Vec<Node> {
    let field = |(key, item): (&str, &Item)| {
        let start = table.key(key).and_then(|key| key.span()).unwrap_or_default().start;
        Node {
            key: key.into(),
            start,
            ..from_toml(item)
        }
    };
    table.iter().map(field).collect()
}
