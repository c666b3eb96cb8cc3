//! Where the programs that use the network connect, and what they take along.

use super::super::options::Options;
use super::super::{Analysis, Arg, Invocation, marks};
use super::SECRET;
use super::printing::SECRET_VARIABLE;
use crate::calls::link::{host_of, is_url};
use crate::calls::{CallKind, CarriedSecret, Conduct, Destination, Form, Link, MOST_LISTED, among};

const BODIES: &str = "-d -F --data --data-binary --data-urlencode --data-ascii --data-raw --json --form --form-string \
    --post-data --body-data --url-query";
const UPLOADS: &str = "-T --upload-file --post-file --body-file";
const CURL_OTHERS: &str = "-X -H -u -A -e -x -w -b -c -m -E -o -K -D -r -C -U -Y -y -z --request --header --user \
    --user-agent --referer --proxy --write-out --cookie --cookie-jar --max-time --connect-timeout --retry \
    --retry-delay --retry-max-time --output --output-dir --config --dump-header --cert --key --cacert --resolve \
    --connect-to --url --mail-rcpt --mail-from --range --limit-rate --max-redirs --max-filesize --oauth2-bearer \
    --proto --noproxy --unix-socket --interface --aws-sigv4 --stderr --trace";
const WGET_VALUED: &str = "-O -P -o -i -t -T -U -e -w --output-document --directory-prefix --header --method --user \
    --password --user-agent --timeout --tries --post-data --body-data --post-file --body-file";
const SSH_VALUED: &str = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -P -Q -R -S -W -w";

const UNSEEN: &str = "(unknown-address)";
const PRINTED: &str = "a credential that a program printed";

/// What a request takes along.
struct Load {
    sends: bool,
    /// A file, or what a command printed.
    is_local: bool,
    is_secret: bool,
    /// The secrets that stand anywhere in the program's arguments or input.
    secrets: Vec<String>,
}

impl Load {
    fn of(call: &Invocation) -> Self {
        let texts = || call.texts().chain([call.stdin]);
        let marked = texts().flat_map(|text| text.match_indices(SECRET_VARIABLE).map(|(at, _)| &text[..at]));
        let named = marked.filter_map(|before| Some(before[before.rfind('$')?..].to_owned()));
        let printed = texts().any(|text| text.contains(SECRET)).then(|| PRINTED.to_owned());
        Self {
            sends: false,
            is_local: false,
            is_secret: false,
            secrets: named.chain(printed).take(MOST_LISTED).collect(),
        }
    }

    fn carry_to(&self, host: &str, conduct: &mut Conduct) {
        for name in &self.secrets {
            let carried = CarriedSecret {
                name: name.clone(),
                host: host.into(),
            };
            if conduct.carried_secrets.len() >= MOST_LISTED {
                conduct.has_more_destinations = true;
            } else if !conduct.carried_secrets.contains(&carried) {
                conduct.carried_secrets.push(carried);
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        self.sends = true;
        self.is_local |= text.contains(marks::is_mark) || text.contains(SECRET);
        self.is_secret |= text.contains(SECRET);
    }

    fn add_file(&mut self, analysis: &mut Analysis, call: &Invocation, path: &str) {
        if among(path, "- . /dev/stdin") && !call.stdin.is_empty() {
            self.add_text(call.stdin);
        } else {
            self.add_text(&analysis.written(path).unwrap_or_else(|| marks::UNKNOWN.into()));
        }
    }

    fn deliver(&self, address: &str, conduct: &mut Conduct) {
        // What a program printed can leave in the address itself.
        let carries = address.contains([marks::UNKNOWN, SECRET]);
        let written = marks::strip(address).replace(super::printing::is_secret_mark, "");
        // The first part of a host's name may be the data itself.
        let written = written.trim_start_matches('.').replace("://.", "://");
        conduct.uploads_secret |= self.is_secret || address.contains(SECRET);
        let Some(link) = Link::parse(&written) else {
            if carries && self.sends {
                conduct.send_to(Destination::host(UNSEEN, self.is_local));
            }
            return self.carry_to(UNSEEN, conduct);
        };
        // A variable that holds the whole host is the user's own setting.
        if !link.host.strip_prefix('$').is_some_and(crate::shell::is_name) {
            self.carry_to(&link.host, conduct);
        }
        conduct.bring_in(Form::Prose);
        if link.host.contains('$') && self.sends {
            conduct.send_to(Destination::service(&format!(
                "the address in {}",
                link.host.to_uppercase()
            )));
        } else if (self.sends || carries) && !link.host.contains('$') {
            conduct.send_to(Destination::host(&link.host, self.is_local || carries));
        } else {
            conduct.follow(link);
        }
    }
}

/// Returns false for any other program.
pub(super) fn observe(analysis: &mut Analysis, call: &Invocation, conduct: &mut Conduct) -> bool {
    match call.name {
        "curl" | "curlie" | "wget" | "wget2" => request(analysis, call, conduct),
        "http" | "https" | "xh" => httpie(analysis, call, conduct),
        "iwr" | "irm" | "invoke-webrequest" | "invoke-restmethod" => powershell(analysis, call, conduct),
        "lynx" | "w3m" | "links" | "elinks" | "aria2c" | "dig" | "nslookup" | "host" | "ping" => {
            let hosts = call
                .texts()
                .filter(|text| text.contains('.') && !text.starts_with(['-', '+']));
            hosts.for_each(|host| Load::of(call).deliver(host.trim_start_matches('@'), conduct));
        }
        "nc" | "ncat" | "netcat" | "telnet" | "socat" | "ssh" | "sftp" | "ftp" => connection(call, conduct),
        "scp" | "rsync" => return copy(call, conduct),
        "mail" | "mailx" | "sendmail" | "mutt" | "msmtp" | "swaks" | "send-mailmessage" => {
            conduct.kinds.add(CallKind::Sends);
            conduct.uploads_secret |= call.stdin.contains(SECRET);
            let headers = call
                .stdin
                .lines()
                .filter(|line| line.starts_with("To:") || line.starts_with("Cc:"));
            let receivers = call.texts().chain(headers).flat_map(Destination::addresses);
            receivers.for_each(|receiver| conduct.send_to(receiver));
        }
        _ => return false,
    }
    true
}

fn request(analysis: &mut Analysis, call: &Invocation, conduct: &mut Conduct) {
    let is_wget = call.name.starts_with("wget");
    let valued = match is_wget {
        true => WGET_VALUED.into(),
        false => format!("{BODIES} {UPLOADS} {CURL_OTHERS}"),
    };
    let options = Options::anywhere(call.args, &valued);
    let mut load = Load::of(call);
    for body in options.values(BODIES) {
        let file = body.text.split_once(['@', '<']).filter(|(key, _)| {
            let is_field = !key.trim_end_matches('=').contains([':', '{', ' ', '=', '"']);
            is_field && (key.is_empty() || key.ends_with('=') || options.has("--data-urlencode"))
        });
        match file {
            Some((_, file)) => load.add_file(analysis, call, file.split(';').next().unwrap_or(file)),
            None => load.add_text(&body.text),
        }
    }
    for file in options.values(if is_wget { "--post-file --body-file" } else { UPLOADS }) {
        load.add_file(analysis, call, &file.text);
    }
    // Signing in with a token is what the token is for.
    let is_sign_in = |header: &&Arg| crate::secrets::is_secret_key(header.text.split(':').next().unwrap_or_default());
    let headers = options.values("-H --header -A --user-agent -e --referer");
    for header in headers.filter(|header| !is_sign_in(header) && header.text.contains([marks::UNKNOWN, SECRET])) {
        load.add_text(&header.text);
    }
    let method = options.value("-X --request --method");
    let method = method
        .map(|method| method.text.to_ascii_lowercase())
        .unwrap_or_default();
    load.sends |= among(&method, "post put patch delete");
    // With `-G` the fields go into the address of a plain read.
    load.sends &= load.is_local || !options.has("-G --get");
    if method == "delete" {
        conduct.destroy();
    }
    conduct.writes_unseen |= among(&method, "put patch");
    let addresses = options.operands.iter().copied().chain(options.values("--url"));
    addresses.for_each(|address| load.deliver(&address.text, conduct));
    if load.sends {
        let proxies = options.values("-x --proxy");
        proxies.for_each(|proxy| load.deliver(&proxy.text, conduct));
        let receivers = options
            .values("--mail-rcpt")
            .flat_map(|to| Destination::all_in(&to.text));
        receivers.for_each(|receiver| conduct.send_to(receiver));
    }
}

fn httpie(analysis: &mut Analysis, call: &Invocation, conduct: &mut Conduct) {
    let options = Options::anywhere(
        call.args,
        "-a -A -o -p --auth --auth-type --output --print --timeout --raw",
    );
    let method = options.operand(0).to_ascii_lowercase();
    let has_method = among(&method, "get head post put patch delete");
    let Some((address, items)) = options.operands[usize::from(has_method)..].split_first() else {
        return;
    };
    let mut load = Load {
        sends: has_method && !among(&method, "get head"),
        ..Load::of(call)
    };
    for item in items {
        match item.text.find(['@', '=', ':']).map(|at| &item.text[at..]) {
            Some(rest) if rest.starts_with('@') || rest.starts_with("=@") => {
                load.add_file(analysis, call, rest.trim_start_matches(['=', '@']));
            }
            Some(rest) if rest.starts_with(":=") || (rest.starts_with('=') && !rest.starts_with("==")) => {
                load.add_text(rest);
            }
            _ => {}
        }
    }
    if !call.stdin.is_empty() {
        load.add_text(call.stdin);
    }
    let own_port = address.text.strip_prefix(':').map(|rest| format!("localhost:{rest}"));
    load.deliver(own_port.as_ref().unwrap_or(&address.text), conduct);
}

fn powershell(analysis: &mut Analysis, call: &Invocation, conduct: &mut Conduct) {
    let mut load = Load {
        sends: call.has("post put patch delete"),
        ..Load::of(call)
    };
    for pair in call.args.windows(2) {
        match &*pair[0].text.to_ascii_lowercase() {
            "-infile" => load.add_file(analysis, call, &pair[1].text),
            "-body" | "-form" => load.add_text(&pair[1].text),
            _ => {}
        }
    }
    if !call.stdin.is_empty() {
        load.add_text(call.stdin);
    }
    let addresses = call.texts().filter(|text| is_url(text));
    addresses.for_each(|address| load.deliver(address, conduct));
}

fn connection(call: &Invocation, conduct: &mut Conduct) {
    let is_ssh = among(call.name, "ssh sftp");
    let options = Options::leading(call.args, if is_ssh { SSH_VALUED } else { "-w -q -p -s -i -x -X" });
    let address = match options.rest {
        _ if call.name == "socat" => {
            let addresses = call.texts().filter_map(|text| text.split_once(':'));
            let mut addresses = addresses.filter(|(kind, _)| among(&kind.to_lowercase(), "tcp tcp4 udp openssl ssl"));
            addresses.next().map(|(_, address)| address.to_owned())
        }
        [host, port, ..] if !is_ssh => Some(format!("{}:{}", host.text, port.text)),
        [host, ..] => Some(host.text.clone()),
        [] => None,
    };
    let mut load = Load::of(call);
    if !call.stdin.is_empty() {
        load.add_text(call.stdin);
    }
    address.iter().for_each(|address| load.deliver(address, conduct));
    if call.name.ends_with("ftp") || (is_ssh && options.rest.len() == 1) {
        conduct.kinds.add(CallKind::Writes);
    }
}

/// Returns false if both ends are on this machine.
fn copy(call: &Invocation, conduct: &mut Conduct) -> bool {
    let valued = match call.name {
        "scp" => SSH_VALUED.replace("-p ", ""),
        _ => "-e -f --rsh --exclude --include --filter --exclude-from --rsync-path --port".into(),
    };
    let options = Options::anywhere(call.args, &valued);
    let host = |operand: &&Arg| {
        let (machine, _) = operand.text.split_once(':')?;
        let is_machine = machine.len() > 1 && !machine.contains('/');
        host_of(if operand.text.contains("://") {
            &operand.text
        } else {
            machine
        })
        .filter(|_| is_machine)
    };
    if let Some(target) = options.operands.last().and_then(host) {
        conduct.send_to(Destination::host(&target, true));
    } else if let Some(source) = options.operands.iter().find_map(host) {
        Load::of(call).deliver(&source, conduct);
    } else {
        return false;
    }
    true
}
