//! Which server is meant, and which sections under `servers:` are about it.

use super::Glob;

/// `HOST/NAME`: two hosts' servers of one name are two servers. As a key under `servers:`, it names only that one.
pub fn server_id(host: &str, name: &str) -> String {
    // The empty host stays in front of a name such as `acme/db`, whose start would otherwise pass for a host.
    if host.is_empty() && !name.contains('/') {
        name.into()
    } else {
        format!("{host}/{name}")
    }
}

/// `db` for `db@shop`, the name of a project's server beside another `db` of the same host.
pub fn without_project(name: &str) -> &str {
    match name.rsplit_once('@') {
        Some((start, _)) if !start.is_empty() && !start.ends_with('/') => start,
        _ => name,
    }
}

/// The keys that apply to the server `id`, the widest first: `db`, `db@shop`, `cursor/db`, `cursor/db@shop`.
pub fn section_keys(id: &str) -> impl Iterator<Item = &str> {
    let name = id.split_once('/').map_or(id, |(_, name)| name);
    let keys = [without_project(name), name, without_project(id), id];
    (0..keys.len())
        .filter(move |&index| !keys[..index].contains(&keys[index]))
        .map(move |index| keys[index])
}

/// Whether a `server:` condition holds. It takes the same names as `servers:`, and one that is left out always holds.
pub fn names_server(condition: &Option<Glob>, host: &str, name: &str) -> bool {
    condition
        .as_ref()
        .is_none_or(|glob| section_keys(&server_id(host, name)).any(|key| glob.is_match(key)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slash_or_an_at_sign_in_a_name_is_no_host_or_project() {
        let keys = |host, name| section_keys(&server_id(host, name)).collect::<Vec<_>>().join(" ");
        assert_eq!(keys("", "db"), "db");
        assert_eq!(keys("zed", "db@shop"), "db db@shop zed/db zed/db@shop");
        assert_eq!(keys("zed", "@acme/db"), "@acme/db zed/@acme/db");
        assert_eq!(keys("", "acme/db"), "acme/db /acme/db");
    }
}
