//! The one way in: whatever is to be judged, however it reached us.

use super::Judge;
use super::arguments::{self, Owner};
use crate::event::Direction;
use crate::json::{Document, Value, quote};
use crate::mcp::{self, Message};
use crate::roles::{self, Role};
use crate::verdict::Verdict;

const REST_METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/// What is judged. Arguments are JSON, and an empty text stands for none.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// An MCP message.
    Message(Direction, &'a Message<'a>),
    /// A call of a tool.
    Call { tool: &'a str, arguments: &'a str },
    /// A command, as a call of the server's shell tool.
    Command(&'a str),
    /// A request to a REST API, where `name` is `METHOD PATH`.
    Rest {
        name: &'a str,
        /// Its query and body, in each way that the API may read them.
        readings: &'a [&'a str],
        /// The text in parts that are not text as a whole.
        binaries: &'a [String],
        only_reads: bool,
    },
    /// A request of MCP or to a REST API, as the log keeps it.
    Logged {
        method: &'a str,
        name: &'a str,
        uri: &'a str,
        arguments: &'a str,
    },
}

impl Judge<'_> {
    /// Every match of the policy, the hard rules and the offline scorer, with the strictest deciding.
    pub fn evaluate(&self, subject: Subject) -> Verdict {
        self.by_each_layer(|judge| judge.evaluate_alone(subject))
    }

    fn evaluate_alone(&self, subject: Subject) -> Verdict {
        match subject {
            Subject::Message(direction, message) => mcp::judge(self, direction, message),
            Subject::Call { tool, arguments } => {
                let mut verdict = self.method("tools/call");
                verdict.tighten(match arguments.trim() {
                    "" => self.parsed_call(tool, None),
                    _ => parsed(arguments, |arguments| self.parsed_call(tool, Some(arguments))),
                });
                verdict
            }
            Subject::Command(command) => self.evaluate(Subject::Call {
                tool: roles::shell_tool_of(self.server),
                arguments: &format!(r#"{{"command":{}}}"#, quote(command)),
            }),
            Subject::Rest {
                name,
                readings,
                binaries,
                only_reads,
            } => {
                let owner = if only_reads { Owner::RestRead } else { Owner::RestWrite };
                let mut verdict = self.by_fault();
                verdict.tighten(self.by_method(name));
                for reading in readings {
                    verdict.tighten(parsed(reading, |arguments| {
                        arguments::judge(self, owner, name, arguments)
                    }));
                }
                for binary in binaries {
                    verdict.tighten(self.text(name, Role::Content, binary));
                }
                verdict
            }
            Subject::Logged {
                method,
                name,
                arguments,
                ..
            } if REST_METHODS.contains(&method) => self.evaluate(Subject::Rest {
                name,
                readings: &[if arguments.trim().is_empty() { "{}" } else { arguments }],
                binaries: &[],
                only_reads: method == "GET",
            }),
            Subject::Logged {
                method,
                name,
                uri,
                arguments,
            } => {
                let mut params = vec![format!(r#""name":{}"#, quote(name))];
                params.extend((!uri.is_empty()).then(|| format!(r#""uri":{}"#, quote(uri))));
                params.extend((!arguments.trim().is_empty()).then(|| format!(r#""arguments":{arguments}"#)));
                let params = format!("{{{}}}", params.join(","));
                parsed(&params, |params| mcp::judge_request(self, method, Some(params)))
            }
        }
    }
}

fn parsed(json: &str, judge: impl FnOnce(Value) -> Verdict) -> Verdict {
    match Document::parse(json.as_bytes()) {
        Ok(document) => judge(document.root()),
        Err(error) => Verdict::unreadable(error.to_string()),
    }
}
