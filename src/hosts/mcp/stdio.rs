//! The edges: the server's process, and a thread for each pipe so that no side can stall the other.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::declare::{Inquiry, Step};
use super::{Output, Proxy};
use crate::call::MAX_CALL_BYTES;
use crate::diag::text::{printable, shortened};

/// How long a server may take over an answer that nobody else is timing.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long a server may take to exit once its input is closed.
const GRACE: Duration = Duration::from_secs(2);
/// With this much unwritten, reading pauses.
const MAX_BACKLOG_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
enum Side {
    Client,
    Server,
}

/// A line, or `None` at the end of that side's output.
type Event = (Side, Option<Vec<u8>>);

/// Relays between this process's standard streams and a server until either ends. Returns how
/// the server ended, unless it had to be killed.
pub(crate) fn relay(mut proxy: Proxy, program: &OsStr, args: &[OsString]) -> io::Result<Option<ExitStatus>> {
    let (sender, events) = mpsc::sync_channel(0);
    let client = Outlet::new(io::stdout());
    let (child, server) = start(program, args, sender.clone(), vec![client.backlog.clone()])?;
    read_lines(io::stdin(), Side::Client, sender, vec![client.backlog.clone(), server.backlog.clone()]);

    let mut server = Some(server);
    let mut deadline = None;
    loop {
        let outputs = match next_event(&events, deadline) {
            Some((Side::Client, Some(line))) => proxy.client_line(&line),
            Some((Side::Server, Some(line))) => proxy.server_line(&line),
            Some((Side::Client, None)) => {
                deadline = Some(Instant::now() + PATIENCE);
                Vec::new()
            }
            Some((Side::Server, None)) | None => break,
        };
        deliver(outputs, &client, server.as_ref());
        // Some servers drop their open requests when their input ends, so it ends after the last answer.
        if deadline.is_some() && !proxy.awaits_server() && server.take().is_some() {
            deadline = Some(Instant::now() + GRACE);
        }
    }
    deliver(proxy.server_closed(), &client, None);
    drop(server);
    client.finish();
    reap(child)
}

/// Starts a server and asks it for its tools.
pub(crate) fn list_tools(program: &OsStr, args: &[OsString]) -> io::Result<Result<Vec<Value>, String>> {
    let (sender, events) = mpsc::sync_channel(0);
    let (child, server) = start(program, args, sender, Vec::new())?;
    let (mut inquiry, opening) = Inquiry::new();
    server.send(opening);
    let deadline = Instant::now() + PATIENCE;
    let tools = loop {
        match next_event(&events, Some(deadline)).map(|(_, line)| line.map(|line| inquiry.server_line(&line))) {
            Some(Some(Ok(Step::Send(lines)))) => lines.into_iter().for_each(|line| server.send(line)),
            Some(Some(Ok(Step::Done(tools)))) => break Ok(tools),
            Some(Some(Err(cause))) => break Err(cause),
            Some(None) => break Err("the server ended before it had listed its tools".into()),
            None => break Err(format!("the server did not list its tools within {} s", PATIENCE.as_secs())),
        }
    };
    drop(server);
    reap(child).map(|_| tools)
}

fn start(
    program: &OsStr,
    args: &[OsString],
    events: SyncSender<Event>,
    backlogs: Vec<Arc<Backlog>>,
) -> io::Result<(Child, Outlet)> {
    let named = |error: io::Error| io::Error::other(format!("cannot start `{}`: {error}", program.display()));
    let mut child =
        Command::new(program).args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(named)?;
    let pipes = child.stdin.take().zip(child.stdout.take());
    let (input, output) = pipes.ok_or_else(|| named(io::ErrorKind::NotConnected.into()))?;
    read_lines(output, Side::Server, events, backlogs);
    Ok((child, Outlet::new(input)))
}

fn next_event(events: &Receiver<Event>, deadline: Option<Instant>) -> Option<Event> {
    let event = match deadline {
        Some(deadline) => events.recv_timeout(deadline.checked_duration_since(Instant::now())?),
        None => events.recv().map_err(RecvTimeoutError::from),
    };
    event.ok()
}

fn deliver(outputs: Vec<Output>, client: &Outlet, server: Option<&Outlet>) {
    for output in outputs {
        match (output, server) {
            (Output::Client(line), _) => client.send(line),
            (Output::Server(line), Some(server)) => server.send(line),
            (Output::Server(_), None) => {}
            // Without standard error there is nowhere left to say it.
            (Output::Note(text), _) => drop(writeln!(io::stderr(), "policyc: {}", printable(&shortened(&text, 2000)))),
        }
    }
}

fn reap(mut child: Child) -> io::Result<Option<ExitStatus>> {
    let deadline = Instant::now() + GRACE;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(Duration::from_millis(2));
    }
    child.kill()?;
    child.wait().map(|_| None)
}

/// Sends each line as an event, pausing while one of the backlogs is too long.
fn read_lines(input: impl Read + Send + 'static, side: Side, events: SyncSender<Event>, backlogs: Vec<Arc<Backlog>>) {
    thread::spawn(move || {
        let mut input = BufReader::new(input);
        loop {
            backlogs.iter().for_each(|backlog| backlog.wait_for_room());
            let line = next_line(&mut input).unwrap_or(None);
            let is_last = line.is_none();
            if events.send((side, line)).is_err() || is_last {
                break;
            }
        }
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
struct Outlet {
    lines: Sender<String>,
    backlog: Arc<Backlog>,
    writer: JoinHandle<()>,
}

impl Outlet {
    fn new(mut pipe: impl Write + Send + 'static) -> Self {
        let (lines, queue) = mpsc::channel::<String>();
        let backlog = Arc::new(Backlog::default());
        let unwritten = Arc::clone(&backlog);
        let writer = thread::spawn(move || {
            for line in queue {
                // A peer that has gone shows as the end of its own output.
                drop(pipe.write_all(line.as_bytes()).and_then(|()| pipe.flush()));
                unwritten.update(|bytes| bytes - line.len());
            }
        });
        Self { lines, backlog, writer }
    }

    fn send(&self, mut line: String) {
        line.push('\n');
        self.backlog.update(|bytes| bytes + line.len());
        drop(self.lines.send(line));
    }

    fn finish(self) {
        drop(self.lines);
        drop(self.writer.join());
    }
}

#[derive(Default)]
struct Backlog {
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
