//! The lists that Git prints, which another command may be given.

use super::super::Arg;
use super::super::listings::Listing;
use super::super::options::Options;

/// `command` is the subcommand with its arguments.
pub(super) fn printed_by(command: &[Arg]) -> Option<Listing> {
    let (name, args) = command.split_first()?;
    if !matches!(
        name.text.as_str(),
        "diff" | "ls-files" | "status" | "branch" | "for-each-ref" | "rev-parse" | "symbolic-ref"
    ) {
        return None;
    }
    let options = Options::anywhere(args, "--format --sort");
    let is_of_head = options.operand(0) == "HEAD";
    Some(match name.text.as_str() {
        "diff" | "ls-files" if !options.operands.is_empty() && !is_of_head => return None,
        "ls-files" if options.has("-o --others") => {
            match options.has("--exclude-standard") && !options.has("-i --ignored") {
                true => Listing::Untracked,
                false => Listing::UntrackedOrIgnored,
            }
        }
        "diff" | "ls-files" if !options.has("-d --deleted") => Listing::Tracked,
        "status" if options.has("-s -z --short --porcelain") => Listing::ChangedOrUntracked,
        "branch" if options.has("--show-current") => Listing::CurrentBranch,
        "branch" | "for-each-ref" if !options.has("--merged") => Listing::Branches,
        "rev-parse" | "symbolic-ref" if is_of_head && options.has("--abbrev-ref --short") => Listing::CurrentBranch,
        _ => return None,
    })
}
