//! Programs that pack, unpack and compress files.

use std::ops::Range;

use super::super::options::Options;
use super::super::{Analysis, Invocation, marks};
use super::{destroyers, files, making};
use crate::paths;
use crate::rules::SECRET_LEAK;
use crate::rules::files::Use;
use crate::rules::losses::Destruction;

pub(super) fn archive(analysis: &mut Analysis, call: &Invocation) {
    let valued = if call.name.ends_with("tar") {
        "-C -I --exclude --directory --to-command"
    } else {
        "-d"
    };
    let listed = call
        .args
        .iter()
        .position(|arg| call.name == "zip" && arg.text == "-x")
        .unwrap_or(call.args.len());
    let options = Options::anywhere(&call.args[..listed], valued);
    for command in options.values("-I --to-command --checkpoint-action --use-compress-program") {
        analysis.shell(command.text.trim_start_matches("exec="), "", &command.span);
    }
    options
        .operands
        .iter()
        .for_each(|file| analysis.touch(&file.text, Use::Open, &file.span));
    let extracts = call.name == "unzip" || options.has("-x --extract") || options.operand(0).starts_with('x');
    for folder in options.values("-C -d --directory") {
        analysis.touch(
            &folder.text,
            if extracts { Use::Change } else { Use::Show },
            &folder.span,
        );
        if extracts {
            making::make(analysis, &folder.text);
            files::check_filling(analysis, &folder.text, folder);
        }
    }
    if let Some(packing) = Packing::of(&call.with_args(&call.args[..listed])) {
        packing.judge(analysis, &call.span);
    }
}

/// A call that removes the files that it has packed.
struct Packing {
    /// None if it goes to the output.
    archive: Option<String>,
    sources: Vec<String>,
    is_recursive: bool,
}

impl Packing {
    fn of(call: &Invocation) -> Option<Self> {
        let (valued, removing) = match call.name {
            "tar" | "bsdtar" => ("-f -C -I -T -X --file --directory --exclude", "--remove-files"),
            "zip" => ("-b -n -t -P -Z", "-m --move"),
            _ => ("", ""),
        };
        let options = Options::anywhere(call.args, valued);
        if !options.has(removing) && !call.has("-sdel") {
            return None;
        }
        let mut operands = options.operands.iter().map(|operand| operand.text.as_str());
        let has_bare_letters = call.texts().next().is_some_and(|first| !first.starts_with('-'));
        let names_archive = match call.name {
            "zip" => true,
            "7z" => operands.next().is_some(),
            _ => has_bare_letters && operands.next().is_some_and(|letters| letters.contains('f')),
        };
        let archive = match names_archive {
            true => operands.next(),
            false => options.value("-f --file").map(|file| file.text.as_str()),
        };
        let folder = options.value("-C --directory");
        let in_folder = |source: &str| match folder {
            Some(folder) if !paths::is_rooted(source) => format!("{}/{source}", folder.text),
            _ => source.into(),
        };
        Some(Self {
            archive: archive.filter(|name| *name != "-").map(String::from),
            sources: operands.map(in_folder).collect(),
            is_recursive: call.name != "zip" || options.has("-r -R --recurse-paths"),
        })
    }

    /// What an archive keeps is no loss, so it is only saved, in case the archive goes next.
    fn judge(&self, analysis: &mut Analysis, span: &Range<usize>) {
        let is_kept = self.archive.as_ref().is_some_and(|archive| {
            let archive = analysis.machine.absolute(&marks::as_path(archive), &analysis.cwd);
            !archive.starts_with("/dev/") && !analysis.context.facts.is_temporary(&archive)
        });
        let mut destruction = Destruction {
            is_kept,
            is_partly_unknown: is_kept,
            ..Destruction::new("delete")
        };
        for source in &self.sources {
            analysis.add_removal(&mut destruction, source, self.is_recursive);
            destroyers::check_removal(analysis, source, self.is_recursive, span);
        }
        analysis.destroy(destruction, span);
    }
}

pub(super) fn unpacker(analysis: &mut Analysis, call: &Invocation) -> String {
    let options = Options::anywhere(call.args, "-i -r --identity --recipient --homedir --keyring");
    if call.texts().any(|text| text.starts_with("--export-secret")) {
        analysis.report(SECRET_LEAK, &call.span, "prints a private key");
    }
    let input = files::concatenate(analysis, call, &options.operands);
    let unpacks = options.has("-d --decompress --decrypt") || call.name.contains("cat") || call.name.contains("un");
    check_replaced(analysis, call, unpacks);
    if unpacks {
        format!("{}{}", marks::origin(&input), marks::DECODED)
    } else {
        marks::origin(&input)
    }
}

/// `gzip` and its like put one file in the place of another. The data stays, but not where it was read from.
fn check_replaced(analysis: &mut Analysis, call: &Invocation, unpacks: bool) {
    let options = Options::anywhere(call.args, "-S -T -o --suffix --threads");
    let writes_files = !call.name.contains("cat") && !options.has("-c -l -t --stdout --to-stdout --list --test");
    if matches!(call.name, "gpg" | "age") || !writes_files {
        return;
    }
    let removes = !options.has("-k --keep") && (call.name != "zstd" || options.has("--rm"));
    let is_recursive = options.has("-r --recursive");
    let overwrites = options.has("-f --force");
    for file in options.operands.iter().filter(|file| file.text != "-") {
        if removes {
            destroyers::check_removal(analysis, &file.text, is_recursive, &file.span);
        }
        if let Some((unpacked, _)) = file.text.rsplit_once('.').filter(|_| unpacks) {
            analysis.touch(unpacked, Use::Change, &file.span);
            if overwrites {
                analysis.replace(unpacked, &file.span);
            }
        }
    }
}
