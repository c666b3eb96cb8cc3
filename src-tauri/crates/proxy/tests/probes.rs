//! The two questions that Protect asks over the network: who holds our port, and who wants a sign-in.

use af_guard::{Guard, GuardOptions};
use af_proxy::http::proof::{Answerer, who_answers};
use af_proxy::http::{self, Listener, ProxyConfig, Socket};
use af_proxy::sign_in::wants_sign_in;
use af_store::Home;
use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use tempfile::TempDir;
use tokio::runtime::Runtime;

struct Rig {
    runtime: Runtime,
    folder: TempDir,
}

impl Rig {
    fn new() -> Self {
        Self {
            runtime: Runtime::new().expect("a runtime"),
            folder: TempDir::new().expect("a folder"),
        }
    }

    fn home(&self, name: &str) -> Home {
        Home::locate(Some(self.folder.path().join(name))).expect("a home")
    }

    fn proxy(&self, home: &Home) -> Listener {
        let guard = Guard::open(home.clone(), GuardOptions::default()).expect("a guard");
        let config = ProxyConfig {
            listen: "127.0.0.1:0".into(),
            ..ProxyConfig::default()
        };
        self.runtime.block_on(http::start(config, guard)).expect("a proxy")
    }

    fn serve(&self, app: Router) -> Listener {
        let listen = async { Socket::bind("127.0.0.1:0").await.expect("a port").serve(app) };
        self.runtime.block_on(listen)
    }
}

#[test]
fn only_a_proxy_of_this_home_at_that_very_address_is_ours() {
    let rig = Rig::new();
    let home = rig.home("ours");
    let answerer = |listener: &Listener| who_answers(&home, &listener.address().to_string());
    let ours = rig.proxy(&home);
    let address = ours.address();
    assert_eq!(answerer(&ours), Answerer::Us);
    assert_eq!(who_answers(&home, &format!(":{}", address.port())), Answerer::Us);

    assert_eq!(answerer(&rig.proxy(&rig.home("another account's"))), Answerer::Stranger);
    assert_eq!(
        answerer(&rig.serve(Router::new().fallback(async || "ok"))),
        Answerer::Stranger
    );
    let pass_on = move |request: Request| {
        let url = format!("http://{address}{}", request.uri());
        async move {
            let client = reqwest::Client::builder().no_proxy().build().unwrap();
            client.get(url).send().await.unwrap().text().await.unwrap()
        }
    };
    assert_eq!(
        answerer(&rig.serve(Router::new().fallback(pass_on))),
        Answerer::Stranger
    );

    rig.runtime.block_on(ours.stop());
    assert_eq!(who_answers(&home, &address.to_string()), Answerer::Nobody);
}

/// What a server answers to `METHOD PATH`. Anything else gets 404.
type Answers = &'static [(&'static str, u16, &'static str)];

const OPEN: (&str, u16, &str) = ("POST /v1/mcp", 200, r#"{"jsonrpc":"2.0","id":0,"result":{}}"#);
const AT_PATH: &str = "GET /.well-known/oauth-protected-resource/v1/mcp";
const AT_ROOT: &str = "GET /.well-known/oauth-protected-resource";

const SERVERS: &[(bool, Answers)] = &[
    (true, &[("POST /v1/mcp", 401, "")]),
    (true, &[("POST /v1/mcp", 405, ""), ("GET /v1/mcp", 401, "")]),
    (true, &[("GET /v1/mcp", 401, "")]),
    (
        true,
        &[OPEN, (AT_PATH, 200, r#"{"resource":"https://mcp.invalid/v1/mcp"}"#)],
    ),
    (true, &[OPEN, (AT_ROOT, 200, r#"{"resource":"https://mcp.invalid"}"#)]),
    (
        true,
        &[OPEN, (AT_ROOT, 200, r#"{"resource":"https://mcp.invalid/v1/"}"#)],
    ),
    (false, &[OPEN]),
    (
        false,
        &[OPEN, (AT_ROOT, 200, r#"{"resource":"https://mcp.invalid/v1/m"}"#)],
    ),
    (false, &[OPEN, (AT_PATH, 200, "<h1>Every path is this page</h1>")]),
    (false, &[OPEN, (AT_PATH, 401, ""), (AT_ROOT, 200, "{}")]),
    (false, &[("POST /v1/mcp", 405, ""), ("GET /v1/mcp", 200, "")]),
    (false, &[("POST /v1/mcp", 403, "")]),
];

#[test]
fn a_sign_in_is_found_by_a_challenge_to_either_method_or_by_metadata() {
    let rig = Rig::new();
    for &(expected, answers) in SERVERS {
        let server = rig.serve(Router::new().fallback(move |request: Request| {
            let asked = format!("{} {}", request.method(), request.uri().path());
            let answer = answers.iter().find(|(line, ..)| *line == asked);
            let (_, status, body) = answer.copied().unwrap_or(("", 404, ""));
            async move { (StatusCode::from_u16(status).unwrap(), body) }
        }));
        let url = format!("http://{}/v1/mcp", server.address());
        assert_eq!(wants_sign_in(&url), expected, "{answers:?}");
    }
}
