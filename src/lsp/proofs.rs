//! The proofs that are under way: starting them, showing that they run, and calling them off.

use std::collections::BTreeMap;
use std::io;
use std::time::{Duration, Instant};

use lsp_server::RequestId;
use serde_json::{Value, json};

use super::protocol::{Client, Refusal};
use super::worker::{Job, Worker};
use super::workspace::{Buffers, Finding, Group, GroupId, check};

/// Proofs wait this long for the next keystroke, so that they leave the processor to typing.
const PAUSE: Duration = Duration::from_millis(100);
/// Quicker proofs are not announced.
const UNANNOUNCED: Duration = Duration::from_millis(500);

pub(super) struct Proofs {
    worker: Worker,
    running: BTreeMap<GroupId, Proof>,
}

struct Proof {
    _job: Job,
    progress: Progress,
    /// The requests that are answered when it ends.
    waiting: Vec<RequestId>,
}

#[derive(PartialEq)]
enum Progress {
    Never,
    Due(Instant),
    /// The client has been asked to make room for it.
    Asked(RequestId),
    Shown,
}

fn token(group: GroupId) -> String {
    format!("policyc-proofs-{group}")
}

impl Proofs {
    pub fn new() -> io::Result<Self> {
        Ok(Self { worker: Worker::start("proofs")?, running: BTreeMap::new() })
    }

    /// Does nothing if the group's proofs are under way.
    pub fn start(
        &mut self,
        group: &Group,
        buffers: &Buffers,
        client: &Client,
        deliver: impl FnOnce(Result<Vec<Finding>, Refusal>) + Send + 'static,
    ) {
        self.running.entry(group.id).or_insert_with(|| {
            let (paths, buffers, now) = (group.paths.clone(), buffers.clone(), Instant::now());
            let job = self.worker.run(
                move |cancel| {
                    std::thread::sleep(PAUSE.saturating_sub(now.elapsed()));
                    Ok(if cancel.is_set() { Vec::new() } else { check(&paths, &buffers, Some(cancel)).1 })
                },
                deliver,
            );
            let progress =
                if client.abilities.shows_progress { Progress::Due(now + UNANNOUNCED) } else { Progress::Never };
            Proof { _job: job, progress, waiting: Vec::new() }
        });
    }

    pub fn add_waiting(&mut self, group: GroupId, request: RequestId) {
        self.running.get_mut(&group).into_iter().for_each(|proof| proof.waiting.push(request.clone()));
    }

    /// Ends the group's proofs, done or not, and returns the requests that wait for them.
    pub fn end(&mut self, group: GroupId, client: &mut Client) -> Vec<RequestId> {
        let Some(proof) = self.running.remove(&group) else { return Vec::new() };
        if proof.progress == Progress::Shown {
            client.notify("$/progress", json!({"token": token(group), "value": {"kind": "end"}}));
        }
        proof.waiting
    }

    pub fn call_off(&mut self, is_chosen: impl Fn(GroupId) -> bool, why: fn() -> Refusal, client: &mut Client) {
        let chosen: Vec<_> = self.running.keys().copied().filter(|&group| is_chosen(group)).collect();
        for group in chosen {
            self.end(group, client).into_iter().for_each(|request| client.respond(request, Err(why())));
        }
    }

    pub fn cancel_request(&mut self, request: &RequestId, client: &mut Client) {
        let awaited = self.running.iter().find(|(_, proof)| proof.waiting.contains(request)).map(|(&group, _)| group);
        self.call_off(|group| Some(group) == awaited, Refusal::cancelled, client);
    }

    pub fn cancel_progress(&mut self, cancelled: &Value, client: &mut Client) {
        self.call_off(|group| *cancelled == token(group), Refusal::cancelled, client);
    }

    /// When [`Self::announce`] has something to do.
    pub fn next_announcement(&self) -> Option<Instant> {
        let due = |proof: &Proof| if let Progress::Due(time) = proof.progress { Some(time) } else { None };
        self.running.values().filter_map(due).min()
    }

    pub fn announce(&mut self, client: &mut Client) {
        for (&group, proof) in &mut self.running {
            if matches!(proof.progress, Progress::Due(time) if time <= Instant::now()) {
                let request = client.request("window/workDoneProgress/create", json!({"token": token(group)}));
                proof.progress = Progress::Asked(request);
            }
        }
    }

    /// The client has granted one of the server's requests.
    pub fn granted(&mut self, request: RequestId, client: &mut Client) {
        let asked = Progress::Asked(request);
        if let Some((&group, proof)) = self.running.iter_mut().find(|(_, proof)| proof.progress == asked) {
            proof.progress = Progress::Shown;
            let value = json!({"kind": "begin", "title": "Proving", "cancellable": true});
            client.notify("$/progress", json!({"token": token(group), "value": value}));
        }
    }
}
