//! Gathers the answers to one side's batches. Their members travel one by one, like any other message.

use std::collections::BTreeMap;
use std::mem;

use super::message::Id;
use crate::model::MAX_CALL_BYTES;

/// Each method that returns a line returns it to be written now.
#[derive(Debug, Default)]
pub(super) struct Batches {
    open: BTreeMap<u64, Batch>,
    by_request: BTreeMap<Id, u64>,
    /// The number of the newest batch.
    newest: u64,
    /// Whether the newest batch's members are still being read.
    is_reading: bool,
    bytes: usize,
}

#[derive(Debug, Default)]
struct Batch {
    unanswered: usize,
    answers: Vec<String>,
}

impl Batches {
    pub fn begin(&mut self) {
        self.newest += 1;
        self.is_reading = true;
        self.open.insert(self.newest, Batch::default());
    }

    pub fn end(&mut self) -> Option<String> {
        self.is_reading = false;
        self.add(self.newest, None)
    }

    /// Notes that the request being read will be settled later.
    pub fn expect(&mut self, id: &Id) {
        if let Some(batch) = self.open.get_mut(&self.newest).filter(|_| self.is_reading)
            && !self.by_request.contains_key(id)
        {
            batch.unanswered += 1;
            self.by_request.insert(id.clone(), self.newest);
        }
    }

    /// Answers the message being read, whose id may be missing or another request's.
    pub fn reject(&mut self, answer: String) -> Option<String> {
        if self.is_reading { self.add(self.newest, Some(answer)) } else { Some(answer) }
    }

    /// Ends a request. One that was cancelled has no answer.
    pub fn settle(&mut self, id: &Id, answer: Option<String>) -> Option<String> {
        let Some(number) = self.by_request.remove(id) else { return answer };
        self.open.get_mut(&number)?.unanswered -= 1;
        self.add(number, answer)
    }

    fn add(&mut self, number: u64, answer: Option<String>) -> Option<String> {
        let batch = self.open.get_mut(&number)?;
        self.bytes += answer.as_ref().map_or(0, String::len);
        batch.answers.extend(answer);
        let is_complete = batch.unanswered == 0 && !(self.is_reading && number == self.newest);
        // Answers too large to hold go out in several arrays.
        if !is_complete && self.bytes < MAX_CALL_BYTES {
            return None;
        }
        let answers = mem::take(&mut batch.answers);
        self.bytes -= answers.iter().map(String::len).sum::<usize>();
        if is_complete {
            self.open.remove(&number);
        }
        (!answers.is_empty()).then(|| format!("[{}]", answers.join(",")))
    }
}
