//! A connection to Valkey or Redis. It lives in a thread of its own, since only so can one deadline
//! cover the name look-up, the handshake and a server that answers a byte at a time.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use redis::{Client, Connection, ConnectionInfo, IntoConnectionInfo, Pipeline, TlsCertificates, Value};

use super::Settings;
use crate::load::{Disk, Files};

type Answer = Result<Value, String>;

pub(crate) struct Server {
    settings: Result<Settings, String>,
    link: Option<(Sender<Pipeline>, Receiver<Answer>)>,
}

impl Server {
    /// Keeps the old connection if the settings are the same. Makes none.
    pub fn reuse(old: Option<Self>, settings: Result<Settings, String>) -> Self {
        old.filter(|old| old.settings == settings).unwrap_or(Self { settings, link: None })
    }

    pub(super) fn is_connected(&self) -> bool {
        self.link.is_some()
    }

    /// Sends commands and waits for their answers, until the timeout has passed since `start`.
    pub(super) fn ask(&mut self, commands: Pipeline, start: Instant) -> Answer {
        let settings = self.settings.as_ref().map_err(String::clone)?;
        let info = settings.url.as_str().into_connection_info().map_err(|_| "the fleet's `url` cannot be read")?;
        let failure = |cause: &str| {
            let secrets = [settings.password.as_deref(), info.redis_settings().password()].into_iter().flatten();
            // A server may quote the command that it refuses.
            let cause = secrets.filter(|it| !it.is_empty()).fold(cause.to_owned(), |text, it| text.replace(it, "…"));
            format!("the fleet's server {} cannot be used: {cause}", info.addr())
        };
        let (requests, answers) = match self.link.take() {
            Some(link) => link,
            None => spawn(settings.clone(), info.clone()).map_err(|error| failure(&error.to_string()))?,
        };
        // If the thread has ended, its last answer says why.
        let _ = requests.send(commands);
        let timeout = settings.timeout();
        match answers.recv_timeout(timeout.saturating_sub(start.elapsed())) {
            Ok(Ok(value)) => {
                self.link = Some((requests, answers));
                Ok(value)
            }
            Ok(Err(cause)) => Err(failure(&cause)),
            Err(_) => Err(failure(&format!("no answer within {} ms", timeout.as_millis()))),
        }
    }
}

fn spawn(settings: Settings, info: ConnectionInfo) -> std::io::Result<(Sender<Pipeline>, Receiver<Answer>)> {
    let (requests, inbox) = mpsc::channel::<Pipeline>();
    let (outbox, answers) = mpsc::channel();
    std::thread::Builder::new().spawn(move || match connect(&settings, info) {
        Ok(mut connection) => inbox
            .iter()
            .try_for_each(|commands| outbox.send(commands.query(&mut connection).map_err(|error| error.to_string()))),
        Err(error) => outbox.send(Err(error.to_string())),
    })?;
    Ok((requests, answers))
}

fn connect(settings: &Settings, info: ConnectionInfo) -> Result<Connection, Box<dyn std::error::Error>> {
    let mut login = info.redis_settings().clone().set_skip_set_lib_name();
    if let Some(password) = &settings.password {
        login = login.set_password(password);
    }
    let info = info.set_redis_settings(login);
    let client = match &settings.ca_file {
        Some(file) => {
            let roots = Disk.read(file).map_err(|error| format!("{} cannot be read: {error}", file.display()))?;
            Client::build_with_tls(info, TlsCertificates { client_tls: None, root_cert: Some(roots) })?
        }
        None => Client::open(info)?,
    };
    // These end the thread once nobody waits for it any more.
    let patience = settings.timeout() * 2;
    let connection = client.get_connection_with_timeout(patience)?;
    connection.set_read_timeout(Some(patience))?;
    connection.set_write_timeout(Some(patience))?;
    Ok(connection)
}
