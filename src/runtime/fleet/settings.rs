//! The `[fleet]` table of `config.toml`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::compiler::Files;
use crate::sys::{Disk, places};
use crate::text;

const FILE: &str = "config.toml";
const DEFAULT_TIMEOUT_MS: u64 = 1000;
const MAX_TIMEOUT_MS: u64 = 5000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    fleet: Option<Settings>,
}

/// It holds a password, and so has no `Debug`.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub url: String,
    pub password: Option<String>,
    pub ca_file: Option<PathBuf>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    timeout_ms: Option<u64>,
}

impl Settings {
    /// The machine's, or else the user's. `None` if neither names a server.
    pub fn find() -> Option<Result<Self, String>> {
        Self::first_in(&[places::MACHINE.into(), places::config()])
    }

    fn first_in(folders: &[PathBuf]) -> Option<Result<Self, String>> {
        folders.iter().find_map(|folder| {
            let path = folder.join(FILE);
            let settings = match Disk.read(&path) {
                Ok(bytes) => text::decode(&bytes).and_then(|text| Self::parse(&text, &path)),
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
                Err(error) => Err(error.to_string()),
            };
            settings.map_err(|cause| format!("{} cannot be used: {cause}", path.display())).transpose()
        })
    }

    /// No error quotes a value, since it may be the password.
    pub fn parse(text: &str, path: &Path) -> Result<Option<Self>, String> {
        let config: Config = toml::from_str(text).map_err(|error: toml::de::Error| {
            let before = text.as_bytes().iter().take(error.span().map_or(0, |span| span.start));
            format!(
                "line {} is not valid; expected a `[fleet]` table with the string `url`, and optionally the strings \
                 `password`, `ca_file`, `cert_file` and `key_file` and the number `timeout_ms`",
                1 + before.filter(|&&byte| byte == b'\n').count()
            )
        })?;
        let Some(mut settings) = config.fleet else { return Ok(None) };
        if settings.timeout_ms.is_some_and(|it| !(1..=MAX_TIMEOUT_MS).contains(&it)) {
            return Err(format!("`timeout_ms` must be between 1 and {MAX_TIMEOUT_MS}"));
        }
        if redis::parse_redis_url(&settings.url).is_none() {
            return Err("`url` must look like redis://HOST:PORT or rediss://HOST:PORT; give a password with \
                        special characters as `password`"
                .into());
        }
        if settings.cert_file.is_some() != settings.key_file.is_some() {
            return Err("`cert_file` and `key_file` go together; both may name one file".into());
        }
        let has_tls = ["rediss:", "valkeys:"].iter().any(|tls| settings.url.starts_with(tls));
        let Self { ca_file, cert_file, key_file, .. } = &mut settings;
        for (name, file) in [("ca_file", ca_file), ("cert_file", cert_file), ("key_file", key_file)] {
            let Some(file) = file else { continue };
            if !has_tls {
                return Err(format!("`{name}` is set, but `url` does not ask for TLS; write rediss://"));
            }
            *file = path.with_file_name("").join(&*file);
        }
        Ok(Some(settings))
    }

    /// The URL without its login.
    pub fn address(&self) -> String {
        let Some(url) = redis::parse_redis_url(&self.url) else { return String::new() };
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{}{port}{}", url.scheme(), url.host_str().unwrap_or_default(), url.path())
    }

    pub fn timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(machine: Option<&str>, user: Option<&str>) -> Option<Result<String, String>> {
        let scratch = tempfile::tempdir().unwrap();
        let folders = [("machine", machine), ("user", user)].map(|(name, text)| {
            let folder = scratch.path().join(name);
            std::fs::create_dir(&folder).unwrap();
            text.inspect(|text| std::fs::write(folder.join(FILE), text).unwrap());
            folder
        });
        Settings::first_in(&folders).map(|settings| settings.map(|it| it.url))
    }

    #[test]
    fn the_machines_server_wins_even_if_its_file_is_broken() {
        let (machine, user) = ("[fleet]\nurl = 'redis://machine'", "\u{FEFF}[fleet]\r\nurl = 'redis://user'");
        assert_eq!(found(Some(machine), Some(user)), Some(Ok("redis://machine".into())));
        assert_eq!(found(Some("# nothing"), Some(user)), Some(Ok("redis://user".into())));
        assert!(found(Some("[fleat]"), Some(user)).unwrap().unwrap_err().contains("machine/config.toml"));
        assert_eq!(found(None, None), None);
    }

    #[test]
    fn no_error_shows_the_password() {
        for line in ["password = 271828", "password = '271828", "271828 = 1", "url = 'http://:271828@host'"] {
            let error = found(None, Some(&format!("[fleet]\n{line}"))).unwrap().unwrap_err();
            assert!(!error.contains("271828") && error.contains("`url`"), "{error}");
        }
    }
}
