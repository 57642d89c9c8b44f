//! One call's time with its history: read the totals, then record what was decided.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use super::events::{Event, Kind};
use super::ledger::Ledger;
use super::medium::Fault;
use super::standing::Standing;
use super::{Share, Watched};
use crate::call::Outcome;
use crate::eval::history::Total;
use crate::eval::{History, Scene};
use crate::ir::{Query, Verdict};
use crate::store::Snapshot;
use crate::store::fleet::{Exchange, Server};
use crate::tree::Compiled;

/// A ledger, opened at the call's place.
pub(super) struct Book<'a> {
    ledger: RefCell<Ledger<'a>>,
    standing: Standing,
    /// After a call: whether it succeeded.
    outcome: Option<bool>,
    folder: Option<PathBuf>,
}

impl<'a> Book<'a> {
    pub fn new(ledger: Result<Ledger<'a>, Fault>, folder: Option<PathBuf>, scene: &Scene<'_>) -> Result<Self, String> {
        let outcome = scene.call.outcome.as_ref().map(Outcome::succeeded);
        let find = if outcome.is_some() { Standing::after } else { Standing::before };
        let opened = ledger.and_then(|mut ledger| Ok((find(&mut ledger, Standing::identify(scene))?, ledger)));
        let (standing, ledger) = opened.map_err(|fault| fault.message(folder.as_ref()))?;
        Ok(Self { ledger: RefCell::new(ledger), standing, outcome, folder })
    }

    fn total(&self, query: &Watched, now: i64) -> Result<Total, String> {
        let total = self.ledger.borrow_mut().total(query, now, self.standing.counted);
        total.map_err(|fault| fault.message(self.folder.as_ref()))
    }

    /// The events that a verdict adds: the call's own, and its result's.
    fn events(&self, verdict: Verdict) -> (Option<Kind>, Option<Kind>) {
        let result = self.outcome.map(|succeeded| if succeeded { Kind::Succeeded } else { Kind::Failed });
        match (result, self.standing.state, verdict) {
            // A result shows that the call ran, though nobody asked first.
            (Some(_), None, _) => (Some(Kind::Passed), result),
            (Some(_), Some(Kind::Passed), _) => (None, result),
            // An earlier try that was let through may have run, so it goes on counting.
            (Some(_), ..) | (None, Some(_), Verdict::Block) => (None, None),
            (None, None, Verdict::Block) => (Some(Kind::Blocked), None),
            (None, _, Verdict::Respond | Verdict::Fail) => (Some(Kind::Canned), None),
            (None, ..) => (Some(Kind::Passed), None),
        }
    }

    fn record(&mut self, verdict: Verdict, call: &Snapshot, share: &dyn Fn(&Watched) -> Share) -> Result<(), String> {
        let (own, result) = self.events(verdict);
        let Standing { identity, mut counted, waiting, .. } = self.standing;
        for kind in own.into_iter().chain(result) {
            let kept = matches!(kind, Kind::Passed | Kind::Canned).then(|| call.clone());
            let event = Event { kind, at: call.at, identity: Some(identity), about: counted, waiting, call: kept };
            let place = self.ledger.get_mut().append(&event, share);
            counted = Some(place.map_err(|fault| fault.message(self.folder.as_ref()))?);
        }
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Recorded {
    Yes,
    /// A fleet's total has changed, or has become unknown: the call must be decided again.
    Outdated,
}

pub(crate) struct Visit<'a> {
    session: Book<'a>,
    fleet: Option<Book<'a>>,
    exchange: Option<RefCell<Exchange<'a>>>,
    queries: &'a [Watched],
    now: i64,
    /// Whether a total of the session, and of the fleet, has been asked for.
    asked: Cell<[bool; 2]>,
}

impl<'a> Visit<'a> {
    pub(super) fn new(
        mut session: Book<'a>,
        fleet: Option<Book<'a>>,
        server: Option<&'a mut Server>,
        queries: &'a [Watched],
        now: i64,
    ) -> Result<Self, String> {
        let token = &mut session.standing.identity.token;
        if server.is_some() && token.is_none() {
            *token = Some(getrandom::u64().map_err(|error| format!("no random number can be had: {error}"))?);
        }
        let exchange = server.zip(*token).map(|(server, token)| RefCell::new(Exchange::new(server, token)));
        Ok(Self { session, fleet, exchange, queries, now, asked: Cell::default() })
    }

    /// Whether this is the result of a call that `respond` or `fail` answered. Without an id it may
    /// be an equal call's, which really ran.
    pub fn is_canned_result(&self) -> bool {
        let Standing { state, identity, .. } = self.session.standing;
        self.session.outcome.is_some() && state == Some(Kind::Canned) && identity.alias.is_some()
    }

    pub fn has_read_session(&self) -> bool {
        self.asked.get()[0]
    }

    pub fn has_read_fleet(&self) -> bool {
        self.asked.get()[1]
    }

    pub fn uses_server(&self) -> bool {
        self.exchange.is_some()
    }

    /// Why the fleet's server could not be used.
    pub fn server_failure(&self) -> Option<String> {
        self.exchange.as_ref()?.borrow().failure().map(str::to_owned)
    }

    /// `share` tells what the call adds to a query.
    pub fn record(
        &mut self,
        verdict: Verdict,
        call: &Snapshot,
        share: &dyn Fn(&Watched) -> Share,
    ) -> Result<Recorded, String> {
        let (own, result) = self.session.events(verdict);
        // What stands in for a tool proves nothing about it, or one layer could loosen another.
        let (is_counted, succeeded) = (own.is_some_and(|kind| kind != Kind::Blocked), result == Some(Kind::Succeeded));
        if let Some(exchange) = &mut self.exchange {
            let fleet = self.queries.iter().filter(|it| it.query.across_fleet);
            let changed = fleet.filter(|it| is_counted || succeeded && it.reads_success).map(|it| (it, share(it)));
            let changes = changed.filter_map(|(query, share)| match (succeeded, share.on_success) {
                (true, Some(stretch)) => Some((query, stretch)),
                _ => (is_counted && !share.is_nothing()).then_some((query, share.stretch)),
            });
            if !exchange.get_mut().commit(&changes.collect::<Vec<_>>(), is_counted) {
                return Ok(Recorded::Outdated);
            }
        }
        self.fleet.iter_mut().chain([&mut self.session]).try_for_each(|book| book.record(verdict, call, share))?;
        Ok(Recorded::Yes)
    }
}

impl History for Visit<'_> {
    fn earlier(&self, policy: &Compiled, query: &Query) -> Result<Total, String> {
        let watched = self.queries.iter().find(|it| it.is(policy, query)).ok_or("the query is not in force")?;
        self.asked.update(|[session, fleet]| [session || !query.across_fleet, fleet || query.across_fleet]);
        match (&self.exchange, &self.fleet) {
            (Some(exchange), _) if query.across_fleet => exchange.borrow_mut().total(watched),
            (_, Some(fleet)) if query.across_fleet => fleet.total(watched, self.now),
            _ => self.session.total(watched, self.now),
        }
    }

    fn call_number(&self) -> u64 {
        self.session.standing.identity.number
    }
}
