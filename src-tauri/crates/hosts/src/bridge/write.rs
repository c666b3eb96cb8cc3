//! Turns a remote entry into a bridge, and back.

use af_engine::bridge::{BEARER_FROM, HEADER, HEADER_FROM, NETWORK_VARIABLES, URL, may_hold_secret};

use super::read::Header;
use super::{BEARER_VARIABLE, Bridge, BridgeNote, HEADER_VARIABLES, TYPE_KEYS, WAS};
use crate::discover::ConfigFile;
use crate::document::{ConfigText, Edit, Format, Kind, Literal, Node, inverse, quote};
use crate::entry::{Entry, Target, entries};
use crate::ledger::Ledger;
use crate::{FileProblem, Hosts, ServerTransport, variables, wrapper};

/// A field of remote servers only, which some hosts refuse in a local one.
const NO_OAUTH: &str = "oauth=false";

impl Hosts {
    /// Rewrites the file's entry number `index`, which is a remote one without an obstacle.
    pub(crate) fn bridge(
        &self,
        file: &ConfigFile,
        document: &mut ConfigText,
        index: usize,
        flags: &[String],
        ledger: &mut Ledger,
    ) -> Result<(), FileProblem> {
        let edits = entries(file, document)
            .get(index)
            .and_then(|entry| self.bridge_edits(entry, flags));
        let edits = edits.unwrap_or_default();
        let undo = inverse(&document.text, &edits);
        document.edit(edits)?;
        let entries = entries(file, document);
        let Some((entry, bridge)) = entries.get(index).and_then(|entry| Some((entry, entry.bridge()?))) else {
            return Err(document.problem("its layout cannot be edited safely"));
        };
        let note = BridgeNote::new(document, bridge, &undo);
        ledger.bridges.extend(note.map(|note| (entry.id.clone(), note)));
        Ok(())
    }

    fn bridge_edits(&self, entry: &Entry<'_>, flags: &[String]) -> Option<Vec<Edit>> {
        let Target::Remote { url } = entry.target else {
            return None;
        };
        let Entry { document, holder, .. } = *entry;
        let host = entry.file.host;
        let address = url.text()?;
        let mut words = wrapper::arguments(
            "connect",
            host.id,
            &entry.wanted_label,
            self.home_flag(entry.moves_home()),
        );
        if entry.transport == ServerTransport::Sse {
            words.extend(["--transport".into(), "sse".into()]);
        }
        words.extend_from_slice(flags);
        let mut args: Vec<_> = words.iter().map(|word| quote(word)).collect();
        let mut env = header_variables(entry);
        if may_hold_secret(address) || variables::has_any(address) {
            env.insert(0, (URL.into(), document.literal(url).into()));
        } else {
            args.push(document.literal(url).into());
        }

        let mut edits = Vec::new();
        let mut was = vec![url.key.clone()];
        if let Some(kind) = entry.type_field() {
            was.push(format!("{}={}", kind.key, document.word(kind)));
            edits.push(Edit::replace(kind.span.clone(), quote(host.fields.local_type)));
        }
        let no_oauth = holder.get("oauth").filter(|oauth| oauth.kind == Kind::Bool(false));
        was.extend(no_oauth.map(|_| NO_OAUTH.into()));
        env.push((WAS.into(), quote(&was.join(" "))));

        let program = quote(&self.program());
        let mut fields = if host.fields.command_is_list {
            args.insert(0, program);
            vec![("command", list(args))]
        } else {
            vec![("command", Literal::Plain(program)), ("args", list(args))]
        };
        match holder.get(host.fields.env) {
            Some(own) => edits.extend(document.append_fields(own, &env)),
            None => fields.push((host.fields.env, Literal::Map(env))),
        }
        fields.extend(host.fields.passed_variables.map(|key| (key, passed_variables(entry))));
        edits.push(document.replace_field(holder, url, &fields));
        let moved = [host.fields.headers, HEADER_VARIABLES, BEARER_VARIABLE];
        let gone: Vec<_> = moved.iter().filter_map(|key| holder.get(key)).chain(no_oauth).collect();
        edits.extend(document.remove_fields(holder, &gone, url));
        Some(edits)
    }

    /// Gives the file's entry number `index` back to the host, as it was if nobody has edited it since.
    pub(crate) fn unbridge(
        &self,
        file: &ConfigFile,
        document: &mut ConfigText,
        index: usize,
        ledger: &Ledger,
    ) -> Result<(), FileProblem> {
        let entries = entries(file, document);
        let Some((entry, bridge)) = entries.get(index).and_then(|entry| Some((entry, entry.bridge()?))) else {
            return Ok(());
        };
        let exact = ledger
            .bridges
            .get(&entry.id)
            .and_then(|note| note.undo(document, bridge));
        let from_entry = unbridge_edits(entry, bridge);
        if exact.is_some_and(|edits| document.edit(edits).is_ok()) {
            return Ok(());
        }
        document.edit(from_entry)
    }
}

fn list(literals: Vec<String>) -> Literal {
    Literal::Plain(format!("[{}]", literals.join(", ")))
}

/// The variables that tell `connect` the entry's headers.
fn header_variables(entry: &Entry<'_>) -> Vec<(String, String)> {
    let Entry { document, holder, .. } = *entry;
    let from_variables = holder.get(HEADER_VARIABLES).map_or(&[][..], Node::fields);
    let mut env = Vec::new();
    for (prefix, headers) in [(HEADER, entry.header_fields()), (HEADER_FROM, from_variables)] {
        let variables = (1..)
            .zip(headers)
            .map(|(number, header)| (format!("{prefix}{number}"), header_literal(document, header)));
        env.extend(variables);
    }
    let bearer = holder.get(BEARER_VARIABLE);
    env.extend(bearer.map(|name| (BEARER_FROM.into(), document.literal(name).into())));
    env
}

/// `"Name: value"`, with the value's own quotes and escapes.
fn header_literal(document: &ConfigText, header: &Node) -> String {
    let literal = document.literal(header);
    let is_multi_line = literal.starts_with("\"\"\"") || literal.starts_with("'''");
    match literal.split_at_checked(1).filter(|_| !is_multi_line) {
        Some((opening, rest)) => format!("{opening}{}: {rest}", header.key),
        None => quote(&format!("{}: {}", header.key, document.word(header))),
    }
}

/// What `connect` needs of an environment that the host would clear.
fn passed_variables(entry: &Entry<'_>) -> Literal {
    let for_headers = entry.holder.get(HEADER_VARIABLES).map_or(&[][..], Node::fields);
    let named = entry.holder.get(BEARER_VARIABLE).into_iter().chain(for_headers);
    list(
        named
            .filter_map(Node::text)
            .chain(NETWORK_VARIABLES)
            .map(quote)
            .collect(),
    )
}

fn unbridge_edits(entry: &Entry<'_>, bridge: &Bridge<'_>) -> Vec<Edit> {
    let Entry { document, holder, .. } = *entry;
    let host = entry.file.host;
    let was = bridge.variable(WAS).and_then(Node::text).unwrap_or_default();
    let was: Vec<_> = was.split(' ').collect();
    let url_key = host.url_keys.iter().find(|key| was.contains(key)).unwrap_or(&"url");
    let mut fields = vec![(*url_key, Literal::Plain(document.literal(bridge.url).into()))];
    let headers = [
        (host.fields.headers, bridge.headers(document)),
        (HEADER_VARIABLES, bridge.headers_from_variables(document)),
    ];
    for (key, headers) in headers.into_iter().filter(|(_, headers)| !headers.is_empty()) {
        let pair = |header: Header<'_>| (header.name.to_owned(), header.literal);
        fields.push((key, Literal::Map(headers.into_iter().map(pair).collect())));
    }
    let bearer = bridge.variable(BEARER_FROM);
    fields.extend(bearer.map(|name| (BEARER_VARIABLE, Literal::Plain(document.literal(name).into()))));
    fields.extend(
        was.contains(&NO_OAUTH)
            .then(|| ("oauth", Literal::Plain("false".into()))),
    );

    let mut edits = Vec::new();
    let local_keys = ["args", "cwd"].into_iter().chain(host.fields.passed_variables);
    let mut gone: Vec<_> = local_keys.filter_map(|key| holder.get(key)).collect();
    let mut changed = was.iter().filter_map(|word| word.split_once('='));
    match (changed.find(|(key, _)| TYPE_KEYS.contains(key)), entry.type_field()) {
        (Some((_, kind)), Some(field)) => edits.push(Edit::replace(field.span.clone(), quote(kind))),
        (Some((key, kind)), None) => fields.insert(0, (key, Literal::Plain(quote(kind)))),
        // The host has added it, when it saved the file.
        (None, field) => gone.extend(field),
    }
    let (ours, users) = bridge.split_env();
    match (holder.get(host.fields.env), users.first()) {
        (Some(env), Some(kept)) if document.format == Format::Json => {
            edits.extend(document.remove_fields(env, &ours, kept));
        }
        (env, _) => gone.extend(env),
    }
    let command = holder.get("command").unwrap_or(bridge.command);
    edits.push(document.replace_field(holder, command, &fields));
    edits.extend(document.remove_fields(holder, &gone, command));
    edits
}
