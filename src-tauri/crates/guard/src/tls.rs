//! The cryptography behind every HTTPS client.

/// Call before building a `reqwest` client.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but the alternative needs a large C build"
)]
pub fn install() {
    // The only error is that a provider is already installed.
    let _ = rustls::crypto::ring::default_provider().install_default();
}
