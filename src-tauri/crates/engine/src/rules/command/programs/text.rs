//! Programs that make or filter text. What they print matters once it reaches a shell.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation, join, marks};
use super::{files, firewall};
use crate::rules::files::Use;
use crate::shell::unescape;

pub(super) fn echo(_: &mut Analysis, call: &Invocation) -> String {
    let switches = call
        .texts()
        .take_while(|text| matches!(*text, "-n" | "-e" | "-E" | "-ne" | "-en"))
        .count();
    // Whether `echo` reads escapes without `-e` depends on the shell.
    let ends_line = !call.texts().take(switches).any(|switch| switch.contains('n'));
    unescape(&join(&call.args[switches..])) + if ends_line { "\n" } else { "" }
}

pub(super) fn printf(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::leading(call.args, "-v");
    let [format, values @ ..] = options.rest else {
        return String::new();
    };
    let format = unescape(&format.text);
    let mut values = values.iter().peekable();
    let mut output = String::new();
    while analysis.spend(format.len()) {
        let left = values.len();
        let mut pieces = format.split('%');
        output.extend(pieces.next());
        for piece in pieces {
            let conversion = piece.trim_start_matches(|c: char| c.is_ascii_digit() || "-.".contains(c));
            let after = conversion.strip_prefix(|c: char| c.is_ascii_alphabetic());
            output.extend(after.and_then(|_| values.next()).map(|value| unescape(&value.text)));
            output.push_str(after.unwrap_or(piece));
        }
        if values.peek().is_none() || values.len() == left {
            break;
        }
    }
    if let Some(variable) = options.value("-v") {
        analysis.assign(&variable.text, std::mem::take(&mut output));
    }
    output
}

/// Decodes constant hex or base64. The result is marked as decoded even if it is not known.
pub(in super::super) fn decode(encoded: &str) -> String {
    let digits: String = marks::strip(encoded).split_whitespace().collect();
    let bytes = hex::decode(&digits)
        .ok()
        .or_else(|| decode_base64(&digits))
        .unwrap_or_default();
    // Dropping the zeros reads PowerShell's UTF-16 too.
    let text = marks::disarmed(&String::from_utf8_lossy(&bytes)).replace('\0', "");
    format!(
        "{}{text}{}",
        marks::DECODED,
        if marks::is_foreign(encoded) {
            marks::origin(encoded)
        } else {
            String::new()
        }
    )
}

fn decode_base64(digits: &str) -> Option<Vec<u8>> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    LENIENT.decode(digits.replace('-', "+").replace('_', "/")).ok()
}

pub(super) fn decoder(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::anywhere(call.args, "-w -o -l -c -g --wrap");
    let (inputs, written) = match (call.name, options.operands.as_slice()) {
        // Its other options may take a value, which would pass for a file.
        ("xxd", [input, written]) if options.has_only("-r -p -i -u -b -e") => {
            (std::slice::from_ref(input), Some(*written))
        }
        ("xxd", inputs) => (inputs, None),
        (_, inputs) => (inputs, options.value("-o")),
    };
    let input = files::concatenate(analysis, call, inputs);
    let decodes = options.has("-d -D -r") || options.has_abbreviated("decode") || call.name.ends_with("decode");
    let output = if decodes { decode(&input) } else { marks::origin(&input) };
    if let Some(file) = written {
        analysis.write(&file.text, &output, false, &file.span);
    }
    output
}

pub(super) fn reverse(analysis: &mut Analysis, call: &Invocation) -> String {
    let text = files::show(analysis, call);
    let lines = text.lines().flat_map(|line| line.chars().rev().chain(['\n']));
    marks::origin(&text) + &lines.collect::<String>()
}

pub(super) fn translate(_: &mut Analysis, call: &Invocation) -> String {
    let options = Options::anywhere(call.args, "");
    let from = character_set(options.operand(0));
    let to = character_set(options.operand(1));
    let mut table: Vec<_> = (0..128u8).map(|byte| Some(char::from(byte))).collect();
    for (at, &byte) in from.iter().enumerate().filter(|_| !options.has("-c -C")) {
        let replacement = to.get(at).or(to.last()).map_or(byte, |&other| other);
        table[usize::from(byte)] = (!options.has("-d")).then_some(char::from(replacement));
    }
    let translated = call
        .stdin
        .chars()
        .filter_map(|c| table.get(c as usize).copied().unwrap_or(Some(c)));
    translated.collect()
}

/// The ASCII characters of a set such as `a-z_`, never a mark.
fn character_set(set: &str) -> Vec<u8> {
    let set = unescape(set);
    let mut rest = set.as_bytes();
    let mut bytes = Vec::new();
    while bytes.len() < 256 {
        match rest {
            [b'[', b':', ..] | [] => break,
            [first, b'-', last, after @ ..] => {
                bytes.extend(*first..=*last);
                rest = after;
            }
            [byte, after @ ..] => {
                bytes.push(*byte);
                rest = after;
            }
        }
    }
    bytes.retain(|&byte| byte.is_ascii() && !marks::is_mark(char::from(byte)));
    bytes
}

pub(super) fn locate(_: &mut Analysis, call: &Invocation) -> String {
    let name = call.texts().last().unwrap_or("");
    if call.name.starts_with("wh") {
        format!("/usr/bin/{name}")
    } else {
        name.into()
    }
}

pub(super) fn grep(analysis: &mut Analysis, call: &Invocation) -> String {
    const VALUED: &str = "-e -f -m -A -B -C -g --regexp --file --include --exclude --exclude-dir --glob --iglob \
        --ignore --ignore-dir --ignore-file --type --max-count --pre --context --after-context --before-context \
        --max-depth --sort --max-columns --threads --file-search-regex";
    if matches!(call.name, "findstr" | "select-string" | "sls") {
        let is_switch = |arg: &&Arg| arg.text.starts_with('-') || (arg.text.starts_with('/') && arg.text.len() <= 3);
        let mut operands: Vec<_> = call.args.iter().filter(|arg| !is_switch(arg)).collect();
        let path_leads = call
            .texts()
            .next()
            .is_some_and(|first| first.eq_ignore_ascii_case("-path"));
        operands = if path_leads {
            operands.into_iter().take(1).collect()
        } else {
            operands.into_iter().skip(1).collect()
        };
        return files::concatenate(analysis, call, &operands);
    }
    let valued = match call.name {
        "rg" => &format!("{VALUED} -t -T -r -d -j -M --type-not --replace --color"),
        "ag" => &format!("{VALUED} -G"),
        _ => VALUED,
    };
    let options = Options::anywhere(call.args, valued);
    options
        .values("--pre")
        .for_each(|command| drop(analysis.shell(&command.text, "", &command.span)));
    let patterns = usize::from(!options.has("-e -f --regexp --file --files")).min(options.operands.len());
    options
        .values("-f --file")
        .for_each(|file| analysis.touch(&file.text, Use::Open, &file.span));
    if options.has("-q -l -L -c --quiet --files --files-with-matches --count") && options.operands.len() == patterns {
        return marks::origin(call.stdin);
    }
    options
        .values("--include -g --glob")
        .for_each(|glob| analysis.touch(&glob.text, Use::Open, &glob.span));
    let output = files::concatenate(analysis, call, &options.operands[patterns..]);
    let picks_us = firewall::names_us(options.operand(0)) && !options.has("-v");
    if picks_us {
        format!("{output}{}", marks::OUR_PROCESS)
    } else {
        output
    }
}

pub(super) fn sed(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::anywhere(call.args, "-e -f --expression --file");
    let mut scripts: Vec<_> = options.values("-e --expression").collect();
    // On macOS, `-i ''` asks for no backup.
    let mut operands = options
        .operands
        .iter()
        .copied()
        .filter(|operand| !(operand.text.is_empty() && options.has("-i")));
    if !options.has("-e -f --expression --file") {
        scripts.extend(operands.next());
    }
    let files: Vec<_> = operands.collect();
    if options.has("-i -I --in-place") {
        files
            .iter()
            .for_each(|file| analysis.touch(&file.text, Use::Change, &file.span));
    }
    let mut output = files::concatenate(analysis, call, &files);
    for script in scripts {
        let command = script
            .text
            .trim_start_matches(|c: char| c.is_ascii_digit() || "$, ".contains(c));
        match command.split_at_checked(2) {
            Some(("e ", command)) => drop(analysis.shell(command, "", &script.span)),
            Some(("r ", file)) => analysis.touch(file.trim(), Use::Show, &script.span),
            Some(("w ", file)) => analysis.touch(file.trim(), Use::Change, &script.span),
            Some((head, rest)) if head.starts_with('s') && analysis.spend(output.len()) => {
                let mut fields = rest.split(&head[1..]);
                let from = fields.next().unwrap_or("");
                let to = fields.next().unwrap_or("");
                output = match from {
                    "^" | ".*" | "^.*$" => format!("{}{}", to.replace('&', " "), output),
                    _ => output.replacen(from, to, 1),
                };
                if fields
                    .next()
                    .is_some_and(|flags| flags.len() < 4 && flags.contains('e'))
                {
                    analysis.shell(&output, "", &script.span);
                }
            }
            _ => {}
        }
    }
    output
}

pub(super) fn jq(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::anywhere(call.args, "--arg --argjson --indent");
    // The filter `.env` is not a file.
    let filter = options
        .operands
        .iter()
        .position(|operand| !matches!(operand.text.as_str(), "e" | "eval"));
    let named_values = options.values("--arg --argjson").count();
    let files = options
        .operands
        .get(filter.unwrap_or(0) + 1 + named_values..)
        .unwrap_or(&[]);
    if options.has("-i --inplace") {
        files
            .iter()
            .for_each(|file| analysis.touch(&file.text, Use::Change, &file.span));
    }
    marks::origin(&files::concatenate(analysis, call, files))
}
