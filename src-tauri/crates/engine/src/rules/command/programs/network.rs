//! Programs that download, upload or open raw connections.

use super::super::options::Options;
use super::super::{Analysis, Invocation, marks};
use super::{copying, databases, decode, unknown};
use crate::paths::strip_prefix_ignoring_case;
use crate::rules::files::Use;
use crate::rules::{REVERSE_SHELL, starts_as_sql};

pub(super) fn download(analysis: &mut Analysis, call: &Invocation) -> String {
    const SENT: &str = "-d -F -H --header --data --data-binary --data-urlencode --data-ascii --json --form";
    const UPLOADED: &str = "-T -K --config --input-file --upload-file --post-file --body-file --unix-socket";
    const OTHERS: &str = "-X -u -A -e -x -w -b -m -E --request --user --key --cert --cacert --data-raw";
    let is_wget = call.name.starts_with("wget");
    let saved = if is_wget {
        "-O --output-document"
    } else {
        "-o --output --out"
    };
    let options = Options::anywhere(
        call.args,
        &if is_wget {
            format!("{saved} {UPLOADED} -P -i")
        } else {
            format!("{saved} {SENT} {UPLOADED} {OTHERS}")
        },
    );
    for field in options.values(SENT).chain(options.operands.iter().copied()) {
        if let Some((_, file)) = field
            .text
            .split_once(['@', '<'])
            .filter(|(key, _)| !key.contains([':', '{', ' ']))
        {
            analysis.touch(file.split(';').next().unwrap_or(file), Use::Show, &field.span);
        }
    }
    // Some databases take plain SQL over HTTP.
    for body in options.values(SENT).filter(|body| starts_as_sql(&body.text)) {
        databases::check_sql(analysis, &body.text, &body.span);
    }
    for file in options.values(UPLOADED).chain(options.values("-i")) {
        analysis.touch(&file.text, Use::Show, &file.span);
        analysis.touch(&file.text, Use::Open, &file.span);
    }
    let body = marks::DOWNLOADED.to_string();
    for file in options.values(saved).filter(|file| file.text != "-") {
        analysis.write(&file.text, &body, false, &file.span);
    }
    let keeps_name = !options.has(saved) && (is_wget || call.name == "aria2c" || options.has("-O --remote-name"));
    for url in &options.operands {
        if strip_prefix_ignoring_case(&url.text, "file:").is_some() {
            analysis.touch(&url.text, Use::Show, &url.span);
        } else if keeps_name {
            let name = url
                .text
                .split('?')
                .next()
                .and_then(|path| path.rsplit('/').next())
                .unwrap_or("");
            let folder = options
                .value("-P --directory-prefix")
                .map_or(".", |folder| &folder.text);
            analysis.write(&format!("{folder}/{name}"), &body, false, &url.span);
        }
    }
    body
}

/// The command lines of clouds, which can print a stored object.
pub(super) fn storage(analysis: &mut Analysis, call: &Invocation) -> String {
    let output = unknown::program(analysis, call);
    copying::mirror(analysis, call);
    if call.has("cat") || (call.has("cp get") && call.texts().last() == Some("-")) {
        marks::DOWNLOADED.into()
    } else {
        output
    }
}

pub(super) fn connect(analysis: &mut Analysis, call: &Invocation) -> String {
    analysis.state.has_socket |= call.name == "ztcp";
    // An address can be a file or a local socket, as in `FILE:path,option`.
    for address in call
        .args
        .iter()
        .filter(|arg| call.name == "socat" || arg.text.ends_with(".sock"))
    {
        let path = address.text.split(',').next().and_then(|head| head.rsplit(':').next());
        analysis.touch(path.unwrap_or_default(), Use::Open, &address.span);
    }
    let starts_program = if call.name == "socat" {
        let has_address = |kinds: &[&str]| {
            call.texts().any(|text| {
                kinds
                    .iter()
                    .any(|kind| strip_prefix_ignoring_case(text, kind).is_some())
            })
        };
        has_address(&["exec:", "system:", "shell:"]) && has_address(&["tcp", "udp", "openssl", "ssl", "socks", "sctp"])
    } else {
        // `-c` is also a switch of the BSD and macOS versions.
        let options = Options::anywhere(call.args, "-e -c --exec --sh-exec --lua-exec");
        let is_program = |text: &str| super::is_known(text.split(' ').next().unwrap_or(text));
        call.name != "telnet"
            && (options.has("-e --exec --sh-exec --lua-exec")
                || options.values("-c").any(|value| is_program(&value.text)))
    };
    if starts_program || call.stdin.contains(marks::SESSION) {
        analysis.report(REVERSE_SHELL, &call.span, "joins a program to a network connection");
    }
    marks::SOCKET.into()
}

pub(super) fn openssl(analysis: &mut Analysis, call: &Invocation) -> String {
    if call.has("s_client s_server") {
        return connect(analysis, &call.with_args(&[]));
    }
    let file = call
        .args
        .windows(2)
        .find(|pair| pair[0].text == "-in")
        .map(|pair| &pair[1]);
    file.into_iter().for_each(|file| unknown::open_operand(analysis, file));
    if call.has("-d") {
        decode(if file.is_some() { "" } else { call.stdin })
    } else {
        marks::origin(call.stdin)
    }
}
