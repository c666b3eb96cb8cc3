//! What `npx` and `uvx` need in order to start a server with no network.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use crate::command_line::{launch_words, program_name};
use crate::listing::{children, file_name_starts};
use crate::network::{Destination, HostList};
use crate::request::Request;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    Npm,
    Uv,
}

#[derive(Debug)]
pub(crate) struct Launcher {
    pub tool: Tool,
    program: String,
    cache: PathBuf,
    /// Where `uv tool install` puts things.
    installed: Option<PathBuf>,
    /// The first arguments that are not flags, without versions. One of them names the package or its program.
    names: Vec<String>,
}

impl Launcher {
    pub(crate) fn of(request: &Request) -> Option<Self> {
        let words = launch_words(&request.command);
        let (program, arguments) = words.split_first()?;
        let folder = |name: &str| request.var(name).map(|value| request.cwd.join(value));
        let xdg = |name, default| folder(name).unwrap_or_else(|| request.user_home.join(default));
        let (tool, cache) = match program_name(program).as_str() {
            "npx" | "npm" => {
                let chosen = folder("npm_config_cache").or_else(|| folder("NPM_CONFIG_CACHE"));
                (Tool::Npm, chosen.unwrap_or_else(|| request.user_home.join(".npm")))
            }
            "uvx" | "uv" => (
                Tool::Uv,
                folder("UV_CACHE_DIR").unwrap_or_else(|| xdg("XDG_CACHE_HOME", ".cache").join("uv")),
            ),
            _ => return None,
        };
        let names: Vec<_> = arguments.iter().filter_map(|word| package_name(word)).take(6).collect();
        let tools = folder("UV_TOOL_DIR").unwrap_or_else(|| xdg("XDG_DATA_HOME", ".local/share").join("uv/tools"));
        // uv insists on writing there, so a server that is not among the user's tools gets an empty stand-in.
        let is_installed = names.iter().any(|name| tools.join(name).is_dir());
        let installed = (tool == Tool::Uv).then(|| {
            if is_installed {
                tools
            } else {
                cache.join("contained-tools")
            }
        });
        Some(Self {
            tool,
            program: program.clone(),
            cache,
            installed,
            names,
        })
    }

    /// The package cache, made if need be: both tools fail obscurely without one.
    pub(crate) fn writable(&self) -> impl Iterator<Item = PathBuf> {
        let installed = self.installed.iter().filter(|folder| !folder.starts_with(&self.cache));
        [&self.cache]
            .into_iter()
            .chain(installed)
            .filter(|folder| fs::create_dir_all(folder).is_ok())
            .cloned()
    }

    /// The variable that keeps the tool within what is writable.
    pub(crate) fn folder_switch(&self) -> Option<(OsString, OsString)> {
        self.installed
            .as_ref()
            .map(|folder| ("UV_TOOL_DIR".into(), folder.into()))
    }

    /// The variable that makes the tool use its cache instead of retrying for minutes, unless its registry is granted.
    pub(crate) fn offline_switch(&self, request: &Request, hosts: &HostList) -> Option<(&'static str, &'static str)> {
        let (name, registry) = match self.tool {
            Tool::Npm => ("npm_config_offline", "registry.npmjs.org"),
            Tool::Uv => ("UV_OFFLINE", "pypi.org"),
        };
        let registry = Destination {
            host: registry.into(),
            port: 443,
        };
        (request.var(name).is_none() && !hosts.allows(&registry)).then_some((name, "true"))
    }

    pub(crate) fn offline_advice(&self) -> String {
        format!(
            "{} has no network in the sandbox, so it can only start a package that is already cached. If this one is \
             not, run the server's command once in a terminal, or once in enforce mode, and then restart it.",
            program_name(&self.program)
        )
    }

    /// Programs that the tool runs on its way to the server, to be looked up on `PATH`.
    pub(crate) fn helpers(&self, request: &Request) -> Vec<PathBuf> {
        let names: &[&str] = match self.tool {
            Tool::Npm => &["node", "sh", "/bin/sh", "/usr/bin/env"],
            // uv's entry points are shell scripts that find the interpreter beside them.
            Tool::Uv => &["uv", "python3", "python", "/bin/sh", "dirname", "realpath"],
        };
        let beside = request.which(&self.program).and_then(|path| path.canonicalize().ok());
        let uv = beside
            .filter(|_| self.tool == Tool::Uv)
            .map(|path| path.with_file_name("uv"));
        names.iter().filter_map(|name| request.which(name)).chain(uv).collect()
    }

    /// The package's own programs. The server can write where they lie, so a link that leads out does not count.
    pub(crate) fn entry_points(&self, request: &Request) -> Vec<PathBuf> {
        match self.tool {
            Tool::Npm => self.npm_entry_points(request),
            Tool::Uv => self.uv_entry_points(request),
        }
    }

    fn npm_entry_points(&self, request: &Request) -> Vec<PathBuf> {
        let global = request
            .which("node")
            .and_then(|node| Some(node.parent()?.parent()?.join("lib")));
        let projects = request
            .cwd
            .ancestors()
            .map(Path::to_owned)
            .chain(children(&self.cache.join("_npx")))
            .chain(global);
        let mut found = Vec::new();
        for modules in projects.filter_map(|project| project.join("node_modules").canonicalize().ok()) {
            for name in &self.names {
                let package = modules.join(name);
                let declared = declared_programs(&package).into_iter().map(|path| package.join(path));
                found.extend(
                    declared
                        .chain([modules.join(".bin").join(name)])
                        .filter_map(|path| inside(&path, &modules)),
                );
            }
        }
        found
    }

    fn uv_entry_points(&self, request: &Request) -> Vec<PathBuf> {
        let is_bucket = |path: &PathBuf| file_name_starts(path, "environments-");
        let cached = children(&self.cache)
            .filter(is_bucket)
            .flat_map(|bucket| children(&bucket));
        let installed = self.installed.iter().flat_map(|folder| children(folder));
        let environments = cached.flat_map(|interpreter| children(&interpreter)).chain(installed);
        let mut found = Vec::new();
        for bin in environments
            .chain([request.cwd.join(".venv")])
            .filter_map(|env| env.canonicalize().ok())
        {
            let bin = bin.join("bin");
            let programs: Vec<_> = self
                .names
                .iter()
                .filter_map(|name| inside(&bin.join(name), &bin))
                .collect();
            if !programs.is_empty() || bin.starts_with(&request.cwd) {
                found.extend(
                    bin.join("python")
                        .canonicalize()
                        .ok()
                        .filter(|path| file_name_starts(path, "python")),
                );
            }
            found.extend(programs);
        }
        found
    }
}

/// `@scope/name@1` and `name==1` without the version.
fn package_name(word: &str) -> Option<String> {
    let word = word
        .strip_prefix("--package=")
        .or_else(|| word.strip_prefix("--from="))
        .unwrap_or(word);
    let end = word
        .char_indices()
        .skip(1)
        .find(|(_, c)| "@=<>~[".contains(*c))
        .map_or(word.len(), |(at, _)| at);
    (!word.is_empty() && !word.starts_with(['-', '/', '.'])).then(|| word[..end].to_owned())
}

/// The `bin` member of an npm package.
fn declared_programs(package: &Path) -> Vec<String> {
    let manifest = Some(package.join("package.json"))
        .filter(|path| path.is_file())
        .and_then(|path| fs::read(path).ok());
    let manifest: serde_json::Value = manifest
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    match &manifest["bin"] {
        serde_json::Value::Object(programs) => programs
            .values()
            .filter_map(|path| path.as_str())
            .map(Into::into)
            .collect(),
        other => other.as_str().map(Into::into).into_iter().collect(),
    }
}

fn inside(path: &Path, folder: &Path) -> Option<PathBuf> {
    path.canonicalize()
        .ok()
        .filter(|real| real.starts_with(folder) && real.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_dropped_from_package_names() {
        for (word, name) in [
            ("@a/b@1.2", "@a/b"),
            ("b@latest", "b"),
            ("b==1", "b"),
            ("--from=b[x]", "b"),
            ("é", "é"),
        ] {
            assert_eq!(package_name(word).unwrap(), name);
        }
        assert_eq!(["-y", "/data", ""].map(package_name), [None, None, None]);
    }
}
