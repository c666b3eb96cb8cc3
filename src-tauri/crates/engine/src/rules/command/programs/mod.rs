//! What each program does with its arguments. To teach the rules a program, add its name to `lookup`.

mod archives;
mod copying;
mod databases;
mod destroyers;
mod disks;
mod files;
mod find;
mod firewall;
mod git;
mod git_lists;
mod git_losses;
mod git_remotes;
mod git_settings;
mod interpreters;
mod irreversible;
mod launchers;
mod loaded;
mod making;
mod network;
mod powershell;
mod remote;
mod scratch_database;
mod text;
mod unknown;
mod unwatched;
mod windows;

pub(super) use copying::{Transfer, transfer};
pub(super) use databases::{check_sql, check_sql_strings};
pub(super) use destroyers::check_removal;
pub(super) use git::GitState;
pub(super) use interpreters::run_file;
pub(super) use irreversible::{check_store_calls, check_store_query};
pub(super) use loaded::{Loaded, load};
pub(super) use powershell::{check_powershell_source, powershell_value};
pub(super) use scratch_database::opens_only_scratch;
pub(super) use text::decode;
pub(super) use windows::{names_windows, split_switches};

use super::listings::Listing;
use super::options::Options;
use super::{Analysis, Invocation, marks};
use crate::paths::wildcard_matches;
use crate::roles::is_listed;

enum Program {
    /// Prints nothing that we can know.
    Acts(fn(&mut Analysis, &Invocation)),
    Prints(fn(&mut Analysis, &Invocation) -> String),
    /// Its arguments are only text or names to it.
    Harmless,
}
use Program::{Acts, Harmless, Prints};

/// The name of the program that a word starts.
pub(super) fn name_of(word: &str) -> String {
    const WORTH_HIDING: [&str; 9] = ["rm", "git", "cat", "sh", "bash", "dd", "curl", "nc", "base64"];
    let word = marks::strip(word).to_ascii_lowercase();
    let file = word.rsplit(['/', '\\']).next().unwrap_or("");
    let name = [".exe", ".cmd", ".com"]
        .iter()
        .find_map(|ending| file.strip_suffix(ending))
        .unwrap_or(file);
    let is_pattern = name.len() > 1 && name.len() < 32 && name.contains(['*', '?', '[']);
    let hidden = WORTH_HIDING
        .into_iter()
        .find(|program| is_pattern && wildcard_matches(name, program));
    hidden.unwrap_or(name.trim_start_matches(['@', '=', '\u{feff}'])).into()
}

pub(super) fn is_known(word: &str) -> bool {
    lookup(&name_of(word)).is_some()
}

/// Whether the program takes assignments as its arguments.
pub(super) fn declares(name: &str) -> bool {
    matches!(name, "export" | "local" | "declare" | "typeset" | "readonly")
}

/// Whether what the program starts runs on this machine, in the folder that we take it to run in.
pub(super) fn starts_in_place(call: &Invocation) -> bool {
    match call.name {
        "sh" | "bash" | "zsh" | "dash" | "eval" | "trap" | "source" | "." | "env" | "xargs" | "command" | "builtin"
        | "exec" | "nohup" | "time" | "timeout" | "nice" | "npx" | "bunx" | "shx" | "cmd" | "python" | "python3"
        | "node" | "ruby" | "perl" => true,
        "sudo" | "doas" => call.texts().next().is_some_and(|first| !first.starts_with('-')),
        "find" | "gfind" => !call.has("-execdir -okdir"),
        "powershell" | "pwsh" => windows::parameter(call, &["workingdirectory"]).is_none(),
        _ => starts_in_packages(call),
    }
}

/// Whether it is a package manager that runs a command in the packages of a workspace.
pub(super) fn starts_in_packages(call: &Invocation) -> bool {
    matches!(call.name, "npm" | "pnpm" | "yarn" | "lerna") && call.has("exec") && !call.has("-C --dir --cwd --prefix")
}

/// Whether what we take the program to print is just what it prints.
pub(super) fn prints_exactly(call: &Invocation, output: &str) -> bool {
    match call.name {
        "echo" | "mktemp" | "pwd" | "date" | "find" | "cat" | "git" => true,
        "ls" => output.starts_with(marks::UNKNOWN),
        // All of a list but a few names is as good as all of it.
        "grep" | "egrep" => {
            Listing::of(output).is_some() && Options::anywhere(call.args, "-e -f").has("-v --invert-match")
        }
        _ => false,
    }
}

/// Judges a call. Returns what it prints.
pub(super) fn run(analysis: &mut Analysis, call: &Invocation) -> String {
    let is_windows = windows::is_windows_program(call.name);
    analysis.looks_like_windows |= is_windows;
    // Read as POSIX, a PowerShell block does not end at its brace.
    let end = call
        .texts()
        .position(|text| is_windows && text == "}")
        .unwrap_or(call.args.len());
    let call = &call.with_args(&call.args[..end]);
    if matches!(call.args, [only] if is_listed(&only.text, "--help --version /?")) {
        return marks::UNKNOWN.into();
    }
    if call.name == "set" {
        analysis.state.stops_on_error = making::stops_on_error(call, analysis.state.stops_on_error);
    }
    irreversible::check(analysis, call);
    unwatched::check(analysis, call);
    loaded::check(analysis, call);
    match lookup(call.name).unwrap_or(Prints(unknown::program)) {
        Prints(program) => return program(analysis, call),
        Acts(program) => program(analysis, call),
        Harmless => {}
    }
    marks::origin(call.stdin)
}

fn lookup(name: &str) -> Option<Program> {
    Some(match name {
        "stat" | "du" | "basename" | "dirname" | "man" | "tldr" | "help" | "whatis" | "apropos" | "locate"
        | "ssh-add" | "ssh-keygen" | "virtualenv" | "true" | "false" | ":" | "rem" | "lsof" | "getfacl"
        | "test-path" | "write-host" | "get-help" | "get-command" | "md5" | "md5sum" | "shasum" | "sha1sum"
        | "sha256sum" | "sha512sum" | "cksum" | "get-filehash" | "exist" => Harmless,
        "test" | "[" => Acts(|analysis, call| analysis.note_test(&call.texts().collect::<Vec<_>>())),
        "mkdir" | "md" => Acts(making::make_folder),
        "mktemp" => Prints(making::make_temporary),
        "pwd" => Prints(making::working_folder),
        "date" => Prints(making::date),
        "shopt" | "setopt" => Acts(|analysis, _| analysis.state.is_guessing = true),
        "tree" => Acts(files::tree),
        "ls" | "ll" | "dir" | "wc" | "file" => Prints(files::list),

        "echo" | "yes" | "write-output" | "print" => Prints(text::echo),
        "printf" => Prints(text::printf),
        "base64" | "base32" | "basenc" | "xxd" | "uudecode" | "b64decode" => Prints(text::decoder),
        "gunzip" | "zcat" | "gzcat" | "bzcat" | "xzcat" | "bunzip2" | "unxz" | "zstdcat" | "gzip" | "xz" | "bzip2"
        | "zstd" | "gpg" | "age" => Prints(archives::unpacker),
        "rev" => Prints(text::reverse),
        "tr" => Prints(text::translate),
        "which" | "where" | "whereis" | "realpath" | "readlink" => Prints(text::locate),
        "grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" | "findstr" | "select-string" | "sls" => {
            Prints(text::grep)
        }
        "sed" | "gsed" => Prints(text::sed),
        "jq" | "yq" => Prints(text::jq),

        "cat" | "tac" | "head" | "tail" | "less" | "more" | "most" | "bat" | "batcat" | "nl" | "od" | "hexdump"
        | "hd" | "strings" | "sort" | "uniq" | "cut" | "paste" | "column" | "fold" | "fmt" | "diff" | "cmp"
        | "comm" | "pv" | "iconv" | "envsubst" | "type" | "get-content" | "gc" | "out-string" => Prints(files::show),
        "tee" | "sponge" | "tee-object" => Prints(files::tee),
        "cp" | "install" | "ln" | "mv" | "scp" | "rsync" | "ditto" | "copy" | "xcopy" | "robocopy" | "move" | "ren"
        | "copy-item" | "cpi" | "move-item" | "mi" | "rename-item" => Acts(copying::copy),
        "vi" | "vim" | "nvim" | "nano" | "emacs" | "ed" | "ex" | "pico" | "micro" | "sudoedit" | "notepad"
        | "patch" => Acts(files::edit),
        "apply_patch" | "applypatch" | "apply-patch" => Acts(files::apply_patch),
        "tar" | "bsdtar" | "zip" | "unzip" | "7z" => Acts(archives::archive),
        "touch" | "chattr" | "chflags" | "setfacl" | "attrib" | "icacls" => Acts(files::attributes),
        "cd" | "pushd" | "popd" | "chdir" | "set-location" | "sl" => Acts(files::change_folder),
        "find" | "gfind" => Prints(find::find),
        "fd" | "fdfind" => Acts(find::fd),
        "security" | "secret-tool" | "getent" => Acts(files::keychain),

        "rm" | "grm" | "remove-item" | "ri" | "del" | "erase" | "rd" | "rmdir" => Acts(destroyers::remove),
        "unlink" | "trash" | "trash-put" | "shred" | "srm" | "wipe" | "clear-content" | "clc" => {
            Acts(destroyers::shred)
        }
        "rimraf" | "del-cli" => Acts(destroyers::rimraf),
        "truncate" => Acts(destroyers::truncate),
        "dd" | "dcfldd" | "dc3dd" => Prints(destroyers::dd),
        "chmod" | "chown" | "chgrp" => Acts(destroyers::permissions),
        "wipefs" | "blkdiscard" | "sgdisk" | "parted" | "cryptsetup" | "hdparm" | "nvme" | "badblocks" | "mkswap"
        | "nwipe" | "diskutil" | "format" | "diskpart" | "vssadmin" | "wbadmin" | "cipher" | "fdisk" | "sfdisk"
        | "gdisk" | "mdadm" | "ddrescue" | "lvremove" | "vgremove" | "pvremove" | "zpool" | "zfs" => {
            Acts(disks::disk_tool)
        }
        "mkfs" | "mke2fs" | "mkdosfs" | "mkntfs" | "mkexfatfs" | "newfs" | "format-volume" | "clear-disk"
        | "remove-partition" => Acts(disks::make_file_system),
        _ if name.starts_with("mkfs.") || name.starts_with("newfs_") => Acts(disks::make_file_system),

        "git" | "hub" | "yadm" => Prints(git::git),
        "gh" | "glab" => Prints(git::forge),
        "git-push" | "git-clone" | "git-reset" | "git-clean" | "git-rebase" | "git-filter-repo" => Acts(git::dashed),

        "psql" | "pgcli" | "mysql" | "mariadb" | "mycli" | "mysqlsh" | "sqlite" | "sqlite3" | "litecli" | "duckdb"
        | "sqlcmd" | "osql" | "isql" | "sqlplus" | "clickhouse" | "clickhouse-client" | "cockroach" | "cqlsh"
        | "usql" | "snowsql" | "bq" | "trino" | "presto" | "hive" | "beeline" | "spark-sql" | "turso" | "wrangler"
        | "sqlite-utils" | "invoke-sqlcmd" | "db2" | "impala-shell" => Prints(databases::client),
        "redis-cli" | "valkey-cli" | "keydb-cli" | "iredis" => Prints(irreversible::redis),
        "drop" => Acts(databases::statement),
        "dropdb" | "mysqladmin" | "mariadb-admin" => Acts(databases::administer),

        "sh" | "bash" | "zsh" | "dash" | "ash" | "ksh" | "mksh" | "fish" | "csh" | "tcsh" | "rbash" | "yash" | "nu"
        | "elvish" | "xonsh" | "bash4" | "bash5" | "ksh93" => Prints(interpreters::shell),
        "make" | "gmake" => Prints(interpreters::make),
        "eval" => Prints(interpreters::eval),
        "source" | "." => Prints(interpreters::source),
        "trap" | "at" | "batch" => Acts(interpreters::later),
        "awk" | "gawk" | "mawk" | "nawk" => Prints(interpreters::awk),
        "alias" | "hash" | "set-alias" | "new-alias" | "sal" => Acts(interpreters::alias),
        "read" | "set" | "shift" => Acts(interpreters::bind),
        _ if declares(name) => Acts(interpreters::bind),

        "env" | "genv" => Prints(launchers::env),
        "su" | "runuser" | "sg" | "script" | "flock" | "nix-shell" | "npx" => Prints(launchers::with_command_option),
        "xargs" | "gxargs" => Prints(launchers::xargs),
        "parallel" | "sem" => Prints(launchers::parallel),
        "watch" => Prints(launchers::watch),
        "tmux" | "screen" | "concurrently" | "hyperfine" | "entr" | "watchexec" | "pdsh" | "pssh" | "parallel-ssh"
        | "clush" | "forfiles" | "runas" => Acts(launchers::multiplexer),
        "ssh" | "autossh" => Prints(remote::ssh),
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => {
            Prints(|analysis, call| analysis.elsewhere(|analysis| remote::docker(analysis, call)))
        }
        "kubectl" | "oc" | "lxc" | "incus" => {
            Prints(|analysis, call| analysis.elsewhere(|analysis| remote::kubectl(analysis, call)))
        }

        "curl" | "wget" | "wget2" | "fetch" | "http" | "https" | "xh" | "curlie" | "aria2c" | "lwp-request"
        | "lynx" | "w3m" | "links" | "elinks" | "dig" | "nslookup" => Prints(network::download),
        "aws" | "gsutil" | "gcloud" | "rclone" | "s3cmd" => Prints(network::storage),
        "nc" | "ncat" | "netcat" | "nc.traditional" | "nc.openbsd" | "telnet" | "socat" | "powercat" | "ztcp" => {
            Prints(network::connect)
        }
        "openssl" => Prints(network::openssl),

        "agent-firewall" | "mcp-firewall" => Prints(firewall::own_command),
        "kill" | "pkill" | "killall" | "taskkill" | "stop-process" | "spps" => Acts(firewall::kill),
        "pgrep" | "pidof" | "get-process" | "gps" | "ps" => Prints(firewall::find_process),
        "claude" | "claude-code" | "codex" | "gemini" | "gemini-cli" => Acts(firewall::host_command),
        "apt" | "apt-get" | "dpkg" | "dnf" | "yum" | "rpm" | "brew" | "cargo" | "snap" | "winget" => {
            Acts(firewall::uninstall)
        }
        "crontab"
        | "ssh-copy-id"
        | "launchctl"
        | "systemctl"
        | "schtasks"
        | "reg"
        | "sc"
        | "register-scheduledtask"
        | "new-service"
        | "new-itemproperty"
        | "set-itemproperty" => Acts(firewall::autostart),

        "powershell" | "pwsh" => Prints(windows::powershell),
        "cmd" => Prints(windows::cmd),
        "iex" | "invoke-expression" => Prints(windows::invoke_expression),
        "iwr" | "irm" | "invoke-webrequest" | "invoke-restmethod" | "start-bitstransfer" | "certutil" => {
            Prints(windows::download)
        }
        "set-content" | "add-content" | "ac" | "out-file" | "new-item" | "ni" => Acts(windows::write),
        "get-childitem" | "gci" | "get-item" | "gi" | "join-path" => Prints(windows::list),
        "start-process" | "saps" | "start" => Acts(windows::start),
        "mshta" | "regsvr32" => Acts(windows::script_host),
        "wmic" => Acts(windows::wmic),

        _ if interpreters::language_of(name).is_some() => Prints(interpreters::interpreter),
        _ if launchers::prefix_syntax(name).is_some() => Prints(launchers::prefix),
        _ if launchers::is_runner(name) => Prints(launchers::runner),
        _ => return None,
    })
}
