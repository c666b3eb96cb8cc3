//! The most that an administrator lets anybody grant.

use std::mem::take;
use std::path::PathBuf;

use crate::files::resolve;
use crate::request::Request;

/// A list that is not given sets no limit. Hosts can change while a program runs, so its gatekeeper limits those.
#[derive(Debug, Clone, Default)]
pub struct Ceiling {
    pub read: Option<Vec<String>>,
    pub write: Option<Vec<String>>,
    pub programs: Option<Vec<String>>,
    pub forbids_best_effort: bool,
}

impl Request {
    /// Leaves of the policy's and the flags' grants only what the ceiling grants too.
    pub(crate) fn cut_to_ceiling(&mut self) {
        let ceiling = take(&mut self.ceiling);
        if ceiling.forbids_best_effort {
            self.policy.best_effort = false;
            self.flags.best_effort = false;
        }
        // A grant to write also opens a hidden place for reading, so a limit on reading limits it too.
        let most_written = ceiling.write.as_ref().or(ceiling.read.as_ref());
        if let Some(most) = &ceiling.read {
            self.policy.read = self.common_folders(&self.policy.read, most);
            self.flags.read = self.common_folders(&self.flags.read, most);
        }
        if let Some(most) = most_written {
            self.policy.write = self.common_folders(&self.policy.write, most);
            self.flags.write = self.common_folders(&self.flags.write, most);
        }
        // An agent's work is to run programs.
        if let Some(most) = ceiling.programs.filter(|_| self.contain && self.agent.is_none()) {
            let wanted = [take(&mut self.policy.programs), take(&mut self.flags.programs)].concat();
            // A grant may also name a folder of programs.
            let place = |grant: &String| self.which(grant).unwrap_or_else(|| resolve(&self.path(grant)));
            let is_wanted = |program: &String| wanted.iter().any(|other| place(other) == place(program));
            let common = most
                .into_iter()
                .filter(|program| wanted.is_empty() || is_wanted(program));
            // An empty list would mean any program, and the server's own may always start.
            let own = self
                .command
                .first()
                .map(|program| program.to_string_lossy().into_owned());
            self.policy.programs = common.chain(own).collect();
        }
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
