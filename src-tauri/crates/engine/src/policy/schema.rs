//! The policy's shape as a JSON Schema, for the editor's completion. Only the parser says what is valid.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema, schema_for};

use super::Glob;
use super::document::{Fraction, NoServers, PolicyFile, Regex, Version};
use crate::verdict::Action;

pub fn json_schema() -> serde_json::Value {
    schema_for!(PolicyFile).to_value()
}

/// Gives a schema to the types that are not read as serde's derive would read them.
macro_rules! schemas {
    ($($name:ident => $schema:tt,)*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    )*};
}

schemas! {
    Action => {"enum": ["block", "ask", "flag", "off"]},
    Fraction => {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
    Glob => {"type": "string"},
    NoServers => {"not": {}},
    Regex => {"type": "string"},
    Version => {"const": 1},
}
