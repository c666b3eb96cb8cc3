//! Shows that the program on the proxy's port is ours, before a host is left to send it credentials.
//!
//! The proxy signs a challenge with a key that only the home folder's owner can read. It signs the address that it was
//! reached at too, so a stranger gains nothing by passing the challenge on to a listener of ours elsewhere.

use std::error::Error;
use std::fs;
use std::io::Read;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use af_store::Home;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use ring::hmac;

use super::connection::OwnAddress;
use super::front::plain;
use super::listener::with_host;

pub(super) const PATH: &str = "/.well-known/agent-firewall";
const TIMEOUT: Duration = Duration::from_secs(2);
const KEY_BYTES: usize = 32;
const LONGEST_ANSWER: u64 = 128;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Who listens at an address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answerer {
    Nobody,
    /// The app or `serve`, with this home folder.
    Us,
    /// Any other program, which may be another account's firewall.
    Stranger,
}

/// Asks whoever listens at `listen`. A name may stand for several addresses, and one stranger among them counts.
/// Blocks, so it must not run on an async runtime's own threads.
pub fn who_answers(home: &Home, listen: &str) -> Answerer {
    let addresses = with_host(listen).to_socket_addrs().into_iter().flatten();
    let answerers = addresses.map(|address| ask(home, reachable(address)));
    answerers.max().unwrap_or(Answerer::Nobody)
}

fn ask(home: &Home, address: SocketAddr) -> Answerer {
    match check(home, address) {
        Ok(()) => Answerer::Us,
        Err(error) if error.downcast_ref().is_some_and(reqwest::Error::is_connect) => Answerer::Nobody,
        Err(_) => Answerer::Stranger,
    }
}

fn check(home: &Home, address: SocketAddr) -> Result<()> {
    let challenge = random()?;
    let url = format!("http://{address}{PATH}?{challenge}").parse()?;
    let response = super::upstream::blocking_client(&url)?
        .get(url)
        .timeout(TIMEOUT)
        .send()?;
    let mut answer = String::new();
    response.take(LONGEST_ANSWER).read_to_string(&mut answer)?;
    let key = hmac::Key::new(hmac::HMAC_SHA256, &stored_key(home).ok_or("no key")?);
    hmac::verify(&key, statement(address, &challenge).as_bytes(), &hex::decode(answer)?).map_err(|_| "not ours".into())
}

pub(super) fn answer(home: &Home, request: &Request) -> Response {
    let sign = || -> Result<String> {
        let OwnAddress(address) = request.extensions().get().ok_or("no address")?;
        let statement = statement(*address, request.uri().query().unwrap_or_default());
        let key = hmac::Key::new(hmac::HMAC_SHA256, &own_key(home)?);
        Ok(hex::encode(hmac::sign(&key, statement.as_bytes())))
    };
    match sign() {
        Ok(signature) => signature.into_response(),
        Err(error) => {
            tracing::warn!("cannot prove that this port is ours: {error}");
            plain(StatusCode::INTERNAL_SERVER_ERROR, "no key")
        }
    }
}

fn statement(address: SocketAddr, challenge: &str) -> String {
    format!("{} {} {challenge}", address.ip().to_canonical(), address.port())
}

/// A listener on every interface is reached on loopback.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    match address {
        _ if !address.ip().is_unspecified() => {}
        SocketAddr::V4(_) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        SocketAddr::V6(_) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
    }
    address
}

fn key_file(home: &Home) -> PathBuf {
    home.dir().join("proxy.key")
}

fn stored_key(home: &Home) -> Option<Vec<u8>> {
    fs::read(key_file(home)).ok().filter(|key| key.len() >= KEY_BYTES)
}

/// Made on first use. Any bytes will do, so the file has no format.
fn own_key(home: &Home) -> Result<Vec<u8>> {
    static MAKING: Mutex<()> = Mutex::new(());
    let _making = MAKING.lock();
    if let Some(key) = stored_key(home) {
        return Ok(key);
    }
    let key = random()?.into_bytes();
    home.ensure()?;
    af_store::write_atomic(&key_file(home), &key)?;
    Ok(key)
}

fn random() -> Result<String> {
    let mut bytes = [0; KEY_BYTES];
    getrandom::fill(&mut bytes).map_err(|error| error.to_string())?;
    Ok(hex::encode(bytes))
}
