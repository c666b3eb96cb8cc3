//! Generates the window's types, and fails when the committed copy has drifted.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::fs;

use ts_rs::{Config, TS, TypeVisitor};

use super::{Answer, Failure, Notice, Replies, Request};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../ui/src/lib/generated/api.ts");
const REFRESH: &str = "UPDATE_TYPES=1 cargo test -p af-control typescript";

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
    if std::env::var_os("UPDATE_TYPES").is_some() {
        fs::write(FILE, &text).unwrap();
    }
    assert!(
        fs::read_to_string(FILE).unwrap().replace("\r\n", "\n") == text,
        "the types have drifted: run {REFRESH}"
    );
}
