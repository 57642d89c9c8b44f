//! How a call relates to those on record: new, a retry, or come back with its result.

use serde_json::Value;
use sha2::{Digest, Sha256};
use xxhash_rust::xxh3::xxh3_64;

use super::events::{Event, Identity, Kind, Place};
use super::ledger::Ledger;
use super::storage::Fault;
use crate::model::CallContext;

#[derive(Debug, Clone, Copy)]
pub(super) struct PriorAttempt {
    pub identity: Identity,
    /// Where the call is already counted.
    pub counted: Option<Place>,
    pub waiting: Option<Place>,
    /// What the record says of the call so far. `None` if it is new.
    pub state: Option<Kind>,
}

impl PriorAttempt {
    /// What a call is known by, before its number is.
    pub fn identify(context: &CallContext<'_>) -> Identity {
        let call = context.call;
        let id = call.id.as_ref().filter(|id| !id.is_null() && *id != "");
        let mut hasher = Sha256::new();
        for text in [call.session.as_deref().unwrap_or_default(), &call.tool] {
            feed_text(&mut hasher, b's', text);
        }
        feed(&mut hasher, id.unwrap_or(&Value::Null));
        let alias = id.map(|_| digest(hasher.clone()));
        feed(&mut hasher, &call.args);
        Identity { key: digest(hasher), alias, folder: xxh3_64(context.cwd().as_bytes()), number: 0, token: None }
    }

    pub fn before(ledger: &mut Ledger<'_>, identity: Identity) -> Result<Self, Fault> {
        let new = Self::new(ledger, identity);
        let Some((place, latest)) = ledger.latest(identity.key)? else { return Ok(new) };
        if identity.alias.is_none() {
            return Ok(Self { waiting: waiting(place, &latest), ..new });
        }
        // Nobody retries a call that succeeded, but some hosts use one id over and over.
        let is_retry = latest.kind != Kind::Succeeded && latest.identity.is_some_and(|it| it.folder == identity.folder);
        Ok(if is_retry { Self::known(place, &latest) } else { new })
    }

    pub fn after(ledger: &mut Ledger<'_>, identity: Identity) -> Result<Self, Fault> {
        let mut latest = ledger.latest(identity.key)?;
        // A host may have filled in or changed the arguments on the way to the tool.
        if let (None, Some(alias)) = (&latest, identity.alias)
            && let Some(by_id) = ledger.latest(alias)?.and_then(|(_, event)| event.identity)
        {
            latest = ledger.latest(by_id.key)?.filter(|(_, event)| event.kind == Kind::Passed);
        }
        let Some((place, latest)) = latest else { return Ok(Self::new(ledger, identity)) };
        if let Some(earlier) = latest.waiting.filter(|_| latest.kind != Kind::Passed)
            && let Some(call) = ledger.event(earlier)?.filter(|call| call.kind == Kind::Passed)
        {
            return Ok(Self::known(earlier, &call));
        }
        let is_another = identity.alias.is_none() && matches!(latest.kind, Kind::Succeeded | Kind::Failed);
        Ok(if is_another { Self::new(ledger, identity) } else { Self::known(place, &latest) })
    }

    /// The fleet's log has only some of a session's events, so the session tells what is a new call.
    pub fn follow(&mut self, session: &Self) {
        if session.counted.is_none() {
            self.counted = None;
            self.state = None;
        }
    }

    fn new(ledger: &Ledger<'_>, identity: Identity) -> Self {
        Self { identity: Identity { number: ledger.calls(), ..identity }, counted: None, waiting: None, state: None }
    }

    fn known(place: Place, latest: &Event) -> Self {
        let counted = if matches!(latest.kind, Kind::Passed | Kind::Canned) { Some(place) } else { latest.about };
        let identity = latest.identity.unwrap_or_default();
        Self { identity, counted, waiting: latest.waiting, state: Some(latest.kind) }
    }
}

/// The latest of some equal calls that waits for its result, given their latest event.
fn waiting(place: Place, latest: &Event) -> Option<Place> {
    if latest.kind == Kind::Passed { Some(place) } else { latest.waiting }
}

/// Feeds a value so that the order of its keys does not matter.
fn feed(hasher: &mut Sha256, value: &Value) {
    match value {
        Value::String(text) => feed_text(hasher, b's', text),
        Value::Array(items) => {
            hasher.update(b"[");
            items.iter().for_each(|item| feed(hasher, item));
            hasher.update(b"]");
        }
        Value::Object(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_unstable_by_key(|&(name, _)| name);
            hasher.update(b"{");
            for (name, field) in fields {
                feed_text(hasher, b'k', name);
                feed(hasher, field);
            }
            hasher.update(b"}");
        }
        scalar => feed_text(hasher, b'v', &scalar.to_string()),
    }
}

fn feed_text(hasher: &mut Sha256, tag: u8, text: &str) {
    hasher.update([tag]);
    hasher.update((text.len() as u64).to_le_bytes());
    hasher.update(text);
}

pub(super) fn digest(hasher: Sha256) -> u128 {
    hasher.finalize().first_chunk().map_or(0, |bytes| u128::from_be_bytes(*bytes))
}
