//! Why the fleet's server cannot be used. No error holds the password.

use std::time::Duration;

use super::settings::SettingsError;

#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum FleetError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error("the fleet's `url` cannot be read")]
    Url,
    /// `cause` is in the words of the client library or the server, with the password taken out.
    #[error("the fleet's server {address} cannot be used: {cause}")]
    Connection { address: String, cause: String },
    #[error("the fleet's server {address} cannot be used: no answer within {} ms", timeout.as_millis())]
    TooSlow { address: String, timeout: Duration },
    #[error("the fleet's server answers nonsense")]
    Nonsense,
}
