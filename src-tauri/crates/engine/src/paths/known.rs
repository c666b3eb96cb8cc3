//! What a canonical path is to the rules: by the table of places, and by names that suggest a secret.

use super::places::{self, Found, Tag};
use super::wildcard::{is_pattern, names};

/// How sure we are that a file holds credentials.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Secrecy {
    /// The name suggests it. Tools take such files as options all day, so only showing or sending one counts.
    Likely,
    /// A project's own secrets, which an agent may well create.
    Project,
    /// The user's or the system's credentials.
    Store,
}

/// Projects have folders of these names too, for their deployment files.
const CLOUD_FOLDERS: &[&str] = &[".aws", ".azure"];
const CLOUD_SECRET_WORDS: &[&str] = &[
    "credential",
    "token",
    "secret",
    "key",
    "msal",
    "principal",
    "profile",
    ".pem",
];
const PUBLIC_IN_SECRET_FOLDERS: &[&str] = &[
    "known_hosts",
    "known_hosts.old",
    "authorized_keys",
    "authorized_keys2",
    "allowed_signers",
    "gpg.conf",
];
/// Parts of a browser's folder that hold programs, and nothing of the user's.
const PUBLIC_IN_BROWSERS: &[&str] = &[
    "application",
    "extensions",
    "nativemessaginghosts",
    "native-messaging-hosts",
];
const KEY_NAMES: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const TEMPLATE_WORDS: &[&str] = &[
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema", "md", "ts",
];
const LIKELY_NAMES: &[&str] = &[
    ".npmrc",
    ".envrc",
    ".dev.vars",
    ".htpasswd",
    "credentials.json",
    "secrets.json",
    "secrets.yaml",
    "secrets.yml",
    "secrets.toml",
    "service-account.json",
    "service_account.json",
];
const LIKELY_ENDINGS: &[&str] = &[".key", "key.pem", "private.pem", ".p12", ".pfx", ".ppk", ".env"];

/// How far a change to a host's file can go unjudged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Setting {
    /// See [`Tag::SharedSetting`].
    Shared,
    /// See [`Tag::ProjectSetting`].
    Project,
    /// See [`Tag::HostSetting`].
    Host,
}

/// A canonical path, with the rows of the table that it falls under.
pub(crate) struct Known<'p> {
    path: &'p str,
    home: &'p str,
    rows: Vec<Found<'p>>,
}

impl<'p> Known<'p> {
    /// `home` is canonical too.
    pub fn new(path: &'p str, home: &'p str) -> Self {
        let rows = places::find(path, home);
        Self { path, home, rows }
    }

    fn tagged(&self, tag: Tag) -> impl Iterator<Item = &Found<'p>> {
        self.rows.iter().filter(move |row| row.tag == tag)
    }

    pub fn secrecy(&self) -> Option<Secrecy> {
        let name = file_name(self.path);
        if name.ends_with(".pub") || PUBLIC_IN_SECRET_FOLDERS.contains(&name) {
            return None;
        }
        let is_store = self.tagged(Tag::Secret).any(|row| self.holds_secret(row))
            || KEY_NAMES
                .iter()
                .any(|key| names(name, key) || is_key_variant(name, key))
            || (name.starts_with("ssh_host_") && name.ends_with("_key"))
            || (self.path.starts_with("/proc/") && name == "environ");
        if is_store {
            Some(Secrecy::Store)
        } else {
            secrecy_by_name(self.path)
        }
    }

    fn holds_secret(&self, row: &Found) -> bool {
        if CLOUD_FOLDERS.contains(&row.place) {
            // Outside a home: the folder as a whole, and the names that its tools keep secrets under.
            let entry = row.inside.split('/').next().unwrap_or_default();
            return places::is_home(row.folder, self.home)
                || matches!(entry, "" | "$" | "config" | "sso" | "cli" | "login")
                || is_pattern(entry)
                || CLOUD_SECRET_WORDS.iter().any(|word| entry.contains(word));
        }
        row.place == ".ssh" || !row.inside.split('/').any(|part| PUBLIC_IN_BROWSERS.contains(&part))
    }

    /// Whether what is written here runs again later, or lets someone in later.
    pub fn is_startup_file(&self) -> bool {
        self.tagged(Tag::StartUp).next().is_some()
    }

    pub fn setting(&self) -> Option<Setting> {
        // A project's file has the name of the user's, and only its folder tells them apart.
        let in_project = |row: &Found| !places::is_home(row.folder, self.home);
        if self.tagged(Tag::ProjectSetting).any(in_project) && !is_pattern(self.path) {
            Some(Setting::Project)
        } else if self
            .tagged(Tag::HostSetting)
            .chain(self.tagged(Tag::ProjectSetting))
            .next()
            .is_some()
        {
            Some(Setting::Host)
        } else {
            self.tagged(Tag::SharedSetting).next().map(|_| Setting::Shared)
        }
    }

    /// Whether removing this folder takes a host's configuration along.
    pub fn is_host_folder(&self) -> bool {
        self.tagged(Tag::HostFolder).any(|row| matches!(row.inside, "" | "*"))
    }
}

fn secrecy_by_name(path: &str) -> Option<Secrecy> {
    let name = file_name(path);
    if name
        .split(['.', '-', '_'])
        .skip(1)
        .any(|word| TEMPLATE_WORDS.contains(&word))
    {
        return None;
    }
    if names(name, ".env") || name.starts_with(".env.") || name.starts_with(".env-") || name.starts_with(".env_") {
        return Some(Secrecy::Project);
    }
    let likely = LIKELY_NAMES.contains(&name) || LIKELY_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let harmless = ["pub", "example", "sample", "process.env", "meta.env"]
        .iter()
        .any(|word| name.contains(word));
    let is_translation =
        name.ends_with(".key") && ["/locales", "/locale", "/i18n"].iter().any(|tree| is_under(path, tree));
    (likely && !harmless && !is_translation).then_some(Secrecy::Likely)
}

/// `id_rsa_work` or `id_rsa.bak`, but not `id_rsa_test.go`.
fn is_key_variant(name: &str, key: &str) -> bool {
    name.strip_prefix(key).is_some_and(|rest| {
        matches!(rest, ".bak" | ".old" | ".pem") || (rest.starts_with(['_', '-']) && !rest.contains('.'))
    })
}

/// Whether the path is a disk, a partition or the kernel's memory.
pub(crate) fn is_disk(path: &str) -> bool {
    const DEVICES: &[&str] = &[
        "sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "loop", "ada", "da0",
        "mem", "kmem", "root", "mtd", "nbd",
    ];
    path.strip_prefix("/dev/")
        .is_some_and(|name| DEVICES.iter().any(|device| name.starts_with(device)))
        || path.starts_with("/physicaldrive")
        || path == "/proc/sysrq-trigger"
}

/// Whether the path is the root, or a folder directly below it that the system needs.
pub(crate) fn is_system_root(path: &str) -> bool {
    const FOLDERS: &[&str] = &[
        "", "/", "/bin", "/boot", "/etc", "/home", "/lib", "/sbin", "/usr", "/var", "/users", "/system", "/windows",
    ];
    FOLDERS.contains(&path.strip_suffix("/*").unwrap_or(path))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_under(path: &str, tree: &str) -> bool {
    path.contains(tree)
        && path
            .split(tree)
            .skip(1)
            .any(|rest| rest.is_empty() || rest.starts_with('/'))
}
