//! Turns the errors of the crates below into a [`Failure`].

use std::fmt::Display;

use crate::api::{Failure, FailureKind};

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: impl Display) -> Self {
        Self {
            kind,
            message: message.to_string(),
        }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(FailureKind::Invalid, message)
    }

    pub(crate) fn not_found(message: impl Display) -> Self {
        Self::new(FailureKind::NotFound, message)
    }

    pub(crate) fn failed(message: impl Display) -> Self {
        Self::new(FailureKind::Failed, message)
    }
}

impl From<af_store::StoreError> for Failure {
    fn from(error: af_store::StoreError) -> Self {
        Self::failed(error)
    }
}

impl From<af_hosts::FileProblem> for Failure {
    fn from(error: af_hosts::FileProblem) -> Self {
        Self::failed(error)
    }
}

impl From<af_engine::policy::PolicyError> for Failure {
    fn from(error: af_engine::policy::PolicyError) -> Self {
        Self::invalid(format!("The policy has an error: {error}"))
    }
}
