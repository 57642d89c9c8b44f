//! Which module may use which. Tests, and entry points for fuzzing, may use any.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::string_slice,
    reason = "a failure should fail the test"
)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// Each stage may use only those before it. `api` is the crate's public face.
const STAGES: [&str; 13] = [
    "text",
    "model",
    "actions",
    "compiler",
    "eval",
    "sys",
    "runtime",
    "authoring",
    "hosts",
    "mcp",
    "lsp",
    "cli",
    "api",
];
/// What the stages before `sys` must be handed, so that tests and replay decide as a hook does.
const IMPURE: &str = r"std::(fs|env|process|net)\b|(Timestamp|SystemTime)::now|std(out|err)\(";

type ModulePath = Vec<String>;

struct Module {
    is_folder: bool,
    /// Without comments, strings and tests.
    code: String,
}

static MODULES: LazyLock<BTreeMap<ModulePath, Module>> = LazyLock::new(|| {
    let mut found = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs"), Vec::new(), &mut found);
    found
});

/// With ASCII classes, which are much quicker to build and to run.
fn regex(pattern: &str) -> Regex {
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9A-Za-z_]")).unwrap()
}

/// Follows `mod` lines, so a module under `#[cfg(test)]` is never met.
fn read(file: &Path, path: ModulePath, found: &mut BTreeMap<ModulePath, Module>) {
    static CHILD: LazyLock<Regex> = LazyLock::new(|| regex(r"\bmod (\w+);"));
    static MOVED: LazyLock<Regex> = LazyLock::new(|| regex(r#"#\[path = "(.*)"\]\n.*mod (\w+);"#));
    let source = std::fs::read_to_string(file).unwrap();
    let code = product_code(&source);
    let is_root = file.ends_with("mod.rs") || path.is_empty();
    let folder = if is_root { file.parent().unwrap().to_owned() } else { file.with_extension("") };
    let children: Vec<_> = CHILD.captures_iter(&code).map(|found| found[1].to_owned()).collect();
    for child in &children {
        let moved = MOVED.captures_iter(&source).find(|found| found[2] == *child).map(|found| found[1].to_owned());
        let file = [moved.unwrap_or(format!("{child}.rs")), format!("{child}/mod.rs")].map(|name| folder.join(name));
        read(file.iter().find(|file| file.exists()).unwrap(), [&path[..], std::slice::from_ref(child)].concat(), found);
    }
    found.insert(path, Module { is_folder: !children.is_empty(), code });
}

fn product_code(source: &str) -> String {
    static TEXT: LazyLock<Regex> =
        LazyLock::new(|| regex(r##"//.*|r#"(?s:.*?)"#|\br"[^"]*"|'(\\.|[^'\\])'|"(\\(?s:.)|[^"\\])*""##));
    static FOR_TESTS: LazyLock<Regex> = LazyLock::new(|| regex(r"#\[cfg\((any\(|all\()?test\b[^\]]*\]"));
    let mut code = TEXT.replace_all(source, "").into_owned();
    while let Some(attribute) = FOR_TESTS.find(&code).map(|found| found.range()) {
        let mut depth = 0;
        let length = code[attribute.end..].find(|c| {
            depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
            depth < 0 || depth == 0 && ";}".contains(c)
        });
        code.replace_range(attribute.start..=attribute.end + length.unwrap(), "");
    }
    code
}

/// `a::{b, c::{d}}` is `a::b` and `a::c::d`.
fn expanded(tree: &str) -> Vec<ModulePath> {
    let (mut paths, mut path, mut starts) = (Vec::new(), Vec::<String>::new(), vec![0]);
    let spaced = tree.replace("::", " ").replace('{', " { ").replace('}', " , } ").replace(',', " , ") + " ,";
    for word in spaced.split_whitespace() {
        let start = *starts.last().unwrap();
        match word {
            "{" => starts.push(path.len()),
            "}" => {
                starts.pop();
                path.truncate(*starts.last().unwrap());
            }
            "," if path.len() > start => {
                paths.push(path.clone());
                path.truncate(start);
            }
            "," | "self" => {}
            name => path.push(name.to_owned()),
        }
    }
    paths
}

/// Each module with a module that it uses. A name that is exported again counts where it is defined.
fn uses(modules: &BTreeMap<ModulePath, Module>) -> BTreeSet<(ModulePath, ModulePath)> {
    let absolute = |from: &ModulePath, path: ModulePath| {
        let ups = path.iter().take_while(|name| *name == "super").count();
        if path[0] == "crate" { path[1..].to_vec() } else { [&from[..from.len() - ups], &path[ups..]].concat() }
    };
    let (import, inline) = (regex(r"\buse ([^;]*);"), regex(r"\b((crate|super)(::\w+)+)"));
    let mut named = BTreeMap::new();
    for (from, module) in modules {
        let rest = import.replace_all(&module.code, "");
        let trees = import.captures_iter(&module.code).chain(inline.captures_iter(&rest));
        let paths = trees.flat_map(|tree| expanded(&tree[1])).filter(|path| {
            ["crate", "super"].contains(&path[0].as_str()) || modules.contains_key(&[from, &path[..1]].concat())
        });
        named.insert(from.clone(), paths.map(|path| absolute(from, path)).collect::<Vec<_>>());
    }
    let home = |path: &ModulePath| {
        let (mut path, mut seen) = (path.clone(), BTreeSet::new());
        loop {
            let depth = (0..=path.len()).rfind(|&depth| modules.contains_key(&path[..depth])).unwrap();
            let is_source = |other: &&ModulePath| other.last() == path.get(depth) && other[..] != path[..=depth];
            match named[&path[..depth]].iter().filter(|_| depth < path.len()).find(is_source) {
                Some(source) if seen.insert(source) => path = source.clone(),
                _ => return path[..depth].to_vec(),
            }
        }
    };
    named.iter().flat_map(|(from, paths)| paths.iter().map(|path| (from.clone(), home(path)))).collect()
}

#[test]
fn each_stage_uses_only_those_before_it() {
    let modules = &*MODULES;
    let stages: BTreeSet<_> = modules.keys().filter_map(|path| Some(path.first()?.as_str())).collect();
    assert_eq!(stages, STAGES.into());
    let row = |path: &ModulePath| STAGES.iter().position(|stage| path.first().is_some_and(|it| it == stage));
    let uses = uses(modules);
    assert!(uses.iter().any(|(from, to)| from[..] == ["cli", "hook"] && to[..] == ["runtime", "engine"]));
    let upward = uses.iter().filter(|(from, to)| !from.is_empty() && row(to) > row(from));
    let upward: Vec<_> = upward.map(|(from, to)| format!("{} uses {}", from.join("::"), to.join("::"))).collect();
    assert!(upward.is_empty(), "{upward:#?}");
}

/// The files of one folder are one unit, and may well use each other.
#[test]
fn no_folder_is_in_a_cycle() {
    let modules = &*MODULES;
    let mut edges = BTreeMap::<ModulePath, BTreeMap<ModulePath, String>>::new();
    for (from, to) in uses(modules) {
        let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
        if shared < from.len().min(to.len()) {
            let reason = format!("{} uses {}", from.join("::"), to.join("::"));
            edges.entry(from[..=shared].to_vec()).or_default().insert(to[..=shared].to_vec(), reason);
        }
    }
    let mut cycles = Vec::new();
    for start in edges.keys().filter(|path| modules[*path].is_folder) {
        let (mut seen, mut open) = (BTreeSet::new(), std::collections::VecDeque::from([(start, Vec::new())]));
        while let Some((module, way)) = open.pop_front() {
            if module == start && !way.is_empty() {
                cycles.push(way);
                break;
            }
            let next = edges.get(module).into_iter().flatten().filter(|(next, _)| seen.insert(*next));
            open.extend(next.map(|(next, reason)| (next, [&way[..], &[reason]].concat())));
        }
    }
    assert!(cycles.is_empty(), "{cycles:#?}");
}

/// The modules outside these stages in which a pattern is found.
fn found_outside(stages: &[&str], pattern: &str) -> Vec<String> {
    let pattern = regex(pattern);
    let (inside, outside): (Vec<_>, Vec<_>) = MODULES
        .iter()
        .filter(|(_, module)| pattern.is_match(&module.code))
        .partition(|(path, _)| path.first().is_some_and(|stage| stages.contains(&stage.as_str())));
    assert!(!inside.is_empty(), "the pattern fits nothing");
    outside.iter().map(|(path, _)| path.join("::")).collect()
}

#[test]
fn all_unix_calls_are_in_sys() {
    assert_eq!(found_outside(&["sys"], r"\bnix::|\bos::(unix|fd|linux)\b|\blibc::"), [""; 0]);
}

#[test]
fn the_stages_before_sys_are_pure() {
    let sys = STAGES.iter().position(|stage| *stage == "sys").unwrap();
    assert_eq!(found_outside(&STAGES[sys..], IMPURE), [""; 0]);
}

#[test]
fn only_the_command_line_prints() {
    assert_eq!(found_outside(&["cli"], r"\bstderr\(\)|\be?print(ln)?!"), [""; 0]);
}
