//! Finds the files in which the installed plugins of a host declare their servers.

use std::path::{Path, PathBuf};

use crate::document::{ConfigText, Node};
use crate::system::expand;
use crate::{FileProblem, disk};

const MANIFEST: &str = ".claude-plugin/plugin.json";

#[derive(Debug, Clone)]
pub(crate) struct Plugin {
    pub name: String,
    pub enabled: bool,
}

pub(crate) struct PluginFile {
    pub plugin: Plugin,
    pub path: PathBuf,
    /// A manifest has other maps at its top, which are no servers.
    pub is_manifest: bool,
}

/// `home` is the host's settings folder.
pub(crate) fn files(home: &Path) -> Vec<PluginFile> {
    let mut files = Vec::new();
    for (plugin, root) in installed(home) {
        let manifest = root.join(MANIFEST);
        let mut paths = vec![root.join(".mcp.json"), manifest.clone()];
        if let Ok(document) = disk::document(&manifest) {
            let declared = document.at(&["mcpServers"]);
            let named = declared.into_iter().chain(declared.map_or(&[][..], Node::items));
            let named = named.filter_map(Node::text).filter(|path| path.ends_with(".json"));
            paths.extend(named.map(|path| root.join(path.trim_start_matches("./"))));
        }
        files.extend(paths.into_iter().filter(|path| path.is_file()).map(|path| PluginFile {
            plugin: plugin.clone(),
            is_manifest: path == manifest,
            path,
        }));
    }
    files
}

/// The files that say which plugins there are.
pub(crate) fn records(home: &Path) -> [PathBuf; 2] {
    ["installed_plugins.json", "known_marketplaces.json"].map(|name| home.join("plugins").join(name))
}

/// Each plugin with the folder that it runs from. The cache also holds versions that were replaced or removed.
fn installed(home: &Path) -> Vec<(Plugin, PathBuf)> {
    let [record, marketplaces] = records(home).map(|path| disk::document(&path));
    let Some(plugins) = record.as_ref().ok().and_then(|record| record.at(&["plugins"])) else {
        return cached(home);
    };
    let settings = disk::document(&home.join("settings.json")).ok();
    let switches = settings.as_ref().and_then(|settings| settings.at(&["enabledPlugins"]));
    let mut found = Vec::new();
    for installs in plugins.fields() {
        let (name, marketplace) = installs.key.rsplit_once('@').unwrap_or((&installs.key, ""));
        for install in std::iter::once(installs).chain(installs.items()) {
            let Some(copy) = install.text_at("installPath") else {
                continue;
            };
            let plugin = Plugin {
                name: name.into(),
                enabled: !switches.is_some_and(|switches| switches.has(&installs.key, false)),
            };
            let source = local_source(&marketplaces, marketplace, name);
            found.push((plugin, source.unwrap_or_else(|| copy.into())));
        }
    }
    found
}

/// A plugin from a marketplace in a local folder runs from there, and not from its copy.
fn local_source(marketplaces: &Result<ConfigText, FileProblem>, marketplace: &str, plugin: &str) -> Option<PathBuf> {
    let source = marketplaces.as_ref().ok()?.at(&[marketplace, "source"])?;
    let folder = source
        .text_at("path")
        .filter(|_| source.text_at("source") == Some("directory"));
    let folder = Path::new(folder?);
    let listing = disk::document(&folder.join(".claude-plugin/marketplace.json")).ok()?;
    let mut listed = listing.at(&["plugins"])?.items().iter();
    let relative = listed
        .find(|listed| listed.text_at("name") == Some(plugin))?
        .text_at("source")?;
    Some(folder.join(relative.trim_start_matches("./"))).filter(|root| root.is_dir())
}

/// Without a record, every `MARKETPLACE/PLUGIN/VERSION` in the cache may be in use.
fn cached(home: &Path) -> Vec<(Plugin, PathBuf)> {
    let plugin = |root: PathBuf| {
        let name = root.parent()?.file_name()?.to_string_lossy().into_owned();
        Some((Plugin { name, enabled: true }, root))
    };
    expand(home, "plugins/cache/*/*/*")
        .into_iter()
        .filter_map(plugin)
        .collect()
}
