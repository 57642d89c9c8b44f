//! All that differs between the hosts that run a hook. No field has a default, so a new host answers every question.

use std::fmt;
use std::ops::Deref;
use std::path::Path;

use serde_json::Value;

use super::probe::ProbeError;
use super::{Borrowing, Files, Installed, Loaded, Pin, Scope, Settings, Turn};
use crate::eval::Decision;
use crate::hosts::hook::{Event, Protocol, Stage};
use crate::runtime::engine::ApprovalChannel;

/// A host that runs a command for each tool call.
#[derive(Clone, Copy)]
pub(crate) struct Host(pub &'static Spec);

pub(crate) struct Spec {
    pub hook: Protocol,
    pub files: Files,
    pub layout: Layout,
    /// What `install` adds to the list of one event, for this command line.
    pub entry: fn(Stage, &str) -> Value,
    /// The events that `install` lists beside the first of each stage.
    pub more_events: &'static [&'static str],
    /// The unit of a handler's `timeout`.
    pub timeout_units_per_second: u32,
    /// Flags that the hook always gets.
    pub flags: &'static [&'static str],
    /// For a host that the usual line does not suit: the words that run the hook, and deny the call if it is missing or dies.
    pub wrapper: Option<&'static [&'static str]>,
    /// Whether a command line that is in several files runs only once.
    pub runs_equal_commands_once: bool,
    pub borrows: Option<Borrowing>,
    /// In place of the engine's plain decision, for a host whose payload alone does not tell enough.
    pub decide: Option<fn(&mut Turn<'_>, &mut Event, ApprovalChannel) -> Decision>,
    /// Why the host's settings keep it from running a handler.
    pub switched_off: fn(&Loaded<'_>, &Installed<'_>) -> Option<String>,
    /// Which consent a handler lacks, as every new one does.
    pub untrusted: fn(&Loaded<'_>, &Installed<'_>) -> Option<&'static str>,
    /// What a person still has to do before the host runs a new hook.
    pub trust_step: fn(Scope) -> &'static str,
    /// What to tell a person whose other hooks have changed their place in a list.
    pub if_others_move: Option<&'static str>,
    pub plugin: Option<Plugin>,
}

/// How the list under `hooks.EVENT` holds commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// `{"matcher": "*", "hooks": [{"type": "command", "command": …}]}`
    Grouped,
    /// `{"command": …}`, where a `matcher` is always a regex.
    Flat,
    /// As `Flat`, in a file that is void without `"version": 1` and `hooks`.
    Versioned,
}

/// A plugin of policyc's that takes the place of the hook.
pub(crate) struct Plugin {
    pub is_enabled: fn(&Settings) -> bool,
    /// Checks that it decides calls in this project, and says what was found.
    pub prove: fn(&Settings, &Path) -> Result<&'static str, ProbeError>,
    /// The setting that holds its options.
    pub options_key: &'static str,
    pub disable_command: &'static str,
}

impl Host {
    pub fn name(self) -> &'static str {
        self.hook.name()
    }

    pub fn pin(self) -> Option<&'static Pin> {
        self.0.files.managed.as_ref()?.pin.as_ref()
    }

    pub fn enabled_plugin(self, settings: &Settings) -> Option<&'static Plugin> {
        self.0.plugin.as_ref().filter(|plugin| (plugin.is_enabled)(settings))
    }
}

impl Deref for Host {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        self.0
    }
}

impl fmt::Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
