//! The profile for macOS's `sandbox-exec`, as text. In a profile, the last rule that matches wins.

use std::path::Path;

use af_engine::paths::places;

use crate::files::Area;
use crate::request::Agent;
use crate::sandbox::Plan;

/// Services that would act for the server outside its sandbox: start programs, run jobs, fetch or look up names.
const NETWORK_SERVICES: &[&str] = &[
    "com.apple.dnssd.service",
    "com.apple.mDNSResponder",
    "com.apple.nsurlsessiond",
];
const LAUNCH_SERVICES: &[&str] = &[
    "com.apple.coreservices.launchservicesd",
    "com.apple.coreservices.appleevents",
];
const KEYCHAIN_SERVICES: &[&str] = &["com.apple.SecurityServer", "com.apple.securityd.xpc", "com.apple.secd"];

pub(crate) fn profile(plan: &Plan) -> String {
    let mut rules = vec!["(version 1)".to_owned(), "(allow default)".into()];
    rules.extend(["(deny lsopen)", "(deny appleevent-send)", "(deny job-creation)"].map(String::from));
    rules.push(deny_services(LAUNCH_SERVICES));
    if plan.network {
        rules.extend(["(deny network*)".into(), deny_services(NETWORK_SERVICES)]);
        let proxy = plan.proxy.map(|proxy| proxy.port());
        rules.extend(proxy.map(|port| format!("(allow network-outbound (remote tcp4 \"localhost:{port}\"))")));
    }
    if let Some(files) = &plan.files {
        // Metadata stays readable, as resolving any path needs that of its parents.
        rules.extend([
            "(deny file-read-data file-read-xattr file-write*)".into(),
            deny_services(KEYCHAIN_SERVICES),
        ]);
        rules.extend(
            files
                .readable
                .iter()
                .map(|area| format!("(allow file-read-data file-read-xattr {})", filter(area))),
        );
        for area in files.changeable() {
            rules.push(format!(
                "(allow file-read-data file-read-xattr file-write* {})",
                filter(area)
            ));
        }
        // Renaming a folder would move what is hidden in it out from under its rule.
        let holes = files.changeable().flat_map(|area| &area.except);
        let parents: std::collections::BTreeSet<_> = holes.flat_map(|path| path.ancestors().skip(1)).collect();
        for parent in parents {
            rules.push(format!("(deny file-write-unlink (literal {}))", quote(parent)));
            rules.push(format!("(deny file-write-create (literal {}))", quote(parent)));
        }
        let projects = files
            .writable
            .iter()
            .flat_map(|area| places::in_project().map(|name| area.root.join(name)));
        rules.extend(projects.map(|path| format!("(deny file-write* (subpath {}))", quote(&path))));
        rules.push(r#"(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))"#.into());
    }
    if let Some(agent) = &plan.agent {
        rules.extend(agent_rules(agent));
    }
    if let Some(programs) = &plan.programs {
        rules.push("(deny process-exec*)".into());
        rules.extend(
            programs
                .files
                .iter()
                .map(|path| format!("(allow process-exec* (literal {}))", quote(path))),
        );
    }
    if plan.processes {
        rules.push("(deny signal mach-priv-task-port)".into());
        rules.push("(allow signal mach-priv-task-port (target same-sandbox))".into());
    }
    rules.join("\n")
}

/// A profile cannot tell the agent's listeners from other programs', so loopback too is reached through the proxy.
fn agent_rules(agent: &Agent) -> Vec<String> {
    let broker = quote(&agent.broker);
    vec![
        r#"(allow network-bind network-inbound (local tcp "localhost:*"))"#.into(),
        format!("(allow network-outbound (remote unix-socket (path-literal {broker})))"),
        "(allow pseudo-tty)".into(),
        r#"(deny file-read-data (regex #"^/dev/ttys[0-9]+$"))"#.into(),
        r#"(allow file-read-data file-write* (literal "/dev/tty") (literal "/dev/ptmx"))"#.into(),
        r#"(allow file-read-data file-write* (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))"#
            .into(),
        "(deny file-ioctl (ioctl-command TIOCSTI))".into(),
    ]
}

fn deny_services(names: &[&str]) -> String {
    let names: String = names.iter().map(|name| format!(" (global-name \"{name}\")")).collect();
    format!("(deny mach-lookup{names})")
}

fn filter(area: &Area) -> String {
    let holes: String = area
        .except
        .iter()
        .map(|path| format!(" (require-not (subpath {}))", quote(path)))
        .collect();
    format!("(require-all (subpath {}){holes})", quote(&area.root))
}

fn quote(path: &Path) -> String {
    let text = path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"", text.replace('\n', r"\n").replace('\r', r"\r"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::FilePlan;
    use crate::programs::ProgramPlan;

    fn area(root: &str, except: &[&str]) -> Area {
        Area {
            root: root.into(),
            except: except.iter().map(Into::into).collect(),
        }
    }

    #[test]
    fn each_limit_is_denied_before_its_grants_are_allowed() {
        let files = FilePlan {
            readable: vec![area("/", &["/Users/u/.ssh"])],
            writable: vec![area("/Users/u", &["/Users/u/.config/zed"])],
            ..FilePlan::default()
        };
        let programs = ProgramPlan {
            files: ["/usr/bin/git".into()].into(),
            notes: Vec::new(),
        };
        let proxy = "127.0.0.1:4000".parse().ok();
        let text = profile(&Plan {
            network: true,
            proxy,
            files: Some(files),
            programs: Some(programs),
            processes: true,
            ..Plan::default()
        });
        let expected = [
            "(deny network*)",
            r#"(allow network-outbound (remote tcp4 "localhost:4000"))"#,
            "(deny file-read-data file-read-xattr file-write*)",
            r#"(require-all (subpath "/") (require-not (subpath "/Users/u/.ssh"))))"#,
            r#"file-write* (require-all (subpath "/Users/u") (require-not (subpath "/Users/u/.config/zed"))))"#,
            r#"(deny file-write-unlink (literal "/Users/u/.config"))"#,
            "(deny process-exec*)",
            r#"(allow process-exec* (literal "/usr/bin/git"))"#,
            "(deny signal",
            "(target same-sandbox)",
        ];
        assert!(expected.map(|rule| text.find(rule).expect(rule)).is_sorted(), "{text}");
    }

    #[test]
    fn an_agent_gets_its_project_without_what_runs_outside_and_one_socket() {
        let home = tempfile::tempdir().unwrap();
        let home = home.path().canonicalize().unwrap();
        let project = home.join("project");
        let agent = Agent {
            project: project.clone(),
            state: vec![home.join(".claude")],
            read_only: vec![project.join(".git/hooks")],
            broker: home.join(".agent-firewall/brokers/1.sock"),
            ..Agent::default()
        };
        let request = crate::Request {
            cwd: project,
            user_home: home.clone(),
            agent: Some(agent.clone()),
            ..crate::Request::default()
        };
        let text = profile(&Plan {
            network: true,
            files: Some(FilePlan::new(&request, None)),
            agent: Some(agent),
            ..Plan::default()
        });
        let text = text.replace(&*home.to_string_lossy(), "~");
        let writable = |root: &str| {
            let start = format!(r#"file-write* (require-all (subpath "~/{root}")"#);
            text.lines().find(|rule| rule.contains(&start)).expect(root)
        };
        let hole = |path: &str| format!(r#"(require-not (subpath "~/{path}"))"#);
        assert!(writable("project").contains(&hole("project/.git/hooks")));
        assert!(writable("project").contains(&hole("project/.mcp.json")));
        assert!(writable(".claude").contains(&hole(".claude/settings.json")));
        assert!(!writable(".claude").contains(".credentials.json"));
        let expected = [
            "(deny network*)",
            r#"(deny file-write-unlink (literal "~/project/.git"))"#,
            r#"(allow network-bind network-inbound (local tcp "localhost:*"))"#,
            r#"(remote unix-socket (path-literal "~/.agent-firewall/brokers/1.sock"))"#,
            "(deny file-ioctl (ioctl-command TIOCSTI))",
        ];
        assert!(expected.map(|rule| text.find(rule).expect(rule)).is_sorted(), "{text}");
        assert_eq!(text.matches("(allow network-outbound").count(), 1);
    }

    #[test]
    fn only_what_is_asked_is_limited() {
        let text = profile(&Plan {
            network: true,
            ..Plan::default()
        });
        assert!(text.contains("(deny network*)"));
        assert!(
            ["network-outbound", "file-", "process-exec", "signal"]
                .iter()
                .all(|word| !text.contains(word))
        );
    }

    #[test]
    fn a_path_cannot_end_its_string() {
        assert_eq!(
            quote(Path::new("/a\\\"))\n(allow default) ;é")),
            r#""/a\\\"))\n(allow default) ;é""#
        );
    }
}
