//! The places that hold secrets, start programs or configure a host. The rules and the sandbox both read this table.

mod lookup;
mod table;

pub(crate) use lookup::{Found, find, is_home};
pub use table::{MOVED, TABLE};

/// Why a place matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tag {
    /// Credentials. The rules stop reading and changing them, and the sandbox hides them.
    Secret,
    /// Personal data, or a tool's folder with a secret somewhere in it. The sandbox hides it.
    Private,
    /// What is written here acts at a later login or start. The rules ask, and the sandbox only lets it be read.
    StartUp,
    /// Programs and settings that the user's tools load. The sandbox only lets them be read.
    Tooling,
    /// Lists a host's servers or hooks, or switches them off. Any change is tampering.
    HostSetting,
    /// A host's settings for one project. A change is tampering unless we can see that it is not.
    ProjectSetting,
    /// A project's file with other uses, in which a host also finds servers or switches. Only a change to those counts.
    SharedSetting,
    /// A host's folder. Removing it is tampering, and the sandbox hides it.
    HostFolder,
    /// The part of a host's folder that holds servers' own code, and so stays readable in the sandbox.
    HostCode,
    /// The part of a host's folder that holds the user's projects.
    HostWork,
    /// The firewall's home folder.
    Own,
}

/// Where a path of the table starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Home,
    /// Each of [`CONFIG_FOLDERS`].
    Config,
    Project,
    /// The root of a system, which may be mounted anywhere, or any folder at all.
    Anywhere,
}

/// Places with one tag and one base. A folder ends in `/`, and `*` stands for any part of one name.
#[derive(Debug)]
pub struct Group {
    pub tag: Tag,
    pub base: Base,
    pub paths: &'static [&'static str],
}

/// A variable that moves a place away from the home folder.
#[derive(Debug)]
pub struct Move {
    pub variable: &'static str,
    /// The place's path below the variable's value. Empty if the value is the place itself.
    pub below: &'static str,
    /// Its usual path in the home folder.
    pub usual: &'static str,
}

/// The folders of a home in which programs keep their settings, each with the system that alone has it.
pub const CONFIG_FOLDERS: [(&str, Option<&str>); 4] = [
    (".config", None),
    ("Library/Application Support", Some("macos")),
    ("AppData/Roaming", Some("windows")),
    ("AppData/Local", Some("windows")),
];

/// The one host file that lies in the home folder itself, with its backups beside it.
pub const CLAUDE_CODE_FILE: &str = ".claude.json";

/// Every place in a home folder on this system, relative to it.
pub fn in_home() -> Vec<(String, Tag)> {
    let is_here = |system: Option<&str>| system.is_none_or(|system| system == std::env::consts::OS);
    let mut places = Vec::new();
    for group in TABLE {
        for path in group.paths {
            match group.base {
                Base::Home => places.push(((*path).to_owned(), group.tag)),
                Base::Config => {
                    let folders = CONFIG_FOLDERS.iter().filter(|(_, system)| is_here(*system));
                    places.extend(folders.map(|(folder, _)| (format!("{folder}/{path}"), group.tag)));
                }
                Base::Project | Base::Anywhere => {}
            }
        }
    }
    places
}

/// The hosts' own files and folders in a project, relative to it.
pub fn in_project() -> impl Iterator<Item = &'static str> {
    TABLE
        .iter()
        .filter(|group| group.base == Base::Project && matches!(group.tag, Tag::HostFolder | Tag::HostSetting))
        .flat_map(|group| group.paths)
        .map(|path| path.trim_end_matches('/'))
}
