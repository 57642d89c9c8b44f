//! The edges. Pipes, the server's process and the workers report to one loop, which waits for none of them for long.

mod pipes;
mod server;
mod terminal;
mod workers;

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::declare::{Inquiry, Step};
use super::error::ListError;
use super::{Output, Proxy};
use crate::eval::Decision;
use crate::runtime::engine::Options;
use crate::sys::pipe;
use crate::sys::terminal::Stdin;
use pipes::Outlet;
use server::{EXIT_GRACE, Server};
use workers::Workers;

/// How long a server may take over an answer that nobody else is timing.
const PATIENCE: Duration = Duration::from_secs(60);

/// Takes what the proxy has to say for itself, from any thread. The text may be a peer's, and of any length.
pub(crate) type Notes = fn(&str);

#[derive(Clone, Copy)]
enum Side {
    Client,
    Server,
}

enum Event {
    Line(Side, Vec<u8>),
    /// The end of that side's output.
    End(Side),
    /// Nothing reads this process's output any more.
    ClientGone,
    /// The process that the server's command started has exited.
    Exited,
    /// A job that the loop had stopped waiting for is done.
    Done(u64, Box<Decision>),
}

/// Relays between this process's standard streams and a server until either ends. A decision may
/// take `deadline` seconds. Returns how the server ended, unless it had to be stopped.
pub(crate) fn relay(
    proxy: Proxy,
    options: Options,
    deadline: u32,
    program: &OsStr,
    args: &[OsString],
    note: Notes,
) -> io::Result<Option<ExitStatus>> {
    let (sender, events) = mpsc::sync_channel(0);
    let (mut server, output) = Server::start(program, args, sender.clone(), note)?;
    let (failures, hang_ups) = (sender.clone(), sender.clone());
    let client = Outlet::new(io::stdout(), move || drop(failures.send(Event::ClientGone)));
    thread::spawn(move || {
        if pipe::wait_for_no_reader(io::stdout()) {
            drop(hang_ups.send(Event::ClientGone));
        }
    });
    pipes::read_lines(output, Side::Server, sender.clone(), vec![client.backlog.clone()]);
    let backlogs = [client.backlog.clone()].into_iter().chain(server.backlog()).collect();
    pipes::read_lines(Stdin, Side::Client, sender.clone(), backlogs);

    let mut relay =
        Relay { proxy, workers: Workers::new(options, deadline, sender), client, server: &mut server, note };
    relay.converse(&events);
    relay.wind_up(&events);
    let client = relay.client;
    drop(events);
    // The server goes first, since a client that does not read would keep it alive.
    let status = server.stop();
    client.finish();
    Ok(status)
}

struct Relay<'a> {
    proxy: Proxy,
    workers: Workers,
    client: Outlet,
    server: &'a mut Server,
    note: Notes,
}

impl Relay<'_> {
    fn converse(&mut self, events: &Receiver<Event>) {
        let (mut limit, mut has_client_ended) = (None, false);
        let sooner = |limit: Option<Instant>, time| limit.into_iter().chain([Instant::now() + time]).min();
        while limit.is_none_or(|limit| Instant::now() < limit) {
            let outputs = match self.next_event(events, limit) {
                Some(Event::Line(Side::Client, line)) => self.proxy.client_line(&line),
                Some(Event::Line(Side::Server, line)) => {
                    self.server.has_spoken();
                    self.proxy.server_line(&line)
                }
                Some(Event::End(Side::Client)) => {
                    limit = sooner(limit, PATIENCE);
                    has_client_ended = true;
                    self.proxy.client_closed()
                }
                Some(Event::End(Side::Server) | Event::ClientGone) => break,
                // Its output may never end, if a process that it started has that open.
                Some(Event::Exited) if self.server.has_no_reader() => {
                    limit = sooner(limit, EXIT_GRACE);
                    continue;
                }
                _ => Vec::new(),
            };
            self.carry_out(outputs);
            // Some servers drop their open requests when their input ends, so it ends after the last answer.
            if has_client_ended && self.server.has_input() && !self.proxy.needs_server() {
                let outputs = self.proxy.end_subscriptions();
                self.carry_out(outputs);
                self.server.close_input();
                limit = sooner(limit, EXIT_GRACE);
            }
        }
    }

    /// Answers what is open. A result that has come in time is still reviewed and delivered.
    fn wind_up(&mut self, events: &Receiver<Event>) {
        self.server.close_input();
        let outputs = self.proxy.server_closed();
        self.carry_out(outputs);
        while self.proxy.holds_output() && !pipe::has_no_reader(io::stdout()) {
            self.next_event(events, None);
        }
    }

    /// Deals with the workers, and returns any other event.
    fn next_event(&mut self, events: &Receiver<Event>, limit: Option<Instant>) -> Option<Event> {
        let event = receive(events, limit.into_iter().chain(self.workers.next_deadline()).min());
        let other = match event {
            Some(Event::Done(job, decision)) => {
                self.workers.finished(job);
                let outputs = self.proxy.decided(job, *decision);
                self.carry_out(outputs);
                None
            }
            other => other,
        };
        for job in self.workers.take_expired() {
            let outputs = self.proxy.expired(job, &self.workers.cause_of_expiry());
            self.carry_out(outputs);
        }
        other
    }

    /// What follows from a job takes its place, so that messages keep their order.
    fn carry_out(&mut self, mut outputs: Vec<Output>) {
        outputs.reverse();
        while let Some(output) = outputs.pop() {
            match output {
                Output::Client(line) => self.client.send(line),
                Output::Server(line) => self.server.send(line),
                Output::Note(text) => (self.note)(&text),
                Output::Job(job) => {
                    let number = job.number;
                    if let Some(decision) = self.workers.run(job) {
                        outputs.extend(self.proxy.decided(number, decision).into_iter().rev());
                    }
                }
            }
        }
    }
}

/// Starts a server and asks it for its tools.
pub(crate) fn list_tools(program: &OsStr, args: &[OsString], note: Notes) -> io::Result<Result<Vec<Value>, ListError>> {
    let (sender, events) = mpsc::sync_channel(0);
    let (mut server, output) = Server::start(program, args, sender.clone(), note)?;
    pipes::read_lines(output, Side::Server, sender, Vec::new());
    let (mut inquiry, opening) = Inquiry::new();
    server.send(opening);
    let mut limit = Instant::now() + PATIENCE;
    let mut silence = ListError::Late(PATIENCE);
    let tools = loop {
        match receive(&events, Some(limit)) {
            Some(Event::Line(_, line)) => {
                server.has_spoken();
                match inquiry.server_line(&line) {
                    Ok(Step::Send(lines)) => lines.into_iter().for_each(|line| server.send(line)),
                    Ok(Step::Done(tools)) => break Ok(tools),
                    Err(cause) => break Err(cause),
                }
            }
            Some(Event::End(_)) => break Err(ListError::Ended),
            Some(Event::Exited) if server.has_no_reader() => {
                limit = Instant::now() + EXIT_GRACE;
                silence = ListError::Ended;
            }
            Some(_) => {}
            None => break Err(silence),
        }
    };
    drop(events);
    server.stop();
    Ok(tools)
}

fn receive(events: &Receiver<Event>, limit: Option<Instant>) -> Option<Event> {
    match limit {
        Some(limit) => events.recv_timeout(limit.checked_duration_since(Instant::now())?).ok(),
        None => events.recv().ok(),
    }
}
