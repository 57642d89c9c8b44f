//! `across fleet` on a shared server.
//!
//! Each query has a sorted set of the calls in its window, scored by the server's clock. A call is
//! decided between `WATCH` and `EXEC`, so it is recorded only if the totals that it saw still hold;
//! otherwise it is decided again.

#[cfg(test)]
mod released_keys;
mod server;
mod settings;

use std::collections::BTreeMap;
use std::time::Instant;

use redis::{FromRedisValue, Pipeline};
use serde::{Deserialize, Serialize};

pub(super) use server::Server;
pub(super) use settings::Settings;

use super::history::Watched;
use crate::eval::history::{Stretch, Total};

/// Starts every key, with the version of the format.
const PREFIX: &str = "policyc:1";

/// The configured server's address without its login, or why the configuration cannot be used.
pub(crate) fn describe() -> Option<Result<String, String>> {
    let address = |settings: Settings| {
        let url = redis::parse_redis_url(&settings.url)?;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        Some(format!("{}://{}{port}{}", url.scheme(), url.host_str().unwrap_or_default(), url.path()))
    };
    Some(Settings::find()?.map(|settings| address(settings).unwrap_or_default()))
}

/// A member of a query's set.
#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    call: u64,
    stretch: Stretch,
}

/// A query's set as it was read.
struct Window {
    /// The server's time, in microseconds.
    now: i64,
    /// The oldest first, each with its spelling and its time.
    entries: Vec<(Entry, String, i64)>,
}

/// One call's dealings with the server, all under one deadline.
pub(super) struct Exchange<'a> {
    server: &'a mut Server,
    /// The call's name on the server.
    token: u64,
    start: Option<Instant>,
    watched: BTreeMap<String, Window>,
    failure: Option<String>,
    /// Whether a total has been handed out since the last attempt to commit.
    has_answered: bool,
}

impl<'a> Exchange<'a> {
    pub fn new(server: &'a mut Server, token: u64) -> Self {
        Self { server, token, start: None, watched: BTreeMap::new(), failure: None, has_answered: false }
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    /// The total of the other calls in the query's window.
    pub fn total(&mut self, query: &Watched) -> Result<Total, String> {
        let token = self.token;
        let window = self.window(query)?;
        let after = window.now.saturating_sub(length(query));
        let others = window.entries.iter().filter(|(entry, _, time)| *time > after && entry.call != token);
        let total = others.fold(Stretch::NOTHING, |whole, (entry, ..)| whole.then(entry.stretch)).total();
        self.has_answered = true;
        Ok(total)
    }

    /// Sets what the call adds to each query; `is_new` moves it to the present. Returns whether the
    /// decision stands, which it does not if it rests on totals that are outdated or unconfirmed.
    pub fn commit(&mut self, changes: &[(&Watched, Stretch)], is_new: bool) -> bool {
        let outcome = if changes.is_empty() { Ok(true) } else { self.write(changes, is_new) };
        self.watched.clear();
        let has_answered = std::mem::take(&mut self.has_answered);
        outcome.unwrap_or(!has_answered)
    }

    fn write(&mut self, changes: &[(&Watched, Stretch)], is_new: bool) -> Result<bool, String> {
        let mut commands = redis::pipe();
        commands.atomic();
        for &(query, stretch) in changes {
            let (key, call) = (key(query), self.token);
            let Window { now, entries } = self.window(query)?;
            let own = entries.iter().find(|(entry, ..)| entry.call == call);
            let time = match own {
                Some(&(_, _, time)) if !is_new => time,
                // The call has left the window before its result came.
                None if !is_new => continue,
                _ => entries.last().map_or(*now, |&(_, _, last)| last.saturating_add(1).max(*now)),
            };
            if let Some((_, spelling, _)) = own {
                commands.cmd("ZREM").arg(&key).arg(spelling);
            }
            let entry = serde_json::to_string(&Entry { call, stretch }).map_err(|error| error.to_string())?;
            commands.cmd("ZADD").arg(&key).arg(time).arg(entry);
            commands.cmd("ZREMRANGEBYSCORE").arg(&key).arg("-inf").arg(now.saturating_sub(length(query)));
            commands.cmd("PEXPIRE").arg(&key).arg(length(query) / 1000 + 1000);
        }
        if commands.is_empty() {
            return Ok(true);
        }
        Ok(self.ask::<Option<redis::Value>>(commands)?.is_some())
    }

    fn window(&mut self, query: &Watched) -> Result<&Window, String> {
        let key = key(query);
        let window = match self.watched.remove(&key) {
            Some(window) => window,
            None => self.read(&key)?,
        };
        Ok(self.watched.entry(key).or_insert(window))
    }

    fn read(&mut self, key: &str) -> Result<Window, String> {
        let mut commands = redis::pipe();
        // The connection may still watch an earlier call's keys.
        if self.start.is_none() {
            commands.cmd("UNWATCH").ignore();
        }
        commands.cmd("WATCH").arg(key).ignore().cmd("TIME").cmd("ZRANGE").arg(key).arg(0).arg(-1).arg("WITHSCORES");
        let ((seconds, micros), members): ((i64, i64), Vec<(String, f64)>) = self.ask(commands)?;
        let entry = |(text, time): (String, f64)| Some((serde_json::from_str(&text).ok()?, text, time as i64));
        match members.into_iter().map(entry).collect() {
            Some(entries) => Ok(Window { now: seconds.saturating_mul(1_000_000).saturating_add(micros), entries }),
            None => {
                Err(self.failure.insert(format!("the fleet's key {key} is damaged; delete it to reset it")).clone())
            }
        }
    }

    fn ask<T: FromRedisValue>(&mut self, commands: Pipeline) -> Result<T, String> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        // The server may have closed a connection that was kept from an earlier call.
        let second_try = (self.start.is_none() && self.server.is_connected()).then(|| commands.clone());
        let start = *self.start.get_or_insert_with(Instant::now);
        let answer = match (self.server.ask(commands, start), second_try) {
            (Err(_), Some(commands)) => self.server.ask(commands, start),
            (answer, _) => answer,
        };
        let read = |value| T::from_redis_value(value).map_err(|_| "the fleet's server answers nonsense".to_owned());
        answer.and_then(read).inspect_err(|cause| self.failure = Some(cause.clone()))
    }
}

/// The window in microseconds, at most a century, which is short enough for the server.
fn length(query: &Watched) -> i64 {
    query.window().unwrap_or(i64::MAX).min(100 * 365 * 86_400_000_000)
}

fn key(query: &Watched) -> String {
    format!("{PREFIX}:{:032x}:{}", query.key, length(query) / 1_000_000)
}
