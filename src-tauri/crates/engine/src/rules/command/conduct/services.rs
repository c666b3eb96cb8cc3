//! The command lines of forges, clouds and registries, whose sub-commands say what they do.

use super::super::options::Options;
use super::super::{Invocation, marks};
use super::SECRET;
use crate::calls::link::{host_of, urls_in};
use crate::calls::names::Name;
use crate::calls::{CallKind, Conduct, Destination, DestinationKind, Form, Kinds, Link, MOST_LISTED, among};

const CLOUDS: &str = "aws gcloud gsutil az rclone s3cmd mc kubectl oc helm terraform tofu pulumi docker podman \
    heroku fly flyctl vercel netlify firebase wrangler doctl stripe hf huggingface-cli";
const PUBLISHERS: &str = "npm pnpm yarn bun cargo gem twine poetry uv dotnet";
const BUCKETS: [&str; 4] = ["s3://", "gs://", "az://", "r2://"];

/// Returns false for any other program.
pub(super) fn observe(call: &Invocation, conduct: &mut Conduct) -> bool {
    if among(call.name, "gh glab") {
        forge(call, conduct);
    } else if among(call.name, CLOUDS) && !call.has("exec run") {
        cloud(call, conduct);
    } else if among(call.name, PUBLISHERS) && call.texts().take(2).any(|verb| among(verb, "publish upload push")) {
        let options = Options::anywhere(call.args, "--registry --repository-url --host --source");
        let registry = options.value("--registry --repository-url --host --source");
        let host = registry.and_then(|registry| host_of(&registry.text));
        conduct.send_to(host.map_or_else(
            || Destination::service(&format!("the registry of {}", call.name)),
            |host| Destination::host(&host, true),
        ));
    } else if among(call.name, PUBLISHERS) || among(call.name, "pip pip3 go composer") {
        registries(call, conduct);
        return false;
    } else {
        return false;
    }
    true
}

/// A package manager that is set to use another registry will send it tokens, and run what it serves.
fn registries(call: &Invocation, conduct: &mut Conduct) {
    let is_setting = call.has("config env") && call.has("set -w");
    for link in call.texts().flat_map(urls_in).filter_map(Link::parse).take(MOST_LISTED) {
        if is_setting {
            conduct.send_to(Destination::host(&link.host, false));
        } else {
            conduct.add_link(link);
        }
    }
}

fn forge(call: &Invocation, conduct: &mut Conduct) {
    const FIELDS: &str = "-f -F --field --raw-field --input";
    let valued = format!("{FIELDS} -R --repo -X --method -H --header -q --jq --json -t --title -b --body --hostname");
    let options = Options::anywhere(call.args, &valued);
    let [noun, verb] = [0, 1].map(|at| options.operand(at));
    let method = options
        .value("-X --method")
        .map(|method| method.text.to_ascii_lowercase());
    let is_query = verb == "graphql" && !call.texts().any(|text| text.contains("mutation"));
    let kind = match (noun, method.as_deref()) {
        ("api", Some("delete")) => CallKind::Destroys,
        ("api", Some("get" | "head")) => CallKind::Reads,
        ("api", None) if is_query || !options.has(FIELDS) => CallKind::Reads,
        ("api", _) => CallKind::Sends,
        ("search" | "status" | "browse" | "help" | "version" | "", _) => CallKind::Reads,
        _ if among(verb, "view list ls status diff checks watch get token trace") => CallKind::Reads,
        ("auth" | "config" | "alias" | "extension", _) => CallKind::Writes,
        _ if among(verb, "checkout clone download set-default") => CallKind::Writes,
        _ if among(verb, "delete delete-asset remove") => CallKind::Destroys,
        _ => CallKind::Sends,
    };
    conduct.kinds.add(kind);
    conduct.destroys_more |= kind == CallKind::Destroys;
    conduct.writes_unseen |= kind == CallKind::Sends && among(noun, "secret variable api");
    if kind == CallKind::Reads && noun != "auth" {
        conduct.bring_in(form(call, &options));
    }
    if kind != CallKind::Sends {
        return;
    }
    conduct.uploads_secret |= noun != "secret" && call.texts().chain([call.stdin]).any(|text| text.contains(SECRET));
    let repository = options.value("-R --repo").map(|repo| &*repo.text);
    let repository = repository.or_else(|| verb.trim_start_matches('/').strip_prefix("repos/"));
    let owner = repository.and_then(|path| {
        path.split('/')
            .find(|part| !part.is_empty() && !part.contains(['.', ':']))
    });
    let collaborator = verb.split_once("/collaborators/").map(|(_, user)| user);
    let is_named = |name: &&str| !name.contains(['{', '$']) && !name.contains(marks::is_mark);
    for name in owner.into_iter().chain(collaborator).filter(is_named) {
        conduct.send_to(Destination::new(DestinationKind::Name, name));
    }
    conduct.send_to(match noun {
        "gist" => Destination::host("gist.github.com", true),
        // A yes to a comment is none to a merge.
        _ => {
            let deed = verb.rsplit('/').find(|part| part.starts_with(char::is_alphabetic));
            Destination::service(&format!("{} {noun} {}", call.name, deed.unwrap_or_default()))
        }
    });
}

/// The form of what a forge's command prints.
fn form(call: &Invocation, options: &Options) -> Form {
    const PLAIN_FIELDS: &str = "owner name nameWithOwner number url author state headRefName baseRefName headRefOid \
        defaultBranchRef headRepository headRepositoryOwner isDraft mergeable id";
    let chosen = options.value("--json").map(|fields| &fields.text);
    let is_whole = options.operand(0) == "api" || chosen.is_some() || among(options.operand(0), "pr issue");
    // A filter can lift a comment's text out of its record, and a raw file is its author's.
    let is_lifted = options.has("-q --jq -c --comments") || call.texts().any(|text| text.contains(".raw"));
    if chosen.is_some_and(|fields| fields.split(',').all(|field| among(field, PLAIN_FIELDS))) {
        Form::Fields
    } else if is_whole && !is_lifted {
        Form::Records
    } else {
        Form::Prose
    }
}

fn cloud(call: &Invocation, conduct: &mut Conduct) {
    let options = Options::anywhere(
        call.args,
        "-n --namespace --context --profile --region --project -f -o --output",
    );
    let words: Vec<_> = options.operands.iter().map(|operand| &*operand.text).collect();
    let is_transfer = words
        .iter()
        .take(3)
        .any(|verb| among(verb, "cp sync mv rsync copy copyto put"));
    let bucket = |word: &str| match call.name {
        "rclone" => word.split_once(':').map(|(remote, _)| remote.to_owned()),
        _ => host_of(word).filter(|_| BUCKETS.iter().any(|scheme| word.starts_with(scheme))),
    };
    if is_transfer && let Some(target) = words.last().and_then(|last| bucket(last)) {
        conduct.uploads_secret |= call.stdin.contains(SECRET);
        return conduct.send_to(Destination::host(&target, true));
    }
    if let Some(source) = words.iter().find_map(|word| bucket(word)).filter(|_| is_transfer) {
        conduct.follow(Link {
            host: source,
            data: Vec::new(),
        });
    }
    let meaning = |word: &&str| match *word {
        "ps" | "images" | "plan" | "output" => Some(Kinds::from_iter([CallKind::Reads])),
        word => Some(Name::new(word).meaning().kinds).filter(|kinds| *kinds != Kinds::default()),
    };
    // In `aws logs delete-log-group` the first word only looks like a verb.
    let skipped = usize::from(call.name == "aws");
    let kinds = words.iter().skip(skipped).take(4).find_map(meaning);
    let kinds = kinds.unwrap_or(Kinds::from_iter([CallKind::Writes]));
    conduct.kinds.extend(kinds.iter());
    conduct.destroys_more |= kinds.has(CallKind::Destroys);
    conduct.writes_unseen |= kinds.changes();
    if kinds.has(CallKind::Sends) {
        // An image's name starts with its registry.
        let image = words.last().filter(|_| among(call.name, "docker podman"));
        let registry = image
            .and_then(|image| image.split_once('/'))
            .map(|(registry, _)| registry);
        conduct.send_to(match registry.and_then(host_of) {
            Some(registry) => Destination::host(&registry, false),
            None => Destination::service(call.name),
        });
        let receivers = call.texts().flat_map(Destination::addresses);
        let receivers = receivers.filter(|receiver| receiver.kind == DestinationKind::Email);
        receivers.for_each(|receiver| conduct.send_to(receiver));
    }
}
