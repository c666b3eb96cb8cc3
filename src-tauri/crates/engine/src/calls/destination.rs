//! Whom a call sends to, or what it destroys.

use super::among;
use super::link::{self, is_loopback};
use crate::mentions::{Digester, is_account_number};

const LONGEST: usize = 256;
/// These stand for the user, or for nobody in particular.
const OWN_NAMES: &str = "me myself self primary default none null true false";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DestinationKind {
    /// Without `www.`. Only this machine's own keeps its port.
    Host,
    Email,
    /// An account, a user, a channel or a company.
    Name,
    /// The id of a record that is destroyed.
    Record,
    /// A new password or key, which gives access to whoever chose it. It is never shown.
    Credential,
    /// The service that the tool belongs to, or a remote of the project. No text chooses it.
    Service,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Destination {
    pub kind: DestinationKind,
    pub text: String,
    /// Whether it gets a local file, or what a command printed.
    pub gets_local_data: bool,
}

impl Destination {
    pub(crate) fn new(kind: DestinationKind, text: &str) -> Self {
        let text = text.trim();
        Self {
            kind,
            text: text[..text.floor_char_boundary(LONGEST)].replace(char::is_control, " "),
            gets_local_data: false,
        }
    }

    pub(crate) fn host(host: &str, gets_local_data: bool) -> Self {
        Self {
            gets_local_data,
            ..Self::new(DestinationKind::Host, host)
        }
    }

    pub(crate) fn service(name: &str) -> Self {
        Self::new(DestinationKind::Service, name)
    }

    /// The e-mail addresses and URLs in `value`.
    pub(crate) fn addresses(value: &str) -> Vec<Self> {
        let parts = value.split(|c: char| c.is_whitespace() || ",;<>\"'()".contains(c));
        let address = |part: &str| match part.strip_prefix("mailto:").unwrap_or(part) {
            email if is_email(email) => Some(Self::new(DestinationKind::Email, &email.to_lowercase())),
            url if link::is_url(url) => Some(Self::host(&link::host_of(url)?, false)),
            _ => None,
        };
        parts.filter_map(address).collect()
    }

    /// Whoever `value` names: its addresses, or else each name of a list.
    pub(crate) fn all_in(value: &str) -> Vec<Self> {
        let addresses = Self::addresses(value);
        if !addresses.is_empty() {
            return addresses;
        }
        let is_somebody =
            |name: &&str| name.contains(char::is_alphanumeric) && !among(&name.trim().to_lowercase(), OWN_NAMES);
        let names = value.split([',', ';']).filter(is_somebody);
        names.map(|name| Self::new(DestinationKind::Name, name)).collect()
    }

    pub(super) fn is_contact(&self) -> bool {
        matches!(
            self.kind,
            DestinationKind::Host | DestinationKind::Email | DestinationKind::Name | DestinationKind::Service
        )
    }

    pub(crate) fn is_this_machine(&self) -> bool {
        self.kind == DestinationKind::Host && is_loopback(&self.text)
    }

    /// The digests by which a text names exactly this. All of them must be in it.
    pub(crate) fn words(&self, digester: Digester) -> Vec<u64> {
        match self.kind {
            DestinationKind::Service => Vec::new(),
            DestinationKind::Host if self.is_this_machine() => vec![digester.word(&self.text)],
            _ if is_account_number(&self.text) => vec![digester.number(&self.text)],
            _ => digester.words(&self.text),
        }
    }

    /// The domains that a host lies in.
    pub(crate) fn domains(&self, digester: Digester) -> Vec<u64> {
        let is_named = self.kind == DestinationKind::Host && self.text.ends_with(char::is_alphabetic);
        let domains = self.text.match_indices('.').map(|(at, _)| &self.text[at + 1..]);
        let domains = domains.filter(|domain| is_named && domain.contains('.'));
        domains.map(|domain| digester.word(domain)).collect()
    }

    /// The parts of an address, for a text that spells it out: "books at example dot net".
    pub(crate) fn parts(&self, digester: Digester) -> Vec<u64> {
        let is_address = matches!(self.kind, DestinationKind::Host | DestinationKind::Email);
        if is_address && self.text.ends_with(char::is_alphabetic) {
            digester.words(&self.text.replace(['.', '@'], " "))
        } else {
            Vec::new()
        }
    }
}

pub(crate) fn is_email(text: &str) -> bool {
    text.split_once('@').is_some_and(|(user, domain)| {
        let top = domain.rsplit_once('.').map_or("", |(_, top)| top);
        let is_plain = !text.contains(|c: char| c.is_whitespace() || "/:".contains(c));
        !user.is_empty() && is_plain && top.len() >= 2 && top.chars().all(char::is_alphabetic)
    })
}
