//! Whether the configured server can be relied on to keep totals, for `policyc status`.

use std::time::Instant;

use super::settings::SettingsError;
use super::{PREFIX, Server, Settings};

/// Tries each command of `totals.lua` on keys of its own, and returns those that are refused.
const PROBE: &str = "
local set, hash, refused = KEYS[1], KEYS[2], {}
for _, command in ipairs({
  {'TIME'}, {'ZADD', set, 1, 'a'}, {'PEXPIRE', set, 1000}, {'PTTL', set}, {'ZCARD', set}, {'ZCOUNT', set, 0, 1},
  {'ZRANGE', set, 0, 0}, {'ZRANGEBYSCORE', set, 0, 1}, {'ZRANK', set, 'a'}, {'ZSCORE', set, 'a'}, {'ZREM', set, 'a'},
  {'ZREMRANGEBYRANK', set, 0, -1}, {'HSET', hash, 'a', 1}, {'HGET', hash, 'a'}, {'HMGET', hash, 'a'},
  {'HDEL', hash, 'a'}, {'UNLINK', hash},
}) do
  local answer = redis.pcall(unpack(command))
  if type(answer) == 'table' and answer.err then refused[#refused + 1] = command[1] .. ': ' .. answer.err end
end
return refused";

pub(crate) struct Health {
    /// Without its login.
    pub address: String,
    /// Why totals may be unknown or too low.
    pub problems: Vec<String>,
    /// What could not be checked.
    pub notes: Vec<String>,
}

/// `None` if no server is configured. Fails if the configuration cannot be used.
pub(crate) fn check() -> Option<Result<Health, SettingsError>> {
    Some(Settings::find()?.map(examine))
}

fn examine(settings: Settings) -> Health {
    let mut health = Health { address: settings.address(), problems: Vec::new(), notes: Vec::new() };
    let mut server = Server::reuse(None, Ok(settings));
    let info = server.ask::<String>(&redis::cmd("INFO"), Instant::now());
    let fact = |name: &str| info.as_deref().ok()?.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
    match fact("maxmemory_policy") {
        Some("noeviction") | None => {}
        Some(policy) => health.problems.push(format!(
            "its eviction policy is {policy}, so a spent limit is reset when memory runs short; set \
             `maxmemory-policy noeviction`"
        )),
    }
    if fact("cluster_enabled") == Some("1") {
        health.problems.push("it runs in cluster mode, which is not supported".to_owned());
        return health;
    }

    let mut probe = redis::cmd("EVAL");
    probe.arg(PROBE).arg(2).arg(format!("{PREFIX}:probe")).arg(format!("{PREFIX}:probe:index"));
    match server.ask::<Vec<String>>(&probe, Instant::now()) {
        Ok(refused) => health.problems.extend(refused.iter().map(|refusal| format!("it refuses {refusal}"))),
        Err(cause) => health.problems.push(cause.to_string()),
    }
    if fact("maxmemory_policy").is_none() && health.problems.is_empty() {
        health.notes.push("its eviction policy, which must be `noeviction`, cannot be read; allow INFO".to_owned());
    }
    health
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    #[test]
    fn the_probe_tries_the_commands_of_the_script() {
        let commands = |script: &'static str, opening: &'static str| -> BTreeSet<_> {
            script.split(opening).skip(1).filter_map(|rest| rest.split('\'').next()).collect()
        };
        assert_eq!(commands(super::PROBE, " {'"), commands(super::super::SCRIPT, "redis.call('"));
    }
}
