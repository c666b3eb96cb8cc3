//! Where a push goes, by the repository's settings.

use std::path::Path;

use af_engine::loss::{Push, Remote};

use super::areas::{Area, Areas, resolved};
use super::repository::Repository;

pub(super) fn of(push: &Push, repository: &Repository, areas: &Areas) -> Option<Remote> {
    let git = &repository.git;
    let settings = git.config_snapshot();
    let setting = |key: String| settings.string(key.as_str()).map(|value| value.to_string());
    let current_branch = match push.switched_to.as_deref() {
        Some(word) if push.is_new_branch => Some(word.into()),
        word => repository
            .branch_after_checkout(word)
            .filter(|branch| !branch.is_empty()),
    };
    let of_branch = |key: &str| setting(format!("branch.{}.{key}", current_branch.as_ref()?));

    let configured = || {
        of_branch("pushRemote")
            .or(setting("remote.pushDefault".into()))
            .or(of_branch("remote"))
    };
    let name = push
        .remote
        .clone()
        .or_else(configured)
        .unwrap_or_else(|| "origin".into());
    let of_remote = |key: &str| setting(format!("remote.{name}.{key}"));
    let url = of_remote("pushurl")
        .or(of_remote("url"))
        .or_else(|| name.contains(['/', ':']).then(|| name.clone()))?;

    // The user's own settings may send a bare push to the branch that is tracked, so only one of the same name is sure.
    let tracks_other =
        of_branch("merge").is_some_and(|merge| merge.strip_prefix("refs/heads/") != current_branch.as_deref());
    let pushes_many = of_remote("push").or(of_remote("mirror")).is_some()
        || setting("push.default".into()).as_deref() == Some("matching");
    let head = git
        .try_find_reference(format!("refs/remotes/{name}/HEAD").as_str())
        .ok()
        .flatten();
    let default_branch = head.and_then(|head| {
        let target = head.target().try_name()?.shorten().to_string();
        Some(target.strip_prefix(&format!("{name}/"))?.to_owned())
    });
    let is_tag = |name: &String| {
        git.try_find_reference(format!("refs/tags/{name}").as_str())
            .is_ok_and(|tag| tag.is_some())
    };
    let is_rewritten = settings
        .plumbing()
        .sections_by_name("url")
        .is_some_and(|mut sections| sections.next().is_some());
    let folder = Some(Path::new(&url)).filter(|_| !url.contains(':') && !is_rewritten);
    Some(Remote {
        is_temporary: folder
            .is_some_and(|folder| areas.of(&resolved(&repository.root.join(folder))) == Area::Temporary)
            && repository.is_temporary(areas),
        pushed_branch: current_branch.clone().filter(|_| !tracks_other && !pushes_many),
        has_tag: push.names.iter().any(is_tag),
        default_branch,
        current_branch,
        url,
        name,
    })
}
