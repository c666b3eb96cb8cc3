//! The hosts that a contained program may reach.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use crate::SandboxError;

/// A client that is given one of these may try any of them, so a grant of one covers all three.
const LOCALHOST: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

/// A host, in its one spelling, and a port.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Destination {
    pub host: String,
    pub port: u16,
}

impl Destination {
    /// From `HOST:PORT`.
    pub fn parse(text: &str) -> Option<Self> {
        let (host, port) = split_authority(text)?;
        Some(Self { host, port: port? })
    }

    /// The addresses to try, if the host is this machine.
    pub(super) fn loopback_addresses(&self) -> Option<Vec<SocketAddr>> {
        let ips: Vec<IpAddr> = match self.host.parse::<IpAddr>() {
            Ok(ip) if ip.is_loopback() => vec![ip],
            Ok(ip) if !ip.is_unspecified() => return None,
            Err(_) if self.host != "localhost" => return None,
            _ => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        };
        Some(ips.into_iter().map(|ip| SocketAddr::new(ip, self.port)).collect())
    }

    pub(super) fn literal_address(&self) -> Option<Vec<SocketAddr>> {
        Some(vec![SocketAddr::new(self.host.parse().ok()?, self.port)])
    }
}

impl From<SocketAddr> for Destination {
    fn from(address: SocketAddr) -> Self {
        Self {
            host: address.ip().to_canonical().to_string(),
            port: address.port(),
        }
    }
}

/// As a grant spells it.
impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') {
            write!(f, "[{host}]:{port}")
        } else {
            write!(f, "{host}:{port}")
        }
    }
}

/// Grants of hosts, each with its port if it names one.
#[derive(Debug, Clone, Default)]
pub struct HostList(Vec<(String, Option<u16>)>);

impl HostList {
    pub(crate) fn parse(grants: &[String]) -> Result<Self, SandboxError> {
        grants
            .iter()
            .map(|text| parse_grant(text))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// A grant that is no host grants nothing.
    pub fn of_valid<'a>(grants: impl IntoIterator<Item = &'a String>) -> Self {
        Self(grants.into_iter().filter_map(|text| parse_grant(text).ok()).collect())
    }

    /// A grant without a port covers every port.
    pub fn allows(&self, Destination { host, port }: &Destination) -> bool {
        self.0.iter().any(|(granted, granted_port)| {
            let is_same = granted == host || [granted, host].iter().all(|name| LOCALHOST.contains(&name.as_str()));
            let is_below = |domain| host.ends_with(domain) && host.parse::<IpAddr>().is_err();
            granted_port.is_none_or(|granted| granted == *port) && granted.strip_prefix('*').map_or(is_same, is_below)
        })
    }

    /// Whether all that `grant` names is granted here too.
    pub(crate) fn covers(&self, grant: &str) -> bool {
        // No grant names port 0, so only one without a port allows it.
        let widest = |(host, port): (String, Option<u16>)| Destination {
            host,
            port: port.unwrap_or(0),
        };
        parse_grant(grant).is_ok_and(|grant| self.allows(&widest(grant)))
    }

    /// Whether any port of this very host is granted.
    pub fn names(&self, host: &str) -> bool {
        self.0.iter().any(|(granted, _)| granted == host)
    }

    /// Whether a granted name may lead here. Whoever controls the name could point it at this machine or its network.
    pub(crate) fn allows_address(&self, address: SocketAddr) -> bool {
        is_public(address.ip().to_canonical()) || self.allows(&address.into())
    }
}

fn parse_grant(text: &str) -> Result<(String, Option<u16>), SandboxError> {
    let (star, rest) = match text.trim().strip_prefix("*.") {
        Some(domain) => ("*.", domain),
        None => ("", text.trim()),
    };
    let (host, port) = split_authority(rest).ok_or_else(|| SandboxError::BadHost(text.into()))?;
    Ok((format!("{star}{host}"), port))
}

/// Checks a grant of a host, for editors.
pub fn check_host(grant: &str) -> Result<(), SandboxError> {
    parse_grant(grant).map(drop)
}

/// `HOST[:PORT]` with the host in its one spelling.
pub(super) fn split_authority(text: &str) -> Option<(String, Option<u16>)> {
    let address = |text: &str| {
        let bare = text
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
            .unwrap_or(text);
        bare.parse::<IpAddr>().ok().map(|ip| ip.to_canonical().to_string())
    };
    if let Some(ip) = address(text) {
        return Some((ip, None));
    }
    let (host, port) = match text.rsplit_once(':') {
        Some((host, port)) => (host, Some(port.parse().ok().filter(|port| *port != 0)?)),
        None => (text, None),
    };
    let name = host.strip_suffix('.').unwrap_or(host);
    let is_label =
        |label: &str| !label.is_empty() && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
    let is_name = name.len() <= 253 && name.split('.').all(is_label);
    address(host)
        .or_else(|| is_name.then(|| name.to_ascii_lowercase()))
        .map(|host| (host, port))
}

fn is_public(ip: IpAddr) -> bool {
    match ip {
        IpAddr::V4(ip) => {
            let reserved = matches!(
                ip.octets(),
                [0 | 224.., ..] | [100, 64..=127, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
            );
            !(reserved || ip.is_private() || ip.is_loopback() || ip.is_link_local())
        }
        IpAddr::V6(ip) => {
            let carried = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into();
            match ip.segments() {
                // NAT64 and 6to4 carry an IPv4 address.
                [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => is_public(carried(high, low)),
                [first, ..] => (0x2000..0x4000).contains(&first),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(grants: &[&str]) -> HostList {
        HostList::parse(&grants.iter().map(|grant| grant.to_string()).collect::<Vec<_>>()).unwrap()
    }

    fn at(host: &str, port: u16) -> Destination {
        Destination {
            host: host.into(),
            port,
        }
    }

    #[test]
    fn a_list_covers_only_the_grants_that_are_no_wider() {
        let most = list(&["*.example.com:443", "example.org"]);
        for grant in [
            "a.example.com:443",
            "*.a.example.com:443",
            "*.example.com:443",
            "example.org",
        ] {
            assert!(most.covers(grant), "{grant}");
        }
        for grant in ["a.example.com", "a.example.com:80", "*.com:443", "*.example.org"] {
            assert!(!most.covers(grant), "{grant}");
        }
    }

    #[test]
    fn a_grant_covers_its_host_and_port_only() {
        let hosts = list(&["API.Example.com.", "b.test:8443", "*.c.test", "[::1]:80", "*.0.1"]);
        for (host, port) in [
            ("api.example.com", 1),
            ("b.test", 8443),
            ("x.y.c.test", 443),
            ("::1", 80),
        ] {
            assert!(hosts.allows(&at(host, port)), "{host}");
        }
        let others = [
            "example.com",
            "xapi.example.com",
            "api.example.com.evil.test",
            "b.test",
            "c.test",
            "xc.test",
        ];
        for host in others.into_iter().chain(["::1", "127.0.0.1"]) {
            assert!(!hosts.allows(&at(host, 443)), "{host}");
        }
    }

    #[test]
    fn malformed_grants_are_errors() {
        for grant in [
            "",
            "*",
            "https://a.test",
            "a.test/path",
            "a.test:0",
            "a.test:70000",
            "a b",
            "u@a.test",
            "a..b",
        ] {
            assert!(check_host(grant).is_err(), "{grant}");
        }
    }

    #[test]
    fn private_addresses_need_a_grant_of_their_own() {
        let allows = |hosts: &HostList, ip: &str| hosts.allows_address(SocketAddr::new(ip.parse().unwrap(), 80));
        let hosts = list(&["a.test", "10.0.0.7:80"]);
        let v4 = [
            "127.0.0.1",
            "0.0.0.0",
            "10.0.0.8",
            "172.16.0.1",
            "192.168.1.1",
            "169.254.0.9",
            "100.64.0.1",
        ];
        let v6 = [
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "::ffff:127.0.0.1",
            "64:ff9b::a00:8",
            "2002:7f00:1::",
        ];
        assert!(v4.iter().chain(&v6).all(|ip| !allows(&hosts, ip)));
        assert!(
            ["10.0.0.7", "::ffff:10.0.0.7", "203.0.113.9", "2001:db8::1"]
                .iter()
                .all(|ip| allows(&hosts, ip))
        );
    }
}
