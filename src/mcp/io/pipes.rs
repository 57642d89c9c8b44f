//! A thread for each pipe, so that no side can stall the other.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::{Event, Side};
use crate::model::MAX_CALL_BYTES;

/// With this much unwritten, reading pauses.
const MAX_BACKLOG_BYTES: usize = 1 << 20;

/// Sends each line as an event, pausing while one of the backlogs is too long.
pub(super) fn read_lines(
    input: impl Read + Send + 'static,
    side: Side,
    events: SyncSender<Event>,
    backlogs: Vec<Arc<Backlog>>,
) {
    thread::spawn(move || {
        let mut input = BufReader::new(input);
        loop {
            backlogs.iter().for_each(|backlog| backlog.wait_for_room());
            let Ok(Some(line)) = next_line(&mut input) else { break };
            if events.send(Event::Line(side, line)).is_err() {
                break;
            }
        }
        drop(events.send(Event::End(side)));
    });
}

/// Of a line that reaches the size limit, only that much is kept.
fn next_line(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    if input.by_ref().take(MAX_CALL_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    if line.pop_if(|last| *last == b'\n').is_none() && line.len() == MAX_CALL_BYTES {
        input.skip_until(b'\n')?;
    }
    Ok(Some(line))
}

/// A pipe with a thread that writes to it. Dropping this closes the pipe once all is written.
pub(super) struct Outlet {
    lines: Sender<String>,
    pub backlog: Arc<Backlog>,
    writer: JoinHandle<()>,
}

impl Outlet {
    /// `on_failure` is called once, if the pipe cannot be written to.
    pub fn new(mut pipe: impl Write + Send + 'static, on_failure: impl FnOnce() + Send + 'static) -> Self {
        let (lines, queue) = mpsc::channel::<String>();
        let backlog = Arc::new(Backlog::default());
        let unwritten = Arc::clone(&backlog);
        let writer = thread::spawn(move || {
            let mut on_failure = Some(on_failure);
            for line in queue {
                let written = pipe.write_all(line.as_bytes()).and_then(|()| pipe.flush());
                if let Some(report) = on_failure.take_if(|_| written.is_err()) {
                    report();
                }
                unwritten.update(|bytes| bytes - line.len());
            }
        });
        Self { lines, backlog, writer }
    }

    pub fn send(&self, mut line: String) {
        line.push('\n');
        self.backlog.update(|bytes| bytes + line.len());
        drop(self.lines.send(line));
    }

    pub fn finish(self) {
        drop(self.lines);
        drop(self.writer.join());
    }
}

#[derive(Default)]
pub(super) struct Backlog {
    bytes: Mutex<usize>,
    changed: Condvar,
}

impl Backlog {
    fn update(&self, change: impl FnOnce(usize) -> usize) {
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        *bytes = change(*bytes);
        self.changed.notify_all();
    }

    fn wait_for_room(&self) {
        let bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.changed.wait_while(bytes, |bytes| *bytes > MAX_BACKLOG_BYTES));
    }
}
