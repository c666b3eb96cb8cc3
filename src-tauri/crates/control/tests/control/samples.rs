//! The stored formats that the store's own test of `samples/` cannot open. Every later build must open them too.

use af_engine::Action::{Allow, Ask, Block};
use af_hosts::{HostOperation, HostSelection};

use crate::coverage::CONFIG;
use crate::rig::{Rig, SERVER};

#[test]
fn version_1_opens() {
    let rig = Rig::new();
    let home = serde_json::json!(rig.home.dir().parent()).to_string();
    let sample = |name: &str| {
        let path = format!("{}/../store/tests/samples/v1/{name}", env!("CARGO_MANIFEST_DIR"));
        std::fs::read_to_string(path)
            .unwrap()
            .replace("/home/user", home.trim_matches('"'))
    };
    for name in ["policy.yaml", "hosts.json", "unprotected.json"] {
        rig.write(&format!(".agent-firewall/{name}"), sample(name));
    }
    rig.write(CONFIG, sample("claude_desktop_config.json"));
    af_hosts::install_binary(&rig.home, &rig.path("program")).unwrap();

    assert_eq!(
        ["read_file", "deploy", "read_media_file"].map(|tool| rig.tool(SERVER, tool)),
        [Allow, Ask, Block]
    );
    assert_eq!(rig.status().unwrap().coverage.protected_servers, 1);

    rig.put_entry("added");
    assert_eq!(
        rig.app().news(),
        [("added".into(), false)],
        "notes was known to be unprotected"
    );
    assert_eq!(
        rig.apply_hosts(HostOperation::Unprotect {
            selection: HostSelection::default()
        })
        .unwrap()
        .errors,
        []
    );
    assert!(!rig.read(CONFIG).contains("wrap"));
}
