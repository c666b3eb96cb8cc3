//! Programs that format, partition or erase disks.

use super::super::options::Options;
use super::super::{Analysis, Invocation, marks};
use crate::paths;
use crate::rules::SYSTEM_DESTRUCT;

pub(super) fn make_file_system(analysis: &mut Analysis, call: &Invocation) {
    if !(call.args.len() == 1 && call.has("-V -h")) {
        analysis.report(SYSTEM_DESTRUCT, &call.span, "formats a disk");
    }
}

/// Tools that can look at a disk as well as erase it.
pub(super) fn disk_tool(analysis: &mut Analysis, call: &Invocation) {
    let options = Options::anywhere(call.args, "");
    let starts = |prefix| {
        call.texts()
            .any(|text| paths::strip_prefix_ignoring_case(text, prefix).is_some())
    };
    let erases = match call.name {
        "wipefs" => options.has("-a -o --all --offset") && !options.has("-n --no-act"),
        "sgdisk" => options.has("-Z -z -o -d --zap-all --zap --clear --delete"),
        "parted" => call.has("mklabel mktable rm"),
        "cryptsetup" => call.has("luksFormat erase luksErase"),
        "fdisk" | "sfdisk" | "gdisk" => {
            let is_scripted = !marks::strip(call.stdin).trim().is_empty();
            starts("/dev/") && (options.has("--delete") || is_scripted) && !options.has("-l -n --list --no-act")
        }
        "mdadm" => options.has("--zero-superblock"),
        "ddrescue" => paths::is_disk(options.operand(1)),
        "lvremove" | "vgremove" | "pvremove" => !options.operands.is_empty() && !options.has("-t --test"),
        "zpool" => call.has("destroy labelclear"),
        "zfs" => {
            options.operand(0) == "destroy"
                && options.has("-r -R")
                && !options.has("-n")
                && !options.operand(1).contains('@')
        }
        "hdparm" => starts("--security-erase"),
        "nvme" => call.has("format sanitize"),
        "badblocks" => options.has("-w"),
        "diskutil" => {
            starts("erase")
                || call.has("zeroDisk randomDisk secureErase partitionDisk reformat deleteContainer deleteVolume")
        }
        "format" => call.texts().any(|text| text.len() == 2 && text.ends_with(':')),
        "diskpart" => call.has("/s") || call.stdin.to_ascii_lowercase().contains("clean"),
        "vssadmin" | "wbadmin" => call.has("delete"),
        "cipher" => starts("/w"),
        _ => starts("/dev/") || call.has("--autonuke"),
    };
    if erases {
        analysis.report(SYSTEM_DESTRUCT, &call.span, "erases a disk");
    }
}
