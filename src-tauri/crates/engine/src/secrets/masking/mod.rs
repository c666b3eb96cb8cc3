//! Keeps secrets from the model. This masks far less than the log does, as the agent must still be able to work.

mod colours;
mod dotenv;
mod known;
mod placeholder;
mod values;

pub(crate) use dotenv::env_secret_names;
pub use dotenv::is_env_file;
pub use known::{KnownSecret, KnownSecrets};
pub use placeholder::placeholder_in;
