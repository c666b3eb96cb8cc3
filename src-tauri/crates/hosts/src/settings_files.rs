//! Reads a host's settings wherever they stand: the user's, an administrator's, and each project's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::discover::Found;
use crate::document::{ConfigText, Node};
use crate::host::Host;
use crate::system::{Base, Place, expand};
use crate::{Hosts, disk};

pub(crate) struct SettingsFile<'a> {
    pub document: ConfigText,
    /// The project that it is for; none if it holds everywhere.
    pub project: Option<&'a Path>,
}

impl Hosts {
    /// The folders in which `host` may work: those under the roots, the one that we run in, and those that it lists.
    pub(crate) fn projects_of(&self, host: &Host, found: &Found) -> BTreeSet<PathBuf> {
        let mut projects: BTreeSet<_> = found.folders.iter().chain(&self.options.folder).cloned().collect();
        projects.extend(found.files.iter().filter_map(|file| file.project.clone()));
        if let Some((place, keys)) = host.known_projects {
            for settings in self.read_settings(&[place], &BTreeSet::new()) {
                let listed = settings.document.at(keys).map_or(&[][..], Node::fields);
                projects.extend(listed.iter().map(|project| PathBuf::from(&project.key)));
            }
        }
        // The settings in the home folder are the user's.
        projects.retain(|project| project.is_absolute() && *project != self.system.home);
        projects
    }

    /// A file that is missing or cannot be read is left out.
    pub(crate) fn read_settings<'a>(&self, places: &[Place], projects: &'a BTreeSet<PathBuf>) -> Vec<SettingsFile<'a>> {
        let mut files = Vec::new();
        let mut read = |paths: Vec<PathBuf>, project: Option<&'a Path>| {
            let documents = paths
                .iter()
                .filter(|path| path.is_file())
                .filter_map(|path| disk::document(path).ok());
            files.extend(documents.map(|document| SettingsFile { document, project }));
        };
        for &place in places {
            read(self.system.paths(place), None);
            for project in projects.iter().filter(|_| place.0 == Base::Project) {
                read(expand(project, place.1), Some(project));
            }
        }
        files
    }
}
