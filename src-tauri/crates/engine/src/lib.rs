//! Policy, rules and inspection: messages in, verdicts out, no I/O.
