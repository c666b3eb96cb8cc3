//! PowerShell's expressions, and the methods of .NET that they call.

use super::super::{Analysis, Arg, marks};
use super::windows::evaluate;
use super::{check_removal, decode};
use crate::roles::is_listed;
use crate::rules::files::Use;
use crate::rules::{REVERSE_SHELL, RM_RF};
use crate::shell::{Piece, Word};

const OPERATORS: &str = "-eq -ne -gt -ge -lt -le -like -notlike -match -notmatch -contains -notcontains -in -notin \
    -and -or -is -as -replace -split -join -f";

/// Dangers whose parts are joined by objects, which the walk does not follow.
pub(in super::super) fn check_powershell_source(analysis: &mut Analysis, source: &str) {
    let words = || source.split(|c: char| !c.is_ascii_alphabetic() && c != '-');
    let has = |list| words().any(|word| is_listed(word, list));
    if has("tcpclient tcplistener") && has("getstream") && has("iex invoke-expression") {
        analysis.report(
            REVERSE_SHELL,
            &(0..source.len()),
            "runs what a network connection sends",
        );
    }
    if source.split([';', '\n']).any(removes_whole_listing) {
        analysis.report(RM_RF, &(0..source.len()), "removes recursively and by force");
    }
    if source.contains("@{") && has("remove-item") {
        let table = source.to_ascii_lowercase().replace(' ', "");
        if table.contains("recurse=$true") && table.contains("force=$true") {
            analysis.report(RM_RF, &(0..source.len()), "removes recursively and by force");
        }
    }
}

/// `Get-ChildItem -Recurse | Remove-Item -Force`. With a filter it is left alone, like `find -name … -delete`.
fn removes_whole_listing(statement: &str) -> bool {
    let Some((listing, removal)) = statement.split_once('|') else {
        return false;
    };
    let starts = |stage: &str, names| {
        stage
            .split_whitespace()
            .next()
            .is_some_and(|name| is_listed(name, names))
    };
    let has = |stage: &str, options| stage.split_whitespace().any(|word| is_listed(word, options));
    starts(listing, "get-childitem gci dir ls")
        && has(listing, "-recurse -r")
        && !(has(listing, "-filter -include") || listing.contains("*."))
        && starts(removal, "remove-item ri rm del")
        && has(removal, "-force -fo")
        && !has(removal, "-whatif")
}

/// Works out the method calls in `args`. Returns the value of a statement that starts as an expression.
pub(in super::super) fn powershell_value(
    analysis: &mut Analysis,
    words: &[Word],
    args: &mut [Arg],
    stdin: &str,
) -> Option<String> {
    for at in 0..args.len() {
        // A method's second parameter has become the next argument of the same word.
        let second = args.get(at + 1).filter(|next| next.span == args[at].span);
        if let Some(value) = method(analysis, &args[at], second) {
            args[at].text = value;
        }
    }
    let first = words.first()?.parts.first()?;
    if matches!(&first.piece, Piece::Text(text) if !first.quoted && !text.starts_with('[')) {
        return None;
    }
    let texts = args.iter().map(|arg| arg.text.as_str());
    Some(match args.get(1).map(|next| next.text.as_str()) {
        None | Some("+") => texts.filter(|text| *text != "+").collect(),
        Some(operator) if is_listed(operator, OPERATORS) && args.len() > 2 && !super::is_known(&args[0].text) => {
            args[0].text.clone()
        }
        // Either a list, or `& "git" push` without its operator.
        Some(_) => {
            let list = texts.collect::<Vec<_>>().join(&marks::BREAK.to_string());
            let is_data = marks::is_foreign(&args[0].text);
            let printed = if is_data {
                String::new()
            } else {
                analysis.run(args, stdin)
            };
            if super::is_known(&args[0].text) { printed } else { list }
        }
    })
}

fn method(analysis: &mut Analysis, call: &Arg, second: Option<&Arg>) -> Option<String> {
    let lower = call.text.to_ascii_lowercase();
    // The first parameter follows the name, as the brackets are gone.
    let after = |names: &[&str]| {
        names
            .iter()
            .find_map(|name| Some(&call.text[lower.find(name)? + name.len()..]))
    };
    Some(if let Some(encoded) = after(&["::frombase64string"]) {
        decode(encoded)
    } else if after(&[".downloadstring", ".downloaddata"]).is_some() {
        marks::DOWNLOADED.into()
    } else if let Some(file) = after(&[".downloadfile"]).and(second) {
        analysis.write(&file.text, &marks::DOWNLOADED.to_string(), false, &call.span);
        String::new()
    } else if let Some(path) = after(&["::readalltext", "::readallbytes", "::readalllines"]) {
        analysis.read(path, "", &call.span)
    } else if let Some(path) = after(&[
        "::writealltext",
        "::writeallbytes",
        "::writealllines",
        "::appendalltext",
    ]) {
        analysis.touch(path, Use::Change, &call.span);
        if !lower.contains("::append") {
            analysis.replace(path, &call.span);
        }
        String::new()
    } else if let Some(path) = after(&["directory]::delete", "file]::delete"]) {
        if second.is_some() {
            analysis.report(RM_RF, &call.span, "removes a tree without a question");
        }
        analysis.remove(path, second.is_some(), &call.span);
        check_removal(analysis, path, second.is_some(), &call.span);
        String::new()
    } else if let Some(script) = after(&["scriptblock]::create"]) {
        evaluate(analysis, script, &call.span)
    } else {
        after(&[".getstring"])?.into()
    })
}
