//! Requests that await a response, in one direction.

use std::collections::HashMap;

use super::{LISTEN, RequestSummary};
use crate::json::Value;

/// Past this, requests go unremembered. Their responses are inspected all the same.
const MOST: usize = 16_384;
const LONGEST_ID: usize = 256;

#[derive(Debug, Default)]
pub struct Pending {
    /// By the id as JSON, in one spelling.
    calls: HashMap<String, RequestSummary>,
}

impl Pending {
    /// One spelling for each id, which is valid JSON.
    pub fn key(id: Value) -> String {
        match id.as_str() {
            Some(text) if id.raw().contains('\\') => crate::json::quote(&text),
            _ => id.raw().to_owned(),
        }
    }

    pub fn insert(&mut self, id: Value, call: RequestSummary) {
        if self.calls.len() < MOST && id.raw().len() <= LONGEST_ID {
            self.calls.insert(Self::key(id), call);
        }
    }

    /// The request that a client would take this id to answer: to most, `" 01"` answers request 1.
    pub fn take(&mut self, id: Value) -> Option<RequestSummary> {
        self.calls.remove(&Self::key(id)).or_else(|| {
            let number: f64 = id.as_str().as_deref().unwrap_or(id.raw()).trim().parse().ok()?;
            self.calls
                .remove(&number.to_string())
                .or_else(|| self.calls.remove(&format!("\"{number}\"")))
        })
    }

    /// Whether a response is still due. A subscription has none coming.
    pub fn is_waiting(&self) -> bool {
        self.calls.values().any(|call| call.method != LISTEN)
    }

    /// Gives up on every request, and returns their ids as JSON.
    pub fn drain(&mut self) -> Vec<String> {
        self.calls.drain().map(|(id, _)| id).collect()
    }
}
