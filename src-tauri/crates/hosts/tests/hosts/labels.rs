//! Servers of one name.

use super::*;

const SHOP: &str = "projects/shop/.cursor/mcp.json";

fn labels(machine: &Machine) -> Vec<String> {
    machine.servers().into_iter().map(|server| server.label).collect()
}

#[test]
fn a_users_server_and_each_projects_are_told_apart() {
    let machine = Machine::new();
    for file in [CURSOR, SHOP, "projects/work/shop/.cursor/mcp.json", DESKTOP] {
        machine.write(file, ONE_SERVER);
    }
    let expected = ["a", "a", "a@shop", "a@shop-2"];
    assert_eq!(labels(&machine), expected);
    machine.protect();
    assert_eq!(labels(&machine), expected);
    assert_eq!(machine.json(SHOP)["mcpServers"]["a"]["args"][4], "a@shop");
    assert_eq!(machine.protect().changes, []);
}

#[test]
fn a_label_never_passes_to_a_namesake() {
    let machine = Machine::new();
    machine.write(SHOP, ONE_SERVER);
    machine.protect();
    machine.unprotect();
    machine.write(CURSOR, ONE_SERVER);
    machine.protect();
    assert_eq!(labels(&machine), ["a@user", "a"]);
}

#[test]
fn entries_that_the_last_release_gave_one_name_are_told_apart_by_the_next_protect() {
    let machine = Machine::new();
    machine.write(CURSOR, ONE_SERVER);
    machine.protect();
    machine.write(SHOP, machine.read(CURSOR));
    fs::remove_file(machine.home.dir().join("hosts.json")).unwrap();
    assert_eq!(machine.statuses(), [ServerStatus::Protected; 2]);
    assert_eq!(machine.protect().changes[0].summary, ["repair a"]);
    assert_eq!(labels(&machine), ["a", "a@shop"]);
    machine.unprotect();
    assert_eq!(machine.read(SHOP), ONE_SERVER);
}
