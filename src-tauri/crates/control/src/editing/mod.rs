//! Changes to the text of a policy that keep its comments and layout. Nothing here reads or writes a file.

mod draft;
mod exemption;
mod written;
mod yaml;

pub(crate) use self::draft::{Draft, MAX_OBJECTIONS};
pub(crate) use self::exemption::{Exemption, logged_verdict};
pub(crate) use self::written::{Listed, own_grants, under};
pub(crate) use self::yaml::Yaml;
