//! Running code: the main file, the files that it imports, and text that it evaluates.

use std::rc::Rc;

use foldhash::HashMap;

use super::value::{Map, ScopeId, Source, Value};
use super::variables::Kind;
use super::{Flow, Interpreter, Stop};
use crate::actions::process::Script;
use crate::actions::scripts::first_existing;
use crate::actions::scripts::ir::{Expr, Site};
use crate::actions::scripts::tree::UNPARSED;
use crate::model::symbolic::symbolic;
use crate::model::{SymbolicStr, SymbolicText};

/// What parsing a byte costs, in bytes of the process's budget.
const PARSE_COST: usize = 32;
/// A script's helpers are followed, but not all of the project that it is part of. That would use up what the call
/// may read, and leave the rest of the script itself unseen.
const MAX_IMPORTED_FILES: usize = 12;
const MAX_IMPORTED_BYTES: usize = 96 << 10;

/// A text that is running.
pub(super) struct Code {
    pub script: Script,
    pub is_main: bool,
    /// A map whose `exports` the code fills.
    pub module: Value,
}

#[derive(Default)]
pub(super) struct Modules {
    /// By path.
    loaded: HashMap<SymbolicText, Rc<Loaded>>,
    bytes: usize,
    pub roots: Vec<SymbolicText>,
    /// The packages around imported modules, each with the importing file's folder.
    packages: Vec<(SymbolicText, SymbolicText)>,
    /// Keeps each function alive, since they are told apart by their addresses.
    trees: Vec<Rc<Expr>>,
}

struct Loaded {
    scope: ScopeId,
    module: Value,
}

impl Interpreter<'_> {
    pub(super) fn main(&mut self, script: &Script) -> Flow<()> {
        let module = self.new_module();
        self.scope =
            self.new_scope(None, Kind::Module, Rc::new(Code { script: script.clone(), is_main: true, module }));
        self.modules.roots = [self.code_folder()].into_iter().chain(self.launch.roots.iter().cloned()).collect();
        for file in &self.launch.settings {
            self.builtin("load-settings", &[Value::text(file)])?;
        }
        for name in &self.launch.preloads {
            self.import_from(SymbolicStr::constant("."), name)?;
        }
        if let Some(name) = &self.launch.module {
            self.note_package(SymbolicStr::constant("."), name);
        }
        if let Err(Stop::Limit(limit)) = self.run_code(script) {
            return Err(limit.into());
        }
        self.run_commands()?;
        self.remaining_functions()?;
        // They run first in truth. But one often imports all of its package, which would leave nothing for the helpers.
        while let Some((folder, name)) = self.modules.packages.pop() {
            self.note_package(&folder, &name);
            if let Some(file) = self.module_file(&folder, &name)? {
                self.import_file(&file)?;
            }
        }
        Ok(())
    }

    /// Python runs `a/__init__.py` for the module `a.b`.
    fn note_package(&mut self, folder: &SymbolicStr, module: &SymbolicStr) {
        let name = module.rsplit_once('.').map_or(SymbolicStr::constant(""), |(name, _)| name);
        let package = (folder.to_owned(), name.to_owned());
        let is_new = self.modules.packages.len() < MAX_IMPORTED_FILES && !self.modules.packages.contains(&package);
        if is_new && !self.dialect.is_javascript && !name.trim_start_matches('.').is_empty() {
            self.modules.packages.push(package);
        }
    }

    pub(super) fn code(&self) -> Option<&Code> {
        self.scopes.get(self.scope).map(|scope| &*scope.code)
    }

    pub(super) fn is_main(&self, scope: ScopeId) -> bool {
        self.scopes.get(scope).is_some_and(|scope| scope.code.is_main)
    }

    fn code_folder(&self) -> SymbolicText {
        let path = self.code().and_then(|code| code.script.path.as_ref());
        path.and_then(|path| path.text().rsplit_once('/')).map_or(".".into(), |(folder, _)| symbolic![folder, "/"])
    }

    fn new_module(&mut self) -> Value {
        let exports = self.heap.map(Map::default());
        self.heap.map(Map { entries: vec![("exports".into(), exports)], ..Map::open() })
    }

    fn run_code(&mut self, script: &Script) -> Flow {
        self.site = Site::default();
        self.process.spend(1024 + PARSE_COST * script.text.len())?;
        let Some(tree) = (self.dialect.lower)(script).map(Rc::new) else { return self.unseen(UNPARSED) };
        self.modules.trees.push(tree.clone());
        self.eval(&tree)
    }

    /// The module of this name: the library's, or a file of the project. `None` if it is neither.
    pub(super) fn import(&mut self, name: &SymbolicStr) -> Flow<Option<Value>> {
        self.import_from(&self.code_folder(), name)
    }

    fn import_from(&mut self, folder: &SymbolicStr, name: &SymbolicStr) -> Flow<Option<Value>> {
        let Some(known) = name.known() else { return self.unseen("the module that it loads is unknown").map(Some) };
        let module = self.library_module(known);
        let may_be_own =
            module.is_none() || self.typed_member(known, &Value::Absent, &"<common-name>".into())?.is_some();
        if may_be_own && let Some(file) = self.module_file(folder, name)? {
            self.note_package(folder, name);
            return self.import_file(&file).map(Some);
        }
        if module.is_some() {
            // Importing it may be all that it takes.
            self.typed_member(known, &Value::Absent, &"<import>".into())?;
        }
        Ok(module)
    }

    fn module_file(&mut self, folder: &SymbolicStr, name: &SymbolicStr) -> Flow<Option<SymbolicText>> {
        Ok(first_existing((self.dialect.module_files)(name, folder, &self.modules.roots), self.process)?)
    }

    /// Runs a module of the project as the main one.
    pub(super) fn run_module(&mut self, name: &SymbolicStr) -> Flow {
        let folder = self.code_folder();
        let package = self.module_file(&folder, &symbolic![name, ".__main__"])?;
        let file = if package.is_some() { package } else { self.module_file(&folder, name)? };
        file.map_or(Ok(Value::UNKNOWN), |file| self.run_file(&file, true))
    }

    pub(super) fn import_file(&mut self, file: &SymbolicStr) -> Flow {
        let key = crate::model::path::normalise(&symbolic!["/", file]);
        if !self.modules.loaded.contains_key(&key) {
            if self.modules.loaded.len() >= MAX_IMPORTED_FILES || self.modules.bytes >= MAX_IMPORTED_BYTES {
                return self.unseen("it imports too much to follow");
            }
            self.locate();
            for script in self.process.load(file)? {
                self.modules.bytes += script.text.len();
                let module = self.new_module();
                let code = Code { script: script.clone(), is_main: false, module: module.clone() };
                let scope = self.new_scope(None, Kind::Module, Rc::new(code));
                self.modules.loaded.insert(key.clone(), Rc::new(Loaded { scope, module }));
                self.apart(scope, &script)?;
            }
        }
        match self.modules.loaded.get(&key).cloned() {
            Some(loaded) if self.dialect.is_javascript => self.member(&loaded.module, &"exports".into()),
            Some(loaded) => Ok(Value::Module(loaded.scope)),
            None => Ok(Value::UNKNOWN),
        }
    }

    /// Runs code whose errors and jumps do not end the code around it, as far as we can be sure.
    fn apart(&mut self, scope: ScopeId, script: &Script) -> Flow {
        let loops = std::mem::take(&mut self.loops.open);
        let outcome = self.in_scope(scope, |interpreter| interpreter.run_code(script));
        self.loops.open = loops;
        if let Err(Stop::Left) = outcome { Ok(Value::UNKNOWN) } else { outcome }
    }

    /// `eval`: runs the value as code, among the current variables.
    pub(super) fn evaluate(&mut self, code: &Value) -> Flow {
        self.either(code.choices(), |interpreter, code| {
            let source = code.foreign_source();
            match code {
                Value::Unknown(Source::File(path)) => return interpreter.run_file(path, true),
                Value::Text(text, _) if text.is_known() => {}
                Value::Function(_) => return interpreter.call_with(code, []),
                _ => {
                    interpreter.locate();
                    interpreter.process.runs_unknown(&source.programs())?;
                }
            }
            let Value::Text(text, _) = code else { return Ok(Value::Unknown(source)) };
            interpreter.include(&Script { path: None, text: text.clone() }, true)
        })
    }

    pub(super) fn run_file(&mut self, path: &SymbolicStr, is_main: bool) -> Flow {
        self.locate();
        let scripts = self.process.load(path)?;
        self.either(&scripts, |interpreter, script| interpreter.include(script, is_main))
    }

    fn include(&mut self, script: &Script, is_main: bool) -> Flow {
        let Some(around) = self.code() else { return Ok(Value::UNKNOWN) };
        let code = Code { script: script.clone(), is_main: is_main && around.is_main, module: around.module.clone() };
        let scope = self.new_scope(Some(self.scope), Kind::Block, Rc::new(code));
        self.apart(scope, script)
    }
}
