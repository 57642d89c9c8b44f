//! The two environments that calls are decided in: the operating system's, and the empty one of `test` blocks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::labels;
use crate::compiler::Files;
use crate::model::{Branch, Environment, FileBytes, FileKind, Os, SymbolicStr, SymbolicText, path};
use crate::sys::account::{self, UserId};
use crate::sys::{self, MAX_SYMLINKS, Stamp, places};

/// 2026-01-01T12:00:00Z.
pub(crate) const TEST_TIME: Timestamp = Timestamp::constant(1_767_268_800, 0);
/// A directory service renames an account without a trace on this machine.
const ACCOUNT_KEPT_FOR: Duration = Duration::from_secs(1);
/// How many paths without links one call remembers.
const MAX_WALKED_PATHS: usize = 8;

/// /home/dev/project with home /home/dev, no other environment, no file system and a fixed clock.
pub(crate) struct TestEnvironment;

impl Environment for TestEnvironment {
    fn variable(&self, name: &str) -> Option<String> {
        (name == "HOME").then(|| self.home())
    }

    fn user(&self) -> Option<String> {
        Some("dev".into())
    }

    fn hostname(&self) -> Option<String> {
        Some("laptop".into())
    }

    fn groups(&self) -> Option<Vec<String>> {
        Some(vec!["dev".into()])
    }

    fn labels(&self) -> Option<BTreeMap<String, String>> {
        Some(BTreeMap::new())
    }

    fn branch(&self, _: &SymbolicStr) -> Branch {
        Branch::None
    }

    fn now(&self) -> Timestamp {
        TEST_TIME
    }

    fn working_folder(&self) -> Option<String> {
        Some("/home/dev/project".into())
    }

    fn home(&self) -> String {
        "/home/dev".into()
    }

    /// `with cwd` moves a call, and the project stays where it is.
    fn git_root(&self, _: &str) -> Option<String> {
        self.working_folder()
    }

    fn real_path(&self, _: &SymbolicStr, _: bool) -> Option<SymbolicText> {
        None
    }

    fn real_folder(&self, _: &str) -> Option<Arc<SymbolicText>> {
        None
    }
}

/// The operating system, as this process sees it.
#[derive(Default)]
pub(crate) struct OsEnvironment {
    /// Variables of the runtime's own, by which `std.guard` knows the places that flags have moved.
    own_places: Vec<(&'static str, String)>,
    account: RefCell<Option<Account>>,
    has_checked_account: Cell<bool>,
    walked: RefCell<Walked>,
    /// For a past call: a folder, and the branch that its checkout was on then.
    pub(super) past_branch: Option<(String, String)>,
}

/// What this call has learnt of the disk. Most of its paths share the project's and the home's start.
#[derive(Default)]
struct Walked {
    /// Paths with no link in them.
    plain: Vec<String>,
    /// Paths that lead nowhere, such as a folder that a script is yet to make.
    dead_ends: Vec<String>,
}

/// Looking up the name costs many times a decision, so it is kept while what it rests on stays the same.
struct Account {
    name: Option<String>,
    basis: (UserId, Option<Stamp>),
    since: Instant,
}

impl OsEnvironment {
    pub fn guarding(state: Option<&Path>, policy: Option<&Path>) -> Self {
        let place = |(name, path): (_, Option<&Path>)| Some((name, std::path::absolute(path?).ok()?.to_str()?.into()));
        let own_places = [("POLICYC_HOOK_STATE", state), ("POLICYC_HOOK_POLICY", policy)].into_iter().filter_map(place);
        Self { own_places: own_places.collect(), ..Self::default() }
    }
}

impl Environment for OsEnvironment {
    fn os(&self) -> Os {
        Os::OWN
    }

    fn file(&self, path: &str) -> FileBytes {
        sys::code_file::read(Path::new(path))
    }

    fn settings_file(&self, path: &str) -> FileBytes {
        sys::code_file::read_settings(Path::new(path))
    }

    fn entries(&self, folder: &str) -> Vec<(String, FileKind)> {
        sys::code_file::entries(Path::new(folder))
    }

    fn hostname(&self) -> Option<String> {
        account::hostname()
    }

    fn groups(&self) -> Option<Vec<String>> {
        account::groups()
    }

    fn labels(&self) -> Option<BTreeMap<String, String>> {
        labels::of_the_machine().ok()
    }

    fn begin_call(&self) {
        self.has_checked_account.set(false);
        self.walked.take();
    }

    fn own_variable(&self, name: &str) -> Option<String> {
        self.own_places.iter().find(|(own, _)| *own == name).map(|(_, place)| place.clone())
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn user(&self) -> Option<String> {
        let mut kept = self.account.borrow_mut();
        if !self.has_checked_account.replace(true) {
            let basis = (UserId::current(), account::database_stamp());
            if !kept.as_ref().is_some_and(|kept| kept.basis == basis && kept.since.elapsed() < ACCOUNT_KEPT_FOR) {
                *kept = Some(Account { name: account::name(), basis, since: Instant::now() });
            }
        }
        kept.as_ref()?.name.clone()
    }

    fn branch(&self, folder: &SymbolicStr) -> Branch {
        let Some(folder) = folder.known() else { return Branch::Unknown };
        let root = self.git_root(folder);
        if let Some((past, name)) = &self.past_branch
            && root == self.git_root(past)
            && (root.is_some() || path::is_under(folder, past))
        {
            return Branch::Named(name.clone());
        }
        let Some(root) = root else { return Branch::None };
        match head(Path::new(&root)) {
            None => Branch::Unknown,
            Some(head) => {
                head.trim_end().strip_prefix("ref: refs/heads/").map_or(Branch::None, |it| Branch::Named(it.into()))
            }
        }
    }

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn working_folder(&self) -> Option<String> {
        Some(std::env::current_dir().ok()?.to_string_lossy().into_owned())
    }

    fn home(&self) -> String {
        places::home().to_string_lossy().into_owned()
    }

    fn git_root(&self, folder: &str) -> Option<String> {
        let root = Path::new(folder).ancestors().find(|folder| folder.join(".git").symlink_metadata().is_ok())?;
        root.to_str().map(str::to_owned)
    }

    fn real_path(&self, path: &SymbolicStr, follow_last: bool) -> Option<SymbolicText> {
        // The links before a wildcard still count. A segment with one names no file, which ends the search.
        let path = path.encoded();
        let (mut real, mut links) = (String::with_capacity(path.len()), 0);
        walk(path, follow_last, &mut real, &mut links, &mut self.walked.borrow_mut());
        (links > 0).then(|| path::normalise(SymbolicStr::from_encoded(&real)))
    }

    fn real_folder(&self, folder: &str) -> Option<Arc<SymbolicText>> {
        self.real_path(&SymbolicStr::literal(folder), true).map(Arc::new)
    }
}

/// The text of a checkout's `HEAD`. In a worktree or submodule, `.git` is a file that points on.
fn head(root: &Path) -> Option<String> {
    let read = |path: PathBuf| String::from_utf8(sys::Disk.read(&path).ok()?).ok();
    read(root.join(".git/HEAD")).or_else(|| {
        let pointer = read(root.join(".git"))?;
        read(root.join(pointer.strip_prefix("gitdir:")?.trim()).join("HEAD"))
    })
}

/// Appends `path` to `real` as the kernel would walk it. Unlike `canonicalize` it also follows a
/// link to a file that does not exist yet, which a write would create.
fn walk(path: &str, follow_last: bool, real: &mut String, links: &mut usize, walked: &mut Walked) {
    if path.starts_with('/') {
        real.clear();
    }
    // The length of the shortest start of `real` below which no link can be found.
    let mut dead_end = usize::MAX;
    let mut segments = path.split(['/']).peekable();
    while let Some(segment) = segments.next() {
        let parent = real.len();
        match segment {
            "" | "." => continue,
            ".." => real.truncate(real.rfind('/').unwrap_or(0)),
            _ => real.extend(["/", segment]),
        }
        if real.len() < dead_end {
            dead_end = usize::MAX;
        }
        let is_kept = segments.peek().is_none() && !follow_last;
        if segment == ".." || is_kept || real.len() >= dead_end || *links >= MAX_SYMLINKS {
            continue;
        }
        if walked.plain.iter().any(|known| path::is_under(known, real)) {
            continue;
        }
        if walked.dead_ends.contains(real) {
            dead_end = real.len();
            continue;
        }
        match std::fs::read_link(&*real) {
            Ok(target) => {
                *links += 1;
                real.truncate(parent);
                walk(SymbolicStr::literal(&target.to_string_lossy()).encoded(), true, real, links, walked);
            }
            Err(error) if error.kind() == ErrorKind::InvalidInput && !segment.contains('\0') => {
                match walked.plain.last_mut() {
                    Some(last) if path::is_under(real, last) => last.clone_from(real),
                    _ => remember(real, &mut walked.plain),
                }
            }
            Err(_) => {
                dead_end = real.len();
                remember(real, &mut walked.dead_ends);
            }
        }
    }
}

fn remember(path: &str, paths: &mut Vec<String>) {
    paths.truncate(MAX_WALKED_PATHS - 1);
    paths.push(path.to_owned());
}
