//! Generates the window's types and the editor's schema, and fails when a committed copy has drifted.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use af_control::api::{Answer, Failure, Notice};
use af_control::{Replies, Request};
use ts_rs::{Config, TS, TypeVisitor};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../ui/src/lib/generated");
const REFRESH: &str = "UPDATE_TYPES=1 cargo test --workspace --test generated";

const HELPERS: &str = r#"export type Op = Request["op"];

/** The fields of a request, without its `op`. */
export type Params<O extends Op> = Omit<Extract<Request, { op: O }>, "op">;

export type Reply<O extends Op> = Replies[O];
"#;

struct Declarations {
    config: Config,
    seen: HashSet<TypeId>,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() || !self.seen.insert(TypeId::of::<T>()) {
            return;
        }
        let name = T::ident(&self.config);
        let text = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        let earlier = self.by_name.insert(name.clone(), text.clone());
        assert!(
            earlier.is_none_or(|earlier| earlier == text),
            "two types are called {name}"
        );
        T::visit_dependencies(self);
    }
}

#[test]
fn the_committed_types_are_current() {
    let config = Config::new().with_large_int("number");
    let mut declarations = Declarations {
        config,
        seen: HashSet::new(),
        by_name: BTreeMap::new(),
    };
    <(Request, Replies, Notice, Failure, Answer)>::visit_generics(&mut declarations);
    let types: Vec<_> = declarations.by_name.into_values().collect();
    let text = format!(
        "// Generated from the Rust types. To refresh: {REFRESH}\n\n{HELPERS}\n{}",
        types.join("\n")
    );
    let text: String = text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    assert!(is_current("api.ts", &text), "the types have drifted: run {REFRESH}");
}

#[test]
fn the_committed_policy_schema_is_current() {
    let text = format!("{:#}\n", af_engine::policy::json_schema());
    assert!(
        is_current("policy.schema.json", &text),
        "the schema has drifted: run {REFRESH}"
    );
}

fn is_current(name: &str, text: &str) -> bool {
    let file = Path::new(FOLDER).join(name);
    if std::env::var_os("UPDATE_TYPES").is_some() && fs::write(&file, text).is_err() {
        return false;
    }
    fs::read_to_string(file).is_ok_and(|committed| committed.replace("\r\n", "\n") == text)
}
