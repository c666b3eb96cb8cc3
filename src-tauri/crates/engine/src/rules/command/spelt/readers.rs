//! Pipelines that read a `.env` file and show none of its values.

use super::super::options::Options;
use super::super::{Analysis, Arg, marks};
use super::{Intent, Spelt, Stage, literal};
use crate::rules::files::Showing;
use crate::shell::{Piece, Redirect};

const GREP_VALUED: &str = "-e -f -m -A -B -C -g -t -T -r -d -D --regexp --file --label --include --exclude";

/// What a stage lets through of the lines that it is given.
#[derive(Clone, Copy, PartialEq)]
enum Passes {
    /// Some of them, whole.
    Lines,
    /// What stands before each `=`.
    Names,
    Nothing,
}

pub(super) fn of(analysis: &Analysis, stages: &[Stage]) -> Vec<Spelt> {
    if let [only] = stages
        && let Some(name) = picked_variable(only)
    {
        return files(stages, &Intent::ShowsVariable(name.into()));
    }
    if matches!(stages, [only] if copies_under_same_name(analysis, only)) {
        return files(stages, &Intent::Shows(Showing::Nothing));
    }
    let filters = stages
        .iter()
        .take_while(|stage| passes(stage) == Some(Passes::Lines))
        .count();
    match stages.get(filters).and_then(passes) {
        Some(Passes::Names) => files(&stages[..=filters], &Intent::Shows(Showing::Names)),
        Some(Passes::Nothing) => files(&stages[..=filters], &Intent::Shows(Showing::Nothing)),
        _ => stages.iter().flat_map(|stage| loaded(analysis, stage)).collect(),
    }
}

/// `grep '^PORT=' .env`, unless it is quiet anyway.
fn picked_variable<'s>(stage: &'s Stage) -> Option<&'s str> {
    if stage.name != "grep" || !stage.is_literal() || !has_only(stage, "EhHns") || stage.output().is_some() {
        return None;
    }
    let pattern = stage.args.iter().find(|arg| !arg.text.starts_with('-'))?;
    let name = pattern.text.strip_prefix('^')?.strip_suffix('=')?;
    (!name.is_empty() && crate::shell::is_name(name)).then_some(name)
}

/// `cp .env ../other/.env`: the copy is new, and as well guarded as the original.
fn copies_under_same_name(analysis: &Analysis, stage: &Stage) -> bool {
    let ("cp", [source, target]) = (stage.name.as_str(), &stage.args[..]) else {
        return false;
    };
    let is_new = || {
        let path = analysis.machine.absolute(&target.text, &analysis.cwd);
        analysis.is_sure_of(&target.text) && analysis.facts().is_some_and(|facts| facts.is_absent(&path))
    };
    stage.is_literal() && source.text.rsplit('/').next() == target.text.rsplit('/').next() && is_new()
}

fn files(stages: &[Stage], intent: &Intent) -> Vec<Spelt> {
    let mut spans = Vec::new();
    for stage in stages {
        spans.extend(stage.args.iter().map(|arg| arg.span.clone()));
        spans.extend(stage.command.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::Read(file) => Some(file.span.clone()),
            _ => None,
        }));
    }
    let spelt = |span| Spelt {
        span,
        intent: intent.clone(),
    };
    spans.into_iter().map(spelt).collect()
}

/// `export $(grep -v '^#' .env | xargs)`, and the same with `env`, `eval` and `source`.
fn loaded(analysis: &Analysis, stage: &Stage) -> Vec<Spelt> {
    let word = match (stage.name.as_str(), stage.words) {
        ("export" | "eval" | "source" | ".", [word]) | ("env", [word, _, ..]) => word,
        _ => return Vec::new(),
    };
    let pieces = word.parts.iter().map(|part| &part.piece);
    let mut pieces = pieces.filter(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
    let script = match (pieces.next(), pieces.next(), stage.name.as_str()) {
        (Some(Piece::ProcessOutput(script)), None, "source" | ".") => script,
        (Some(Piece::Substitution(script)), None, "export" | "eval" | "env") => script,
        _ => return Vec::new(),
    };
    let [pipeline] = &script[..] else {
        return Vec::new();
    };
    let stages = analysis.stages(pipeline);
    let only_filters =
        stages.len() == pipeline.len() && stages.iter().all(|stage| passes(stage) == Some(Passes::Lines));
    if only_filters {
        files(&stages, &Intent::Loads)
    } else {
        Vec::new()
    }
}

fn passes(stage: &Stage) -> Option<Passes> {
    let is_grep = matches!(stage.name.as_str(), "grep" | "egrep" | "fgrep" | "rg");
    // A variable may be an option that takes the next word as its value.
    let known = stage
        .args
        .iter()
        .take_while(|arg| !arg.text.contains(marks::UNKNOWN))
        .count();
    let options = Options::anywhere(&stage.args[..known], if is_grep { GREP_VALUED } else { "" });
    let is_quiet = options.has("-q -c -l --quiet --silent --count --files-with-matches --files-without-match");
    if stage.name == "wc" && stage.is_literal() && !options.has("--files0-from") {
        return Some(Passes::Nothing);
    }
    if is_grep && is_quiet && !options.has("-f --file --pre --json --passthru --debug") {
        return Some(Passes::Nothing);
    }
    if !stage.is_literal() {
        return None;
    }
    let passes = match stage.name.as_str() {
        "cat" | "sort" => has_only(stage, "u").then_some(Passes::Lines),
        "uniq" => stage.args.is_empty().then_some(Passes::Lines),
        "head" | "tail" => has_only(stage, "n0123456789").then_some(Passes::Lines),
        "xargs" => stage
            .args
            .iter()
            .all(|arg| matches!(&*arg.text, "-0" | "-d" | "\\n" | "-L" | "1"))
            .then_some(Passes::Lines),
        "cut" => cut(stage),
        "awk" | "gawk" => awk(stage),
        "sed" | "gsed" => sed(stage),
        _ if is_grep && has_only(stage, "vEFPihHnwxse") => Some(Passes::Lines),
        _ if is_grep && has_only(stage, "oEPihnse") => {
            let patterns: Vec<_> = options.values("-e").collect();
            let pattern = patterns.first().or(options.operands.first())?;
            (patterns.len() <= 1 && matches_only_names(&pattern.text)).then_some(Passes::Names)
        }
        _ => None,
    }?;
    match stage.output().map(|(target, _)| literal(target)) {
        Some(Some(target)) if target == "/dev/null" => Some(Passes::Nothing),
        Some(_) if passes == Passes::Lines => None,
        _ => Some(passes),
    }
}

/// Whether its options are all made of these letters.
fn has_only(stage: &Stage, letters: &str) -> bool {
    let mut options = stage.args.iter().filter_map(|arg| arg.text.strip_prefix('-'));
    options.all(|option| option.chars().all(|letter| letters.contains(letter)))
}

fn cut(stage: &Stage) -> Option<Passes> {
    let options = Options::anywhere(&stage.args, "-d -f --delimiter --fields");
    let is_all = |names, value| options.has(names) && options.values(names).all(|given: &Arg| given.text == value);
    let takes_first = is_all("-d --delimiter", "=") && is_all("-f --fields", "1");
    (takes_first && !options.has_abbreviated("complement") && !options.has("-z")).then_some(Passes::Names)
}

/// `awk -F= '/^[A-Z]/ {print $1}'`.
fn awk(stage: &Stage) -> Option<Passes> {
    let options = Options::anywhere(&stage.args, "-F");
    let program: String = options.operand(0).split_whitespace().collect();
    let (condition, printed) = program.strip_suffix('}')?.split_once("{print$1")?;
    let label = printed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    if !printed.is_empty() && label.is_none_or(|label| label.contains(['"', '\\'])) {
        return None;
    }
    let is_plain = |part: &str| {
        let pattern = part
            .trim_start_matches('!')
            .strip_prefix('/')
            .and_then(|rest| rest.strip_suffix('/'));
        matches!(part, "" | "NF" | "NF>1") || pattern.is_some_and(|pattern| !pattern.contains('/'))
    };
    let has_other_option = stage
        .args
        .iter()
        .any(|arg| arg.text.starts_with('-') && !arg.text.starts_with("-F"));
    let sets_variable = options
        .operands
        .iter()
        .skip(1)
        .any(|operand| operand.text.contains('='));
    let splits_at_sign = options.value("-F").is_some_and(|separator| separator.text == "=");
    (splits_at_sign && !has_other_option && !sets_variable && condition.split("&&").all(is_plain))
        .then_some(Passes::Names)
}

/// `sed 's/=.*/=***/'` and `sed '/^#/d'`.
fn sed(stage: &Stage) -> Option<Passes> {
    let options = Options::anywhere(&stage.args, "-e");
    let given: Vec<_> = options.values("-e").collect();
    let scripts = if given.is_empty() {
        vec![*options.operands.first()?]
    } else {
        given
    };
    let is_extended = options.has("-E -r");
    let mut passes = Passes::Lines;
    for command in scripts.iter().flat_map(|script| script.text.split(';')).map(str::trim) {
        let deleted = command.strip_prefix('/').and_then(|rest| rest.strip_suffix("/d"));
        if drops_values(command, is_extended) {
            passes = Passes::Names;
        } else if deleted.is_none_or(|pattern| pattern.contains(['/', '\n'])) {
            return None;
        }
    }
    has_only(stage, "Erne").then_some(passes)
}

fn drops_values(command: &str, is_extended: bool) -> bool {
    let Some((delimiter, rest)) = command.strip_prefix('s').and_then(|rest| rest.split_at_checked(1)) else {
        return false;
    };
    let [pattern, replacement, "" | "g" | "p"] = rest.split(delimiter).collect::<Vec<_>>()[..] else {
        return false;
    };
    let pattern = pattern.trim_end_matches('$');
    let name = pattern
        .strip_suffix("=.*")
        .or(pattern.strip_suffix("=.+").filter(|_| is_extended));
    let names: &[&str] = if is_extended {
        &["", "([^=]*)", "([^=]+)"]
    } else {
        &["", "\\([^=]*\\)"]
    };
    let is_anchored_sign = pattern.starts_with("^=");
    name.is_some_and(|name| names.contains(&name.trim_start_matches('^')))
        && !is_anchored_sign
        && !replacement.replace("\\1", "").contains(['&', '\\'])
}

/// `^[A-Z_]*=`, `^[^=]+` or `^\w+`: a pattern that cannot get past a line's first `=`.
fn matches_only_names(pattern: &str) -> bool {
    const STEPS: [&str; 8] = ["[^=]", "[^=#]", "[^#=]", "\\w", "*", "+", "\\+", "_"];
    let Some(mut rest) = pattern
        .strip_prefix('^')
        .map(|rest| rest.strip_suffix('=').unwrap_or(rest))
    else {
        return false;
    };
    while !rest.is_empty() {
        let after_set = || {
            let (set, after) = rest.strip_prefix('[')?.split_once(']')?;
            let others = ["A-Z", "a-z", "0-9", "_"]
                .iter()
                .fold(set.to_owned(), |set, known| set.replace(known, ""));
            others.is_empty().then_some(after)
        };
        let after_step = STEPS.iter().find_map(|step| rest.strip_prefix(step));
        match after_step
            .or_else(after_set)
            .or(rest.strip_prefix(|c: char| c.is_ascii_alphanumeric()))
        {
            Some(after) => rest = after,
            None => return false,
        }
    }
    true
}
