//! All that is known of a call apart from its actions.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::hosts::profile::mcp_name;
use crate::model::os::{fold_case, private_twin};
use crate::model::path::{split_tilde, tilde_folders};
use crate::model::symbolic::{self, symbolic};
use crate::model::{
    Anchor, Answer, Call, FileBytes, FileKind, Frame, Listing, Os, Path, Question, SymbolicStr, SymbolicText, drives,
};

/// What only the system can tell. Each is asked only if it is needed.
pub(crate) trait Environment {
    /// No answer from before this may be given again unchecked.
    fn begin_call(&self) {}
    fn variable(&self, name: &str) -> Option<String>;
    /// A variable that the runtime sets itself, whatever environment a call brings.
    fn own_variable(&self, _name: &str) -> Option<String> {
        None
    }
    fn os(&self) -> Os {
        Os::Linux
    }
    fn user(&self) -> Option<String>;
    fn branch(&self, folder: &SymbolicStr) -> Branch;
    fn now(&self) -> Timestamp;
    fn working_folder(&self) -> Option<String>;
    fn home(&self) -> String;
    /// The nearest folder at or above this one that is a git checkout.
    fn git_root(&self, folder: &str) -> Option<String>;
    /// The path with its symlinks followed, if it passes through any.
    fn real_path(&self, path: &SymbolicStr, follow_last: bool) -> Option<SymbolicText>;
    /// As `real_path`, for an inner action. A record keeps those only as far as it has room to spare.
    fn real_inner_path(&self, path: &SymbolicStr, follow_last: bool) -> Option<SymbolicText> {
        self.real_path(path, follow_last)
    }
    /// As `real_path`, for a folder that is asked about on every call.
    fn real_folder(&self, folder: &str) -> Option<Arc<SymbolicText>>;
    /// The file or [`Listing`] at this absolute path, for a look at the code in it.
    fn file(&self, _path: &str) -> FileBytes {
        FileBytes::Missing
    }
    /// A program's file of settings, such as git's.
    fn settings_file(&self, _path: &str) -> FileBytes {
        FileBytes::Missing
    }
    /// The names in a folder; one more than `MAX_LISTED` at most.
    fn entries(&self, _folder: &str) -> Vec<(String, FileKind)> {
        Vec::new()
    }
    fn hostname(&self) -> Option<String> {
        None
    }
    fn groups(&self) -> Option<Vec<String>> {
        None
    }
    fn labels(&self) -> Option<BTreeMap<String, String>> {
        None
    }
    /// Lets a record keep an answer, or give the one that it has kept.
    fn noted(&self, _question: Question<'_>, look_up: &dyn Fn() -> Answer) -> Answer {
        look_up()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Branch {
    /// No repository, or a detached head.
    None,
    Unknown,
    Named(String),
}

/// Why a call's working folder, project or home is not known.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum FolderError {
    #[error("the call has no absolute `cwd`, and this process has none")]
    NoWorkingFolder,
    #[error("`{what}` is {text:?}, which is not a usable folder")]
    Unusable { what: &'static str, text: String },
}

/// A folder at which a policy's paths start.
#[derive(Debug, Clone)]
pub(crate) struct Folder {
    pub name: String,
    real_name: OnceCell<Option<Arc<SymbolicText>>>,
    private_twin: OnceCell<Option<SymbolicText>>,
}

impl Folder {
    pub fn symbolic(&self) -> &SymbolicStr {
        checked(&self.name)
    }
}

/// A call that names a folder with a reserved character is refused, so its folders need no escaping.
fn checked(folder: &str) -> &SymbolicStr {
    SymbolicStr::from_encoded(folder)
}

fn is_absolute(folder: &str) -> bool {
    folder.starts_with('/') || drives::from_windows(checked(folder)).is_some()
}

impl From<String> for Folder {
    fn from(name: String) -> Self {
        Self { name, real_name: OnceCell::new(), private_twin: OnceCell::new() }
    }
}

pub(crate) struct CallContext<'a> {
    pub call: &'a Call,
    pub environment: &'a dyn Environment,
    pub now: Timestamp,
    pub seed: u64,
    pub os: Os,
    places: Places,
    tool_names: OnceCell<Vec<SymbolicText>>,
}

/// Finding these takes system calls that cost more than a whole decision on arguments.
#[derive(Clone, Default)]
struct Places {
    cwd: OnceCell<String>,
    project: OnceCell<Folder>,
    home: OnceCell<Folder>,
    groups: OnceCell<Vec<SymbolicText>>,
    /// Why one of them is only a stand-in.
    failure: OnceCell<FolderError>,
}

impl<'a> CallContext<'a> {
    /// Fills in from the environment what the call leaves out.
    pub fn new(call: &'a Call, environment: &'a dyn Environment, seed: u64) -> Result<Self, FolderError> {
        let context = Self::lazy(call, environment, seed)?;
        context.look_up_folders();
        context.vouch_for(())?;
        Ok(context)
    }

    /// Asks the environment for a folder only once it is needed. `/` stands in for one that is not usable,
    /// and [`Self::vouch_for`] then fails.
    pub fn lazy(call: &'a Call, environment: &'a dyn Environment, seed: u64) -> Result<Self, FolderError> {
        environment.begin_call();
        let now = call.time.unwrap_or_else(|| environment.now());
        let os = call.os.as_deref().and_then(Os::named).unwrap_or_else(|| environment.os());
        let context = Self { call, environment, now, seed, os, places: Places::default(), tool_names: OnceCell::new() };
        // A folder that the call itself names is always checked.
        if call.cwd.is_some() {
            context.cwd();
        }
        if call.project.is_some() {
            context.project();
        }
        if call.env.is_some() {
            context.home();
        }
        context.vouch_for(())?;
        Ok(context)
    }

    /// Hands on what has been worked out from this context, unless a folder that it asked for is not usable.
    pub fn vouch_for<T>(&self, outcome: T) -> Result<T, FolderError> {
        match self.places.failure.get() {
            Some(failure) => Err(failure.clone()),
            None => Ok(outcome),
        }
    }

    /// What the tool may be called, if its [name is open](Call::has_open_name).
    pub fn tool_names(&self) -> &[SymbolicText] {
        self.tool_names.get_or_init(|| mcp_name::readings(&self.call.tool))
    }

    /// Makes the lazy look-ups now, so that a failure among them is known.
    pub fn look_up_folders(&self) {
        self.cwd();
        self.project();
        self.home();
    }

    /// The same context for the call in another state.
    pub fn with_call<'b>(&self, call: &'b Call) -> CallContext<'b>
    where
        'a: 'b,
    {
        // Else a look-up could fail in the copy alone, where nobody would notice.
        self.look_up_folders();
        CallContext { call, places: self.places.clone(), tool_names: OnceCell::new(), ..*self }
    }

    /// The context in which paths are compared in any spelling: its folders are in lower case, and it knows /private.
    pub fn folded(&self) -> Self {
        let folded = |folder: &Folder| Folder {
            real_name: self.real_name(folder).map(|name| Arc::new(name.folded().into_owned())).into(),
            ..fold_case(&folder.name).into_owned().into()
        };
        let places = Places {
            cwd: fold_case(self.cwd()).into_owned().into(),
            project: folded(self.project()).into(),
            home: folded(self.home()).into(),
            ..Places::default()
        };
        Self { os: Os::Mac, places, tool_names: OnceCell::new(), ..*self }
    }

    pub fn cwd(&self) -> &str {
        self.places.cwd.get_or_init(|| match self.call.cwd.as_deref() {
            Some(cwd) if is_absolute(cwd) => self.folder("cwd", cwd, None),
            cwd => match self.environment.working_folder() {
                Some(own) => self.folder("cwd", cwd.unwrap_or("."), Some(&own)),
                None => self.stand_in(FolderError::NoWorkingFolder),
            },
        })
    }

    pub fn symbolic_cwd(&self) -> &SymbolicStr {
        checked(self.cwd())
    }

    pub fn project(&self) -> &Folder {
        self.places.project.get_or_init(|| {
            Folder::from(match &self.call.project {
                Some(project) => self.folder("project", project, Some(self.cwd())),
                None => self.environment.git_root(self.cwd()).unwrap_or_else(|| self.cwd().to_owned()),
            })
        })
    }

    pub fn home(&self) -> &Folder {
        self.places.home.get_or_init(|| {
            let home = self.variable("HOME").filter(|home| is_absolute(home));
            self.folder("HOME", &home.unwrap_or_else(|| self.environment.home().into()), None).into()
        })
    }

    /// Where an action runs, if that is known.
    pub fn folder_of(&'a self, frame: &'a Frame) -> Option<&'a SymbolicStr> {
        if frame.is_the_calls_own { Some(self.symbolic_cwd()) } else { frame.cwd.as_deref() }
    }

    fn folder(&self, what: &'static str, text: &str, base: Option<&str>) -> String {
        let is_plain = !text.contains('\0') && !symbolic::has_reserved(text) && (is_absolute(text) || base.is_some());
        let on_drive = drives::from_windows(checked(text));
        match Path::resolve(on_drive.as_deref().unwrap_or(checked(text)), base.map(checked)).filter(|_| is_plain) {
            Some(path) => path.into_text().into_encoded(),
            None => self.stand_in(FolderError::Unusable { what, text: text.to_owned() }),
        }
    }

    fn stand_in(&self, failure: FolderError) -> String {
        self.places.failure.get_or_init(|| failure);
        "/".to_owned()
    }

    pub fn variable(&self, name: &str) -> Option<Cow<'a, str>> {
        variable(self.call, self.environment, name)
    }

    pub fn user(&self) -> Option<String> {
        self.call.user.clone().or_else(|| self.environment.user())
    }

    pub fn groups(&self) -> &[SymbolicText] {
        self.places.groups.get_or_init(|| match self.ask(Question::Groups) {
            Answer::List(groups) => groups.into_iter().map(SymbolicText::literal).collect(),
            _ => vec![symbolic::UNKNOWN_TEXT.to_owned()],
        })
    }

    /// The file at an absolute path. A test's call brings its own.
    pub fn file(&self, path: &str) -> FileBytes {
        match Listing::at(path).filter(|_| !self.call.files.is_empty()) {
            Some(listing) => listing.of(self.entries(listing.folder).into_iter().map(|(name, _)| name)),
            None => self.own_file(path).unwrap_or_else(|| self.environment.file(path)),
        }
    }

    /// Where a file lies that a test's call brings.
    pub(super) fn own_path(&self, name: &str) -> Option<Path> {
        match name.strip_prefix("~/") {
            Some(below) => Path::resolve(&SymbolicStr::literal(below), Some(self.home().symbolic())),
            None => Path::resolve(&SymbolicStr::literal(name), Some(self.project().symbolic())),
        }
    }

    pub(super) fn own_file(&self, path: &str) -> Option<FileBytes> {
        let is_it = |name: &str| self.own_path(name).is_some_and(|name| name.text().known() == Some(path));
        self.call.files.iter().rfind(|(name, _)| is_it(name)).map(|(_, text)| FileBytes::Read(text.as_bytes().into()))
    }

    /// A path as a file tool reads it: a tilde as in the shell, and the rest from `cwd`. Of several
    /// readings it is the widest, which takes in the others.
    pub fn resolve(&self, text: &str) -> Option<Path> {
        self.readings(&SymbolicStr::literal(text)).pop().flatten()
    }

    /// Each path that symbolic text may stand for; `None` for one of which nothing is known.
    pub fn readings(&self, text: &SymbolicStr) -> Vec<Option<Path>> {
        // The project and the home folder are looked up only for a path that may be on a drive.
        let own = || [self.project().symbolic(), self.home().symbolic()];
        if let Some(path) = drives::is_on_drive(text).then(|| drives::respell(text, own())).flatten() {
            return vec![Path::resolve(&path, None)];
        }
        let (folders, below) = match split_tilde(text) {
            Some((name, below)) => (tilde_folders(name, self.home().symbolic(), self.symbolic_cwd()), below),
            None => Default::default(),
        };
        if folders.is_empty() {
            return vec![Path::resolve(text, Some(self.symbolic_cwd()))];
        }
        folders.into_iter().map(|folder| Path::resolve(&symbolic![folder, below], None)).collect()
    }

    /// Each name of the folder at which a policy's path starts, without a final slash.
    pub fn bases(&self, anchor: Anchor) -> impl Iterator<Item = &SymbolicStr> {
        let folder = match anchor {
            Anchor::Root => None,
            Anchor::Home => Some(self.home()),
            Anchor::Project => Some(self.project()),
        };
        let real_name = folder.and_then(|folder| self.real_name(folder));
        let twin = folder
            .filter(|_| self.os == Os::Mac)
            .and_then(|folder| folder.private_twin.get_or_init(|| private_twin(folder.symbolic())).as_deref());
        let name = folder.map(Folder::symbolic).unwrap_or_default();
        [name].into_iter().chain(real_name).chain(twin).map(|name| name.trim_end_matches('/'))
    }

    fn real_name<'f>(&self, folder: &'f Folder) -> Option<&'f SymbolicStr> {
        let name = folder.real_name.get_or_init(|| self.environment.real_folder(&folder.name));
        name.as_deref().map(SymbolicText::as_symbolic)
    }
}

fn variable<'a>(call: &'a Call, environment: &dyn Environment, name: &str) -> Option<Cow<'a, str>> {
    if let Some(own) = environment.own_variable(name) {
        return Some(own.into());
    }
    match &call.env {
        Some(env) => env.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.into()),
        None => environment.variable(name).map(Cow::Owned),
    }
}
