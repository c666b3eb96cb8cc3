//! The most that an administrator lets anybody grant.

use std::mem::take;
use std::path::{Path, PathBuf};

use crate::files::resolve;
use crate::network::HostList;
use crate::request::Request;

/// A list that is not given sets no limit.
#[derive(Debug, Clone, Default)]
pub struct Ceiling {
    /// As they are at the start. Hosts can change while a program runs, so its gatekeeper enforces them.
    pub hosts: Option<Vec<String>>,
    pub read: Option<Vec<String>>,
    pub write: Option<Vec<String>>,
    pub programs: Option<Vec<String>>,
    pub forbids_best_effort: bool,
}

impl Request {
    /// Leaves of the policy's and the flags' grants only what the ceiling grants too. Gives the flags that it cut.
    pub(crate) fn cut_to_ceiling(&mut self) -> Vec<String> {
        let ceiling = self.ceiling.clone();
        let mut cut = Vec::new();
        if ceiling.forbids_best_effort {
            self.policy.best_effort = false;
            self.flags.best_effort = false;
        }
        if let Some(most) = ceiling.hosts.as_ref().map(HostList::of_valid) {
            cut.extend(cut_flags("--allow-host", &self.flags.hosts, |host| most.covers(host)));
        }
        if let Some(most) = &ceiling.read {
            let common = self.common_folders(&self.flags.read, most);
            cut.extend(cut_flags("--allow-read", &self.flags.read, |path| {
                common.contains(path)
            }));
            self.flags.read = common;
            self.policy.read = self.common_folders(&self.policy.read, most);
        }
        if let Some(most) = &ceiling.write {
            let common = self.common_folders(&self.flags.write, most);
            cut.extend(cut_flags("--allow-write", &self.flags.write, |path| {
                common.contains(path)
            }));
            self.flags.write = common;
            self.policy.write = self.common_folders(&self.policy.write, most);
        }
        if let Some(most) = ceiling.programs.filter(|_| self.contain) {
            let is_listed = |program: &String| self.is_among_programs(program, &most);
            cut.extend(cut_flags("--allow-bin", &self.flags.programs, is_listed));
            self.cut_programs(most);
        }
        cut
    }

    /// What the ceiling leaves of a real folder that a server's arguments name.
    pub(crate) fn writable_parts(&self, folder: &Path) -> Vec<PathBuf> {
        let Some(most) = &self.ceiling.write else {
            return vec![folder.into()];
        };
        let common = self.common_folders(&[folder.to_string_lossy().into_owned()], most);
        let real = |part: &String| self.path(part).canonicalize().ok();
        common.iter().filter_map(real).collect()
    }

    /// Whether the ceiling lets a grant open this real path, which is hidden.
    pub(crate) fn may_open(&self, place: &Path) -> bool {
        let covers = |limit: &String| place.starts_with(resolve(&self.path(limit)));
        self.ceiling.read.as_ref().is_none_or(|most| most.iter().any(covers))
    }

    fn cut_programs(&mut self, most: Vec<String>) {
        let wanted = [take(&mut self.policy.programs), take(&mut self.flags.programs)].concat();
        let common = most
            .into_iter()
            .filter(|program| wanted.is_empty() || self.is_among_programs(program, &wanted));
        // An empty list would mean any program, and the command's own may always start.
        let own = self
            .command
            .first()
            .map(|program| program.to_string_lossy().into_owned());
        self.policy.programs = common.chain(own).collect();
    }

    fn is_among_programs(&self, program: &String, list: &[String]) -> bool {
        // A grant may also name a folder of programs.
        let place = |grant: &String| self.which(grant).unwrap_or_else(|| resolve(&self.path(grant)));
        list.iter().any(|other| place(other) == place(program))
    }

    /// Of each two folders of which one holds the other, the inner one.
    fn common_folders(&self, grants: &[String], most: &[String]) -> Vec<String> {
        let real = |text: &String| -> PathBuf { resolve(&self.path(text)) };
        let mut common = Vec::new();
        for grant in grants {
            if most.iter().any(|limit| real(grant).starts_with(real(limit))) {
                common.push(grant.clone());
            } else {
                common.extend(
                    most.iter()
                        .filter(|limit| real(limit).starts_with(real(grant)))
                        .cloned(),
                );
            }
        }
        common
    }
}

/// Each of a flag's `values` that is not kept whole, as it was typed.
fn cut_flags(flag: &str, values: &[String], is_kept: impl Fn(&String) -> bool) -> Vec<String> {
    let cut = values.iter().filter(|value| !is_kept(value));
    cut.map(|value| format!("{flag} {value}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::request::Grants;

    #[test]
    fn a_folder_of_programs_is_granted_only_if_both_lists_name_it() {
        let mut request = Request {
            contain: true,
            policy: Grants {
                programs: vec!["/opt/both".into(), "/opt/user".into()],
                ..Grants::default()
            },
            ceiling: Ceiling {
                programs: Some(vec!["/opt/both".into(), "/opt/admin".into()]),
                ..Ceiling::default()
            },
            command: vec!["server".into()],
            ..Request::default()
        };
        request.cut_to_ceiling();
        assert_eq!(request.policy.programs, ["/opt/both", "server"]);
    }
}
