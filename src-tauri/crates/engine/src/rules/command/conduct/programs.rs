//! What the programs on this machine do. One that is not listed is taken to write.

use super::super::Invocation;
use super::super::options::Options;
use crate::calls::link::host_of;
use crate::calls::{CallKind, Conduct, Destination, DestinationKind, Link, among, code};
use crate::sql;

/// These change nothing but the files that the walk reports by itself.
const READERS: &str = "ls ll dir tree cat tac head tail less more bat nl od hexdump xxd strings sort uniq cut paste \
    column fold fmt diff cmp comm wc file stat du df pwd cd pushd popd echo printf print true false : test [ [[ grep \
    egrep fgrep zgrep rg ag ack find fd sed awk gawk jq yq tr rev seq expr cal sleep which where whereis type \
    whoami id groups uname uptime env printenv ps pgrep top free lsof basename dirname realpath readlink \
    md5sum sha1sum sha256sum shasum cksum base64 zcat man help history export set unset local declare read exit \
    return wait command tee cp uuidgen nproc get-childitem gci get-content gc get-item get-location get-process \
    select-string sls test-path write-output write-host set-location select-object where-object findstr";
/// These do nothing but start the command that they are given.
const LAUNCHERS: &str = "sh bash zsh dash ash ksh fish eval pwsh powershell cmd sudo doas builtin exec nohup time timeout \
    nice stdbuf xargs parallel watch ssh busybox wsl rtk";
const REMOVERS: &str = "rm grm rmdir unlink shred srm rimraf trash trash-put del erase rd remove-item ri";
const WIPERS: &str = "dropdb wipefs blkdiscard mkfs truncate";
const DATABASE_CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlite sqlite3 duckdb sqlcmd clickhouse-client usql";
const INTERPRETERS: &str = "python node nodejs deno bun ruby perl php";
/// Package managers, and those of their commands that only report.
const REPORTS: [(&str, &str); 4] = [
    ("npm pnpm yarn bun", "ls list view info show outdated why explain"),
    ("pip pip3 brew gem apt dnf", "list show info freeze outdated"),
    ("cargo", "tree metadata version"),
    ("go", "version list doc"),
];

const GIT_READS: &str = "status log diff show blame grep shortlog describe rev-parse rev-list ls-files ls-tree \
    cat-file merge-base name-rev for-each-ref show-ref check-ignore count-objects whatchanged range-diff cherry \
    version help ls-remote";
/// These list when they are given nothing to change.
const GIT_LISTS: &str = "branch tag remote reflog config worktree";

pub(super) fn observe(call: &Invocation, is_launcher: bool, conduct: &mut Conduct) {
    let name = call.name;
    let changes_nothing_itself = (is_launcher && only_launches(call)) || only_reads(call);
    if name == "git" {
        git(call, conduct);
    } else if among(name, REMOVERS) || (name == "find" && call.has("-delete")) {
        conduct.kinds.add(CallKind::Destroys);
        // The walk names each file, unless the names come from elsewhere.
        conduct.destroys_more |= conduct.removed_files.is_empty();
    } else if among(name, WIPERS) {
        conduct.destroy();
    } else if among(name, DATABASE_CLIENTS) {
        database(call, conduct);
    } else if among(
        name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
        INTERPRETERS,
    ) {
        let sources = call.texts().chain([call.stdin]);
        sources.for_each(|source| code::observe(source, conduct));
        conduct.kinds.add(CallKind::Writes);
        conduct.writes_unseen = true;
    } else if !changes_nothing_itself {
        conduct.kinds.add(CallKind::Writes);
        conduct.writes_unseen |= !among(name, "mkdir touch mv ln chmod apply_patch");
    }
}

fn only_reads(call: &Invocation) -> bool {
    let first = call.texts().next().unwrap_or_default();
    match call.name {
        "date" => !Options::anywhere(call.args, "-d -r -f -I").has("-s --set"),
        "hostname" => call.texts().all(|text| text.starts_with('-')),
        name if among(name, READERS) => true,
        name => REPORTS
            .iter()
            .any(|(names, reports)| among(name, names) && among(first, reports)),
    }
}

/// `npm run test` does not start the program `test`, though the rules read it so to be safe.
fn only_launches(call: &Invocation) -> bool {
    among(call.name, LAUNCHERS) || (among(call.name, "docker podman kubectl oc") && call.has("exec"))
}

fn database(call: &Invocation, conduct: &mut Conduct) {
    let texts = call.texts().chain([call.stdin]);
    let mut statements = texts
        .filter(|text| text.contains(' '))
        .filter_map(sql::kinds)
        .peekable();
    let is_listing = call.has(".tables .schema \\dt \\d \\l");
    if statements.peek().is_none() && !is_listing {
        conduct.kinds.add(CallKind::Writes);
    }
    for kinds in statements {
        conduct.kinds.extend(kinds.iter());
        conduct.destroys_more |= kinds.has(CallKind::Destroys);
        conduct.writes_unseen |= kinds.changes();
    }
}

fn git(call: &Invocation, conduct: &mut Conduct) {
    let general = Options::leading(call.args, "-C -c --git-dir --work-tree --namespace");
    let Some((verb, rest)) = general.rest.split_first() else {
        return;
    };
    let options = Options::anywhere(
        rest,
        "-o -m --push-option --repo --to --cc --contains --merged --format",
    );
    let operand = options.operand(0);
    let lists = options.operands.is_empty() || options.has("-l --list --get --get-all --get-regexp");
    match &*verb.text {
        "push" => push(options.value("--repo").map_or(operand, |repo| &repo.text), conduct),
        "send-email" => {
            let receivers = options.values("--to --cc").flat_map(|to| Destination::all_in(&to.text));
            receivers.for_each(|receiver| conduct.send_to(receiver));
        }
        "clone" | "fetch" | "pull" => {
            conduct.kinds.add(CallKind::Writes);
            // What it prints is Git's own report, and so no outside text.
            if let Some(link) = Link::parse(operand).filter(|_| operand.contains(':')) {
                conduct.add_link(link);
            }
        }
        "clean" if !options.has("-n --dry-run") => conduct.destroy(),
        "reset" if options.has("--hard") => conduct.destroy(),
        "branch" if options.has("-D") => conduct.destroy(),
        "stash" if among(operand, "drop clear") => conduct.destroy(),
        "stash" | "worktree" | "remote" | "reflog" if among(operand, "list show get-url") => {}
        "config" if options.operands.len() == 1 && !options.has("--unset --unset-all --remove-section") => {}
        verb if among(verb, GIT_READS) || (among(verb, GIT_LISTS) && lists) => {}
        _ => conduct.kinds.add(CallKind::Writes),
    }
}

fn push(remote: &str, conduct: &mut Conduct) {
    let Some(host) = host_of(remote).filter(|_| remote.contains(':')) else {
        let remote = if remote.is_empty() { "origin" } else { remote };
        return conduct.send_to(Destination::service(&format!("the Git remote {remote}")));
    };
    conduct.send_to(Destination::host(&host, true));
    // Anybody can have a repository on the project's own host.
    let owner = remote.trim_end_matches('/').rsplit(['/', ':']).nth(1);
    if let Some(owner) = owner.filter(|owner| !owner.contains(&host) && !owner.bytes().all(|b| b.is_ascii_digit())) {
        conduct.send_to(Destination::new(DestinationKind::Name, owner));
    }
}
