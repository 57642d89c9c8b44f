//! Whether git, asked only to read, does no more than that in a checkout.
//!
//! A checkout's own settings can name programs that `git status` or `git diff` runs, and whoever made the folder may
//! have chosen them. So each must be one that is known to name none. The user's and the machine's settings are the
//! user's choice, like the programs on `PATH`, and only those count against trust that run a program in every checkout.

use super::git::{Config, Folders, Setting, each_path};
use crate::model::path::is_under;
use crate::model::{CallContext, FileBytes, FileText, Obstacle, Path, SymbolicStr};

/// Sections that no reading command takes a program from.
const QUIET_SECTIONS: &str = "advice alias am apply author beads branch branchless checkout clean color column commit \
    committer credential difftool feature fetch gc gh git-town gitbutler gitflow github gitlab grep gui http i18n index init \
    maintenance merge mergetool pack pull push rebase receive rerere sendemail sequence status tag transfer url user \
    vscode worktree";
/// Single settings of that kind, without their subsection.
const QUIET_SETTINGS: &str = "core.abbrev core.autocrlf core.bare core.checkstat core.commentchar core.commitgraph \
    core.compression core.editor core.eol core.excludesfile core.filemode core.fscache core.hidedotfiles core.hookspath \
    core.ignorecase core.logallrefupdates core.longpaths core.precomposeunicode core.preloadindex core.protectntfs \
    core.quotepath core.repositoryformatversion core.safecrlf core.sharedrepository core.sparsecheckout \
    core.sparsecheckoutcone core.sshcommand core.symlinks core.trustctime core.untrackedcache core.whitespace \
    diff.algorithm diff.colormoved diff.mnemonicprefix diff.noprefix diff.renamelimit diff.renames \
    diff.tool diff.xfuncname extensions.objectformat extensions.refstorage extensions.relativeworktrees \
    extensions.worktreeconfig filter.required gpg.allowedsignersfile gpg.format log.date log.decorate log.follow \
    lfs.access lfs.locksverify lfs.repositoryformatversion lfs.url remote.fetch remote.gh-resolved remote.glab-resolved remote.mirror remote.prune remote.push remote.pushdefault \
    remote.pushurl remote.tagopt remote.url submodule.active submodule.branch submodule.recurse submodule.update submodule.url";
const LFS_FILTERS: [&str; 3] = ["git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"];
const PAGERS: [&str; 6] = ["cat", "less", "more", "delta", "bat", "diff-so-fancy"];
const MAX_SUBMODULES: usize = 64;

/// What a command of git prints.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Shows {
    /// Commits and names.
    History,
    Settings,
    /// The text of tracked files.
    Contents,
    /// How the files differ from the index. `paths` are the words that may name some.
    Changes {
        contents: bool,
        paths: Vec<Option<Path>>,
    },
}

/// Fails if git in this folder may run a program, or print a secret.
pub(crate) fn check(
    context: &CallContext<'_>,
    folder: &str,
    shows: &Shows,
    is_secret: fn(&str) -> bool,
) -> Result<(), Obstacle> {
    let real = context.environment.real_path(&SymbolicStr::literal(folder), true);
    let mut folder = real.as_deref().and_then(SymbolicStr::known).unwrap_or(folder).trim_end_matches('/');
    let mut check = Check { context, shows, is_secret, submodules: 0 };
    let mut nearest = None;
    // git passes over a `.git` that is damaged, so each counts up to the project's own.
    loop {
        if check.checkout(folder)? {
            nearest = nearest.or(Some(folder));
            if is_under(&context.project().name, folder) {
                break;
            }
        }
        if check.exists(&format!("{folder}/HEAD")) {
            return Err(Obstacle::BareRepository { folder: folder.into() });
        }
        let Some((parent, _)) = folder.rsplit_once('/') else { break };
        folder = parent;
    }
    // Given a path outside its checkout, `git diff` compares folders as `diff -r` does.
    let Shows::Changes { contents: true, paths } = shows else { return Ok(()) };
    let paths = || paths.iter().flatten().map(Path::as_walked);
    let is_in_checkout = |path: &SymbolicStr| {
        let real = context.environment.real_path(path, true);
        let real = Path::resolve(real.as_deref().unwrap_or(path), None);
        nearest.zip(real).is_some_and(|(root, real)| is_under(real.text().encoded(), root))
    };
    let may_be_a_folder = |path: &SymbolicStr| path.known().is_none_or(|it| !context.entries(it).is_empty());
    // Where there is no checkout at all, git may as well fail, so only a folder that is there counts.
    let compares_folders = match nearest {
        Some(_) => !paths().all(is_in_checkout) && paths().any(may_be_a_folder),
        None => paths().any(|path| !context.entries(path.known().unwrap_or(path.known_folder())).is_empty()),
    };
    if compares_folders { Err(Obstacle::ComparesFolders) } else { Ok(()) }
}

/// Whether a line of settings holds a password or a token.
pub(crate) fn has_credentials(text: &str) -> bool {
    let has_login = |(before, after): (&str, &str)| {
        let login = after.split('/').next().unwrap_or_default().rsplit_once('@');
        login.is_some_and(|(login, _)| login.contains(':') || !before.ends_with("ssh"))
    };
    let lower = text.to_ascii_lowercase();
    text.split_once("://").is_some_and(has_login) || lower.contains("extraheader") || lower.contains("password")
}

struct Check<'c> {
    context: &'c CallContext<'c>,
    shows: &'c Shows,
    is_secret: fn(&str) -> bool,
    submodules: usize,
}

impl Check<'_> {
    fn exists(&self, path: &str) -> bool {
        self.context.settings_bytes(path) != FileBytes::Missing
    }

    /// Whether this is the root of a checkout.
    fn checkout(&mut self, root: &str) -> Result<bool, Obstacle> {
        let unreadable = || Obstacle::UnreadableSettings { root: root.into() };
        let file: &dyn Fn(&str) -> FileText = &|path| self.context.settings_file(path);
        let folders = Folders::of(root, file).ok_or_else(unreadable)?;
        let is_there = |path: String| self.exists(&path);
        if !is_there(format!("{}/HEAD", folders.own)) && !is_there(format!("{}/config", folders.common)) {
            // A `HEAD` may be a link to a branch that is yet to be made.
            let is_empty = self.context.entries(&folders.own).is_empty();
            return if is_empty { Ok(false) } else { Err(unreadable()) };
        }
        let config = self.context.git_config(root).ok_or_else(unreadable)?;
        let is_linked = folders.own != format!("{root}/.git");
        if let Some(setting) = config.settings().iter().find(|it| !is_quiet(it, is_linked)) {
            return Err(Obstacle::SettingRuns { name: short_name(setting), root: root.into() });
        }
        let is_login =
            |it: &Setting| short_name(it) != "http.extraheader" && has_credentials(&[&*it.name, &it.value].join(" "));
        if *self.shows == Shows::Settings && config.settings().iter().any(is_login) {
            return Err(Obstacle::Credentials { root: root.into() });
        }
        if matches!(self.shows, Shows::Changes { .. }) {
            self.hooks(root, &folders, &config)?;
        }
        if matches!(self.shows, Shows::Changes { .. } | Shows::Contents) {
            self.tracked_files(root, &folders, &config)?;
        }
        Ok(true)
    }

    /// A look at the files refreshes the index, which has a hook.
    fn hooks(&self, root: &str, folders: &Folders, config: &Config) -> Result<(), Obstacle> {
        let moved = config.settings().iter().filter(|it| it.name == "core.hookspath").map(|it| {
            match (it.value.strip_prefix("~/"), it.value.starts_with(['~', '%'])) {
                (Some(below), _) => Some(format!("{}/{below}", self.context.home().name)),
                (None, true) => None,
                (None, false) if it.value.starts_with('/') => Some(it.value.clone()),
                (None, false) => Some(format!("{root}/{}", it.value)),
            }
        });
        let mut all = moved.chain([Some(format!("{}/hooks", folders.common))]);
        match all.any(|folder| folder.is_none_or(|it| self.exists(&format!("{it}/post-index-change")))) {
            true => Err(Obstacle::IndexHook { root: root.into() }),
            false => Ok(()),
        }
    }

    fn tracked_files(&mut self, root: &str, folders: &Folders, config: &Config) -> Result<(), Obstacle> {
        let unreadable = || Obstacle::UnreadableIndex { root: root.into() };
        let bytes = match self.context.settings_bytes(&format!("{}/index", folders.own)) {
            FileBytes::Missing => return Ok(()),
            FileBytes::Unreadable(_) => return Err(unreadable()),
            FileBytes::Read(bytes) => bytes,
        };
        let is_long = config.settings().iter().any(|it| it.name == "extensions.objectformat" && it.value == "sha256");
        let shows_contents = matches!(self.shows, Shows::Contents | Shows::Changes { contents: true, .. });
        let (mut secret, mut submodules) = (None, Vec::new());
        let mut visit = |path: &str, is_submodule: bool| {
            if is_submodule {
                submodules.push(format!("{root}/{path}"));
            } else if shows_contents && secret.is_none() && (self.is_secret)(path) {
                secret = Some(Obstacle::TrackedSecret { path: format!("{root}/{path}") });
            }
        };
        each_path(&bytes, if is_long { 32 } else { 20 }, &mut visit).ok_or_else(unreadable)?;
        secret.map_or(Ok(()), Err)?;
        self.submodules += submodules.len();
        if self.submodules > MAX_SUBMODULES {
            return Err(Obstacle::TooManySubmodules { root: root.into() });
        }
        submodules.iter().try_for_each(|submodule| self.checkout(submodule).map(drop))
    }
}

/// Without its subsection, which may hold a URL with a password.
fn short_name(setting: &Setting) -> String {
    let mut parts = setting.name.split('.');
    format!("{}.{}", parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default())
}

/// `is_linked` if `.git` is a file, as in a submodule.
fn is_quiet(setting: &Setting, is_linked: bool) -> bool {
    let (name, value) = (short_name(setting), setting.value.as_str());
    let section = name.split('.').next().unwrap_or_default();
    let is_in = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
    let is_switch = ["", "true", "false", "yes", "no", "on", "off", "0", "1"].contains(&value);
    let is_pager = |command: &str| command.split_whitespace().next().is_some_and(|it| PAGERS.contains(&it));
    match name.as_str() {
        "core.fsmonitor" => is_switch,
        "diff.external" => false,
        _ if name == "core.pager" || section == "pager" => {
            let is_usual = value.split('|').all(is_pager) && !value.contains([';', '&', '$', '`', '>', '<', '\n']);
            is_switch || PAGERS.contains(&value) || (is_usual && !setting.is_the_checkouts)
        }
        _ if !setting.is_the_checkouts => true,
        // git quotes a line of it that it cannot use.
        "blame.ignorerevsfile" => value == ".git-blame-ignore-revs",
        "core.worktree" => is_linked,
        "filter.clean" | "filter.smudge" | "filter.process" => LFS_FILTERS.contains(&value),
        _ => is_in(QUIET_SECTIONS, section) || is_in(QUIET_SETTINGS, &name),
    }
}
