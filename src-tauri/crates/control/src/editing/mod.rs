//! Changes to the text of a policy that keep its comments and layout. Nothing here reads or writes a file.

mod differences;
mod draft;
mod exemption;
mod merge;
mod written;
mod yaml;

pub(crate) use self::differences::{Difference, differences};
pub(crate) use self::draft::{Draft, MAX_OBJECTIONS};
pub(crate) use self::exemption::{Exemption, beyond_the_user, logged_verdict};
pub(crate) use self::merge::merge;
pub(crate) use self::written::{Listed, named, own_grants, plain_name, under};
pub(crate) use self::yaml::Yaml;
