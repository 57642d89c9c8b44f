//! A connection to Valkey or Redis. It lives in a thread of its own, since only so can one deadline
//! cover the name look-up, the handshake and a server that answers a byte at a time.

use std::fmt::Display;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use redis::{
    Client, ClientTlsConfig, Cmd, Connection, ConnectionInfo, FromRedisValue, IntoConnectionInfo, TlsCertificates,
    Value,
};

use super::settings::SettingsError;
use super::{FleetError, Settings};
use crate::compiler::Files;
use crate::sys::Disk;

/// An error here may quote the password.
type ClientError = Box<dyn std::error::Error + Send + Sync>;
type Answer = Result<Value, ClientError>;

pub(crate) struct Server {
    settings: Result<Settings, SettingsError>,
    link: Option<(Sender<Cmd>, Receiver<Answer>)>,
}

impl Server {
    /// Keeps the old connection if the settings are the same. Makes none.
    pub fn reuse(old: Option<Self>, settings: Result<Settings, SettingsError>) -> Self {
        match old {
            Some(old) if settings.is_ok() && old.settings.as_ref().ok() == settings.as_ref().ok() => old,
            _ => Self { settings, link: None },
        }
    }

    /// Sends a command that may safely run twice, and waits until the timeout has passed since `start`.
    pub(super) fn ask<T: FromRedisValue>(&mut self, command: &Cmd, start: Instant) -> Result<T, FleetError> {
        let was_connected = self.link.is_some();
        let answer = match self.send(command, start) {
            // The server may have closed a connection that was kept from an earlier call.
            Err(_) if was_connected && !self.time_left(start).is_zero() => self.send(command, start),
            answer => answer,
        };
        T::from_redis_value(answer?).map_err(|_| FleetError::Nonsense)
    }

    pub(super) fn time_left(&self, start: Instant) -> Duration {
        self.timeout().saturating_sub(start.elapsed())
    }

    pub(super) fn too_slow(&self) -> FleetError {
        match self.connection_info() {
            Ok((_, info)) => FleetError::TooSlow { address: info.addr().to_string(), timeout: self.timeout() },
            Err(error) => error,
        }
    }

    fn timeout(&self) -> Duration {
        self.settings.as_ref().map_or(Duration::ZERO, Settings::timeout)
    }

    fn send(&mut self, command: &Cmd, start: Instant) -> Result<Value, FleetError> {
        let (settings, info) = self.connection_info()?;
        if self.time_left(start).is_zero() {
            return Err(self.too_slow());
        }
        let settings = settings.clone();
        let (requests, answers) = match self.link.take() {
            Some(link) => link,
            None => spawn(settings, info).map_err(|error| self.failure(&error))?,
        };
        // If the thread has ended, its last answer says why.
        let _ = requests.send(command.clone());
        match answers.recv_timeout(self.time_left(start)) {
            Ok(Ok(value)) => {
                self.link = Some((requests, answers));
                Ok(value)
            }
            Ok(Err(cause)) => Err(self.failure(&cause)),
            Err(_) => Err(self.too_slow()),
        }
    }

    fn connection_info(&self) -> Result<(&Settings, ConnectionInfo), FleetError> {
        let settings = self.settings.as_ref().map_err(SettingsError::clone)?;
        let info = settings.url.as_str().into_connection_info().map_err(|_| FleetError::Url)?;
        Ok((settings, info))
    }

    fn failure(&self, cause: &dyn Display) -> FleetError {
        let (settings, info) = match self.connection_info() {
            Ok(both) => both,
            Err(cause) => return cause,
        };
        let secrets = [settings.password.as_deref(), info.redis_settings().password()].into_iter().flatten();
        // A server may quote the command that it refuses.
        let cause = secrets.filter(|it| !it.is_empty()).fold(cause.to_string(), |text, it| text.replace(it, "…"));
        FleetError::Connection { address: info.addr().to_string(), cause }
    }
}

fn spawn(settings: Settings, info: ConnectionInfo) -> std::io::Result<(Sender<Cmd>, Receiver<Answer>)> {
    let (requests, inbox) = mpsc::channel::<Cmd>();
    let (outbox, answers) = mpsc::channel();
    std::thread::Builder::new().spawn(move || match connect(&settings, info) {
        Ok(mut connection) => {
            inbox.iter().try_for_each(|command| outbox.send(command.query(&mut connection).map_err(ClientError::from)))
        }
        Err(error) => outbox.send(Err(error)),
    })?;
    Ok((requests, answers))
}

fn connect(settings: &Settings, info: ConnectionInfo) -> Result<Connection, ClientError> {
    let mut login = info.redis_settings().clone().set_skip_set_lib_name();
    if let Some(password) = &settings.password {
        login = login.set_password(password);
    }
    let info = info.set_redis_settings(login);
    let read = |file: &Path| Disk.read(file).map_err(|error| format!("{} cannot be read: {error}", file.display()));
    let root_cert = settings.ca_file.as_deref().map(read).transpose()?;
    let client_tls = match (&settings.cert_file, &settings.key_file) {
        (Some(cert), Some(key)) => Some(ClientTlsConfig { client_cert: read(cert)?, client_key: read(key)? }),
        _ => None,
    };
    let client = if root_cert.is_some() || client_tls.is_some() {
        Client::build_with_tls(info, TlsCertificates { client_tls, root_cert })?
    } else {
        Client::open(info)?
    };
    // These end the thread once nobody waits for it any more.
    let patience = settings.timeout() * 2;
    let connection = client.get_connection_with_timeout(patience)?;
    connection.set_read_timeout(Some(patience))?;
    connection.set_write_timeout(Some(patience))?;
    Ok(connection)
}
