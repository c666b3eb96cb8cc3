//! What the latest events say has failed, and has not worked since.

use std::net::TcpStream;
use std::time::Duration;

use af_engine::bridge::{ANSWERS_AGAIN, CREDENTIALS_REFUSED, NEEDS_SIGN_IN};
use af_engine::event::UNSCORED;
use af_engine::{Decision, Event, Layer};
use af_proxy::http::UPSTREAM_ERROR;
use af_store::{Db, Filter, Page, ScorerKind, Settings, Timestamp};
use url::{Host, Url};

/// How many events back a failure counts. The status is worked out often, and a whole log is slow to search.
const RECENT: u32 = 5000;
const CONNECT_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Failures {
    /// The latest call that got no score.
    unscored: Option<Event>,
    /// Whether the settings chose the service that failed. If not, a variable of one process did.
    is_configured: bool,
    /// A service on this machine that is not listening, whether or not a call has met it.
    not_listening: Option<String>,
    /// What bridges have said about their servers' credentials, oldest first.
    sign_ins: Vec<Event>,
}

impl Failures {
    pub fn read(db: Option<Db>, settings: &Settings) -> Self {
        let recent = |filter: Filter| {
            let db = db.as_ref()?;
            let seq = db.last_seq().ok()? - i64::from(RECENT);
            db.events(&filter, Page::After { seq, limit: RECENT }).ok()
        };
        let unscored = recent(Filter {
            rule: UNSCORED.into(),
            ..Filter::default()
        })
        .and_then(|mut all| all.pop());
        let unscored = unscored.filter(|failure| !has_recovered(failure, db.as_ref(), settings));
        let mut sign_ins = recent(Filter {
            search: "upstream".into(),
            ..Filter::default()
        })
        .unwrap_or_default();
        sign_ins.retain(|event| event.layer == Some(Layer::Pipeline) && tells_of_credentials(event));
        let has_scorer = settings.scorer.kind != ScorerKind::Offline;
        let services = [
            ("scorer", &settings.scorer.url),
            ("classifier", &settings.classifier.url),
        ];
        let mut services = services.into_iter().skip(usize::from(!has_scorer));
        Self {
            is_configured: unscored.as_ref().is_some_and(|failure| match failure.layer {
                Some(Layer::Inspection) => !settings.classifier.url.is_empty(),
                _ => has_scorer,
            }),
            not_listening: services
                .find(|(_, url)| is_closed_local_port(url))
                .map(|(service, _)| blocked(service, "nothing is listening at its address")),
            unscored,
            sign_ins,
        }
    }

    /// Why calls are being blocked, anywhere.
    pub fn scorer(&self) -> Option<String> {
        let logged = self.unscored.as_ref().map(|failure| match failure.layer {
            Some(Layer::Inspection) => blocked("classifier", &failure.reason),
            _ => blocked("scorer", &failure.reason),
        });
        logged.or_else(|| self.not_listening.clone())
    }

    /// Why calls are being blocked everywhere.
    pub fn configured_scorer(&self) -> Option<String> {
        self.scorer()
            .filter(|_| self.is_configured || self.not_listening.is_some())
    }

    /// Why the calls of this server alone are being blocked.
    pub fn scorer_of(&self, host: &str, server: &str) -> Option<String> {
        let failure = self.unscored.as_ref().filter(|_| !self.is_configured)?;
        self.scorer()
            .filter(|_| failure.host == host && failure.server == server)
    }

    /// The event in which this bridged server last turned us away, unless that was before `since`.
    pub fn refusal_of(&self, host: &str, server: &str, since: Option<Timestamp>) -> Option<&Event> {
        let mut own = self
            .sign_ins
            .iter()
            .filter(|event| event.host == host && event.server == server);
        own.next_back()
            .filter(|latest| latest.reason != ANSWERS_AGAIN && time(latest).map(millisecond) >= since.map(millisecond))
    }
}

/// Whether the status may change with this event.
pub(crate) fn is_evidence(event: &Event) -> bool {
    event.policy_rule == UNSCORED || event.reason == UPSTREAM_ERROR || tells_of_credentials(event)
}

fn tells_of_credentials(event: &Event) -> bool {
    [NEEDS_SIGN_IN, CREDENTIALS_REFUSED, ANSWERS_AGAIN].contains(&event.reason.as_str())
}

fn blocked(service: &str, cause: &str) -> String {
    format!(
        "Calls are blocked, because the {service} gives no score: {}.",
        cause.trim_end_matches('.')
    )
}

/// The log keeps times no finer than this.
fn millisecond(time: Timestamp) -> i64 {
    time.as_millisecond()
}

fn time(event: &Event) -> Option<Timestamp> {
    event.ts.parse().ok()
}

/// Whether the failing service's settings have changed since, or a later call has passed.
fn has_recovered(failure: &Event, db: Option<&Db>, settings: &Settings) -> bool {
    let passed = Filter {
        method: "tools/call".into(),
        decisions: vec![Decision::Allowed, Decision::Flagged],
        ..Filter::default()
    };
    let later = db.and_then(|db| {
        db.events(
            &passed,
            Page::After {
                seq: failure.seq,
                limit: 100,
            },
        )
        .ok()
    });
    // Allowed calls are logged in batches, so the call whose result failed may come after it.
    let mut later = later.iter().flatten().filter(|call| time(call) > time(failure));
    failure.scorer_settings != settings.scorer_digest(failure.layer)
        || later.any(|call| failure.layer == Some(Layer::Inspection) || call.score.is_some())
}

fn is_closed_local_port(url: &str) -> bool {
    let is_local = |url: &Url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        other => other == Some(Host::Domain("localhost")),
    };
    let addresses = Url::parse(url)
        .ok()
        .filter(is_local)
        .and_then(|url| url.socket_addrs(|| None).ok());
    addresses.is_some_and(|all| {
        all.iter()
            .all(|address| TcpStream::connect_timeout(address, CONNECT_TIMEOUT).is_err())
    })
}
