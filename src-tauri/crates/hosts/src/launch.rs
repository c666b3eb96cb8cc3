//! How a server is started or reached without the firewall.

use std::path::{Path, PathBuf};

use crate::document::Node;
use crate::entry::{Entry, entries};
use crate::{Hosts, disk, variables};

/// Nothing is masked, and the host's variables are as written.
#[derive(Clone, Default, PartialEq)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub cwd: Option<PathBuf>,
    pub url: Option<String>,
    pub headers: Vec<(String, String)>,
}

impl Hosts {
    pub fn launch(&self, server: &str) -> Option<Launch> {
        let records = self.records();
        let files = self.discover(&records.ledger).files;
        let file = files
            .iter()
            .find(|file| server.starts_with(&format!("{}#", file.path.display())))?;
        let document = disk::document(&file.path).ok()?;
        let entry = entries(file, &document).into_iter().rfind(|entry| entry.id == server)?;
        let mut argv = entry.argv().into_iter().map(String::from);
        let pairs = |fields: &[Node]| -> Vec<_> {
            let fields = fields.iter().filter(|node| document.literal(node) != "null");
            fields
                .map(|node| (node.key.clone(), document.word(node).into()))
                .collect()
        };
        let bridged = entry.bridge().into_iter().flat_map(|bridge| bridge.headers(&document));
        let bridged = bridged.map(|header| (header.name.into(), header.value.into()));
        let routing = self.routing_of(&entry, &records);
        Some(Launch {
            command: argv.next().unwrap_or_default(),
            args: argv.collect(),
            env: pairs(entry.env().map_or(&[][..], Node::fields)),
            headers: pairs(entry.header_fields()).into_iter().chain(bridged).collect(),
            cwd: entry.holder.text_at("cwd").or(entry.project).map(Into::into),
            url: routing
                .route()
                .map(|(_, upstream)| upstream)
                .or(entry.url())
                .map(Into::into),
        })
    }

    /// False where only the host knows which file is meant.
    pub(crate) fn lacks_program(&self, entry: &Entry<'_>) -> bool {
        let Some(&program) = entry.argv().first().filter(|program| !variables::has_any(program)) else {
            return false;
        };
        let in_home = program.strip_prefix("~/").map(|rest| self.system.home.join(rest));
        let program = in_home.unwrap_or_else(|| program.into());
        let folder = entry.holder.text_at("cwd").map(Path::new).or(entry.project_folder());
        let folder = folder.filter(|folder| folder.is_absolute());
        let own_path = entry.env().and_then(|env| env.text_at("PATH"));
        let mut paths: Vec<_> = self.system.search_path().into_iter().collect();
        let is_unknown = match program.components().count() {
            1 => paths.is_empty() || own_path.is_some_and(variables::has_any) || entry.holder.get("envFile").is_some(),
            _ => program.is_relative() && folder.is_none(),
        };
        paths.push(own_path.unwrap_or_default().as_ref());
        let folder = folder.unwrap_or(&self.system.home);
        !is_unknown
            && paths
                .iter()
                .all(|path| which::which_in(&program, Some(path), folder).is_err())
    }
}
