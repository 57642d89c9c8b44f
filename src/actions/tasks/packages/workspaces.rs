//! The packages of a monorepo that a flag selects.
//!
//! A call may read only so many files. So under `packages/*`, the package `@org/web` is first looked for in
//! `packages/web`, and only then in the manifests of all the others.

use yaml_rust2::parser::{Event, Parser};

use super::package::Package;
use crate::actions::limit::Limit;
use crate::actions::process::Process;
use crate::actions::tasks::file::{File, expanded, start_folder};
use crate::actions::tasks::text::{ancestors, as_typed, file_name, is_known, resolved};
use crate::text::fits_stars;

const UNLISTED: &str = "it is not known which packages of the workspace it runs in";

/// Half of the files that a call may read, so that the commands after this one are seen too.
const MAX_MEMBERS: usize = 16;

pub(super) struct Workspace {
    pub root: String,
    /// Where the command starts.
    start: String,
    patterns: Vec<String>,
    /// The patterns after a `!`, as absolute paths.
    left_out: Vec<String>,
}

impl Workspace {
    /// The nearest one at or above the process's folder, or the one that a flag names.
    pub fn nearest(process: &mut dyn Process, flag: Option<&str>) -> Result<Option<Self>, Limit> {
        let Some(start) = start_folder(process, flag)? else { return Ok(None) };
        for folder in ancestors(&start) {
            if let Some(workspace) = Self::at(process, folder)? {
                return Ok(Some(Self { start: start.clone(), ..workspace }));
            }
        }
        Ok(None)
    }

    /// The one whose root this is.
    pub fn at(process: &mut dyn Process, folder: &str) -> Result<Option<Self>, Limit> {
        let mut patterns = Vec::new();
        if let Some(file) = File::first_of(process, folder, &["pnpm-workspace.yaml"])? {
            process.spend(8 * file.text().len())?;
            patterns = listed_packages(file.text());
        } else if let Some(file) = File::first_of(process, folder, &["package.json", "deno.json", "deno.jsonc"])?
            && file.text().contains("\"workspace")
        {
            let json = Package::of(process, file)?.json;
            let lists = [json.get("workspaces"), json.get("workspaces").get("packages"), json.get("workspace")];
            patterns.extend(lists.iter().flat_map(|list| list.texts()).map(str::to_owned));
        }
        let left_out = patterns.iter().filter_map(|it| Some(resolved(folder, it.strip_prefix('!')?))).collect();
        patterns.retain(|pattern| !pattern.starts_with('!'));
        Ok((!patterns.is_empty()).then(|| Self {
            root: folder.to_owned(),
            start: folder.to_owned(),
            patterns,
            left_out,
        }))
    }

    /// The packages that the selectors name, or all if there are none. It notes those that cannot be found.
    pub fn select(process: &mut dyn Process, flag: Option<&str>, selectors: &[&str]) -> Result<Vec<Package>, Limit> {
        let Some(workspace) = Self::nearest(process, flag)? else {
            return process.unseen(UNLISTED).map(|()| Vec::new());
        };
        let selectors: Vec<_> = selectors.iter().map(|selector| as_typed(selector)).collect();
        let (excluded, included): (Vec<_>, Vec<_>) = selectors.iter().partition(|it| it.starts_with('!'));
        let mut packages = if included.is_empty() { workspace.members(process)? } else { Vec::new() };
        for selector in included {
            // `web...` is the package and those on which it depends.
            let plain = selector.trim_start_matches("...").trim_end_matches("...").trim_matches(['{', '}']);
            let mut found = Vec::from_iter(workspace.member(process, plain)?);
            if found.is_empty() {
                found = workspace.members(process)?;
                found.retain(|package| workspace.selects(plain, package));
            }
            if found.is_empty() || selector.contains("...") {
                process.unseen(UNLISTED)?;
            }
            packages.extend(found);
        }
        packages.retain(|package| !excluded.iter().any(|it| workspace.selects(it.trim_start_matches('!'), package)));
        Ok(packages)
    }

    pub fn members(&self, process: &mut dyn Process) -> Result<Vec<Package>, Limit> {
        let mut folders = Vec::new();
        for pattern in &self.patterns {
            // `**` is followed one folder down.
            let one_level = pattern.replace("**/*", "*").replace("**", "*");
            folders.extend(expanded(process, &resolved(&self.root, &one_level))?);
        }
        process.spend(16 * folders.len() * self.left_out.len())?;
        folders.retain(|folder| !self.left_out.iter().any(|pattern| fits_stars(pattern, folder)));
        let open = |folder: &String| Package::in_folder(process, folder).transpose();
        let packages: Vec<_> = folders.iter().filter_map(open).take(MAX_MEMBERS + 1).collect::<Result<_, _>>()?;
        let is_partly_listed = |pattern: &String| pattern.contains("**") || pattern.contains(['?', '[', '{']);
        if packages.len() > MAX_MEMBERS || self.patterns.iter().any(is_partly_listed) {
            process.unseen(UNLISTED)?;
        }
        Ok(packages)
    }

    /// By its name, with or without the scope, or by a folder that holds it.
    fn selects(&self, selector: &str, package: &Package) -> bool {
        let (name, path) = (package.name(), resolved(&self.start, selector));
        fits_stars(selector, name)
            || fits_stars(selector, file_name(name))
            || selector.contains('/') && ancestors(package.file.folder()).any(|folder| fits_stars(&path, folder))
    }

    fn member(&self, process: &mut dyn Process, selector: &str) -> Result<Option<Package>, Limit> {
        if is_glob(selector) || !is_known(selector) {
            return Ok(None);
        }
        let short = file_name(selector);
        // `@org/app-web` and `app-web` often live in `web`.
        let names = [Some(short), short.split_once('-').map(|(_, end)| end)];
        let mut folders = vec![self.root.clone()];
        for pattern in &self.patterns {
            let folder =
                |name| resolved(&self.root, &pattern.replace("**/*", "*").replace("**", "*").replace('*', name));
            folders.extend(names.into_iter().flatten().map(folder));
        }
        folders.dedup();
        for folder in folders.iter().filter(|_| !selector.starts_with(['.', '/'])) {
            let is_named = |package: &Package| package.name() == selector || file_name(package.name()) == selector;
            if let Some(package) = Package::in_folder(process, folder)?.filter(is_named) {
                return Ok(Some(package));
            }
        }
        Package::in_folder(process, &resolved(&self.start, selector))
    }
}

fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '[', '{'])
}

/// The list under `packages`. Read as events, since a tree could be made huge with aliases.
fn listed_packages(yaml: &str) -> Vec<String> {
    let mut parser = Parser::new_from_str(yaml);
    let events = std::iter::from_fn(|| parser.next_token().ok().map(|(event, _)| event));
    let list = events
        .take_while(|event| *event != Event::StreamEnd)
        .skip_while(|event| !matches!(event, Event::Scalar(key, ..) if key == "packages"))
        .skip(2);
    list.map_while(|event| if let Event::Scalar(pattern, ..) = event { Some(pattern) } else { None }).collect()
}
