//! The cryptography behind every HTTPS client.

/// Call before building a `reqwest` client.
pub fn install() {
    // The only error is that a provider is already installed.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
