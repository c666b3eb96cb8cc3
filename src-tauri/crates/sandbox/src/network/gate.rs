//! Decides each connection by the grants of that moment, and makes it.

use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::path::Path;
use std::time::Duration;

use super::hosts::{Destination, HostList};
use super::loopback::{Listener, OwnListeners};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// What the sandbox needs to know, and has to tell, while its program runs.
pub trait Gatekeeper: Send + Sync {
    /// The hosts that the policy grants now.
    fn granted(&self) -> Vec<String>;
    /// Whether the administrator lets any grant or answer cover this.
    fn is_grantable(&self, _destination: &Destination) -> bool {
        true
    }
    /// Whether a connection that no grant covers may be made after all. It may wait for the user.
    fn overrule(&self, refusal: &Refusal) -> bool;
    /// A connection to something outside the sandbox has been made.
    fn reached(&self, _destination: &Destination) {}
    /// An agent was refused a change to a guarded file of its project. Only Linux tells us.
    fn refused_change(&self, _file: &Path, _is_by_git: bool) {}
}

/// A connection that no grant covers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    /// What a grant would have to name: the host, or the private address behind a granted name.
    pub destination: Destination,
    /// The granted name, when it was its address that was refused.
    pub resolved_from: Option<String>,
    /// No grant or answer can cover it. The gatekeeper is told all the same.
    pub is_final: bool,
}

impl Refusal {
    pub fn explanation(&self) -> String {
        let Destination { host, port } = &self.destination;
        match &self.resolved_from {
            _ if self.is_final => format!("{host} (port {port}) is not among the hosts that the administrator allows."),
            Some(name) => format!("{name} resolves to the private address {host} (port {port}), which is not granted."),
            None => format!("{host} (port {port}) is not granted to this sandbox."),
        }
    }
}

pub(crate) enum Closed {
    Refused(Refusal),
    Unreachable,
}

pub(crate) struct Gate {
    /// Grants that last as long as the sandbox.
    pub fixed: Vec<String>,
    pub keeper: Box<dyn Gatekeeper>,
    /// Present if the sandbox may listen on loopback.
    pub listeners: Option<OwnListeners>,
}

impl Gate {
    pub(crate) fn new(fixed: Vec<String>, keeper: Box<dyn Gatekeeper>, may_listen: bool) -> Self {
        Self {
            fixed,
            keeper,
            listeners: may_listen.then(OwnListeners::default),
        }
    }

    pub(crate) fn connect(&self, destination: &Destination) -> Result<TcpStream, Closed> {
        if let Some(outcome) = self.connect_inside(destination) {
            return outcome;
        }
        let hosts = HostList::of_valid(self.fixed.iter().chain(&self.keeper.granted()));
        // Before any look-up, as a name can itself carry data out.
        let is_final = !self.keeper.is_grantable(destination);
        if is_final || !hosts.allows(destination) {
            self.refuse(Refusal {
                destination: destination.clone(),
                resolved_from: None,
                is_final,
            })?;
        }
        let stream = dial(&self.addresses(destination, &hosts)?)?;
        self.keeper.reached(destination);
        Ok(stream)
    }

    /// None unless the destination is on loopback, and no program outside the sandbox listens there.
    fn connect_inside(&self, destination: &Destination) -> Option<Result<TcpStream, Closed>> {
        let listeners = self.listeners.as_ref()?;
        let addresses = destination.loopback_addresses()?;
        let found: Vec<_> = addresses.iter().map(|address| listeners.at(*address)).collect();
        match found.iter().position(|listener| *listener == Listener::Inside) {
            Some(index) => Some(dial(&addresses[index..=index])),
            None if found.contains(&Listener::Outside) => None,
            // A client that waits for its own server to start is no reason to ask the user.
            None => Some(Err(Closed::Unreachable)),
        }
    }

    /// Resolved once: the addresses that are checked are the ones that are dialled.
    fn addresses(&self, destination: &Destination, hosts: &HostList) -> Result<Vec<SocketAddr>, Closed> {
        if let Some(addresses) = destination
            .loopback_addresses()
            .or_else(|| destination.literal_address())
        {
            return Ok(addresses);
        }
        let resolved = (destination.host.as_str(), destination.port).to_socket_addrs();
        let (allowed, private): (Vec<_>, Vec<_>) = resolved
            .into_iter()
            .flatten()
            .partition(|address| hosts.allows_address(*address));
        match private.into_iter().min() {
            Some(address) if allowed.is_empty() => {
                self.refuse(Refusal {
                    destination: address.into(),
                    resolved_from: Some(destination.host.clone()),
                    is_final: false,
                })?;
                Ok(vec![address])
            }
            _ => Ok(allowed),
        }
    }

    fn refuse(&self, refusal: Refusal) -> Result<(), Closed> {
        if self.keeper.overrule(&refusal) && !refusal.is_final {
            Ok(())
        } else {
            Err(Closed::Refused(refusal))
        }
    }
}

fn dial(addresses: &[SocketAddr]) -> Result<TcpStream, Closed> {
    addresses
        .iter()
        .find_map(|address| TcpStream::connect_timeout(address, CONNECT_TIMEOUT).ok())
        .ok_or(Closed::Unreachable)
}
