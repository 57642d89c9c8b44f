//! What code does to the world: programs, files, the network and its own environment.

use super::{first, foreign};
use crate::actions::dotenv;
use crate::actions::process::{Child, Data};
use crate::actions::programs::{Arg, ExpandsTo};
use crate::actions::scripts::run::value::{List, Map, Source, Value, combinations};
use crate::actions::scripts::run::{Flow, Interpreter};
use crate::model::symbolic::{UNKNOWN, UNKNOWN_TEXT, symbolic};
use crate::model::{SymbolicStr, SymbolicText};
use crate::text::quote::json_string;

const MAX_COMMANDS: usize = 64;
/// The keys of the map that stands for a child which may yet be given input.
const STARTED: [&str; 5] = ["words", "shell", "cwd", "env", "printed"];

impl Interpreter<'_> {
    pub(super) fn effect(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        let [a, b, c, d, e] = first(arguments);
        Ok(Some(match name {
            "spawn" => self.spawn(a, b, [c, d, e])?,
            "command" => self.command(a, b, c)?,
            "write-if" if self.truth(b) != Some(false) => self.open(a, &text("a"))?,
            "write-if" => a.clone(),
            "system" => self.system(a, [b, &Value::Absent, c])?,
            "add-line" => self.fill(a, &text("\n"), true)?,
            "shell" => self.shell(a, &[], [b, c, d])?,
            "start" => {
                let printed = self.spawn(a, b, [c, d, e])?;
                let entries = STARTED.iter().zip([a, b, c, d, &printed]).map(|(name, it)| ((*name).into(), it.clone()));
                self.heap.map(Map { entries: entries.collect(), ..Map::default() })
            }
            "feed" => self.feed(a, b)?,
            "pipeline" => self.mapped(a, |interpreter, words| {
                interpreter.spawn(words, &Value::UNKNOWN, [b, &Value::Absent, &Value::Absent])
            })?,
            // The connection is an action already, and this adds which files go through it.
            "send" if !self.files_in(b).is_empty() => self.twin_sending(&[text("nc"), a.clone().or_unknown()], b)?,
            "send" => Value::UNKNOWN,
            "tool-shell" if self.launch.tools_are_decided => Value::UNKNOWN,
            "tool-shell" => self.shell(a, &[], [b, c, d])?,
            "tool-path" if self.launch.tools_are_decided => Value::Null,
            "tool-path" => self.builtin("expand-user", arguments)?,
            "open" => self.open(a, b)?,
            "read" => self.read(a)?,
            "write" => self.write(a, b, c.is_given())?,
            "text-of" => {
                Value::any(self.files(a).iter().map(|path| Value::Unknown(Source::File(path.as_symbolic().into()))))
                    .or_unknown()
            }
            "add-text" => self.fill(a, b, true)?,
            "set-input" => {
                let is_input = !matches!(b, Value::Number(1..));
                self.heap.set(
                    self.input,
                    if is_input { Value::Unknown(a.foreign_source()) } else { self.heap.get(self.input).clone() },
                );
                Value::Null
            }
            "input" => value_of(self.process.input()),
            "http" => self.http(a, b, c, d)?,
            "to-json" => self.query_as_json(a).map_or_else(|| self.unknown_from(arguments), Ok)?,
            "sql" => self.sql(a, b, c)?,
            // Such a format can hold code.
            "deserialise" => {
                if let Source::Foreign(program) = a.foreign_source()
                    && !program.is_one_of(&["base64", "gunzip"])
                {
                    self.evaluate(&Value::Unknown(Source::Foreign(program)))?;
                }
                Value::UNKNOWN
            }
            "get-variable" => self.variable_or(a, b)?,
            "set-variable" => self
                .set_entry(&self.environment.clone(), a, if b.is_given() { b } else { &Value::Null })
                .map(|()| b.clone())?,
            "load-settings" => self.load_settings(a)?,
            "environment" => self.environment.clone(),
            "copy-environment" => {
                let map = Map { rest: Some(Value::UNKNOWN), ..self.as_map(&self.environment) };
                self.heap.map(map)
            }
            _ => return Ok(None),
        }))
    }

    /// Null if it is unset.
    pub(super) fn environment_variable(&mut self, name: &SymbolicStr) -> Flow {
        if let Some(own) = name.known().and_then(|name| self.as_map(&self.environment).get(name).cloned()) {
            return Ok(own);
        }
        let value = if name.is_known() { self.process.variable(name)? } else { Some(UNKNOWN_TEXT.to_owned()) };
        Ok(value.map_or(Value::Null, |text| Value::text(&text)))
    }

    /// Reads a `.env` file into the environment, but for the variables that the call sets.
    fn load_settings(&mut self, path: &Value) -> Flow {
        let path = if path.is_given() { path.clone() } else { text(".env") };
        for file in self.files(&path) {
            if !self.process.exists(&file)? {
                continue;
            }
            self.locate();
            for script in self.process.load(&file)? {
                for (name, value) in dotenv::settings(&script.text, self.process)? {
                    if self.environment_variable(&name)?.known().is_none() {
                        self.set_entry(&self.environment.clone(), &Value::text(&name), &Value::text(&value))?;
                    }
                }
            }
        }
        Ok(Value::UNKNOWN)
    }

    fn variable_or(&mut self, name: &Value, default: &Value) -> Flow {
        let mut values = Vec::new();
        for name in name.texts() {
            let value = self.environment_variable(&name)?;
            let may_be_unset = value.choices().iter().any(|it| matches!(it, Value::Null | Value::Unknown(_)));
            values.extend((value != Value::Null || !default.is_given()).then_some(value));
            values.extend((may_be_unset && default.is_given()).then(|| default.clone()));
        }
        Ok(Value::any(values).or_unknown())
    }

    /// Each list of words that the values may make. A list among them gives its items.
    pub(super) fn word_lists(&mut self, values: &[Value]) -> Flow<Vec<Vec<Arg>>> {
        let mut lists = vec![List::default()];
        for value in values.iter().filter(|value| value.is_given()) {
            if self.heap.contents(value).iter().any(|it| matches!(it, Value::List(_))) {
                let tails = Value::any(self.heap.contents(value).into_iter().map(|it| match it {
                    Value::List(_) => it,
                    other => Value::List(List::of([other]).into()),
                }));
                lists = self.extended(&lists, &tails);
            } else {
                lists.iter_mut().for_each(|list| list.push(value.clone()));
            }
        }
        let mut all = Vec::new();
        for list in lists {
            let words = |value: &Value, expands_to| -> Vec<_> {
                self.flattened(value).texts().into_iter().map(|text| Arg { expands_to, ..Arg::new(text) }).collect()
            };
            let mut options: Vec<_> = list.items.iter().map(|item| words(item, ExpandsTo::OneWord)).collect();
            // Further items may all be there at once.
            options.extend(list.rest.iter().flat_map(|rest| words(rest, ExpandsTo::Matches)).map(|word| vec![word]));
            options.retain(|choices| !choices.is_empty());
            let bytes: usize = options.iter().flatten().map(|word| word.text.len() + size_of::<Arg>()).sum();
            let more = combinations(&options, &Arg::new(UNKNOWN_TEXT));
            self.process.spend(bytes * more.len())?;
            all.extend(more);
        }
        if all.len() > MAX_COMMANDS {
            self.unseen("a command can come out in too many ways")?;
            all.truncate(MAX_COMMANDS);
        }
        Ok(all)
    }

    /// Runs the command that does what a library's function does.
    pub(in crate::actions::scripts::run) fn twin(&mut self, words: &[Value]) -> Flow {
        self.programs(words, [&Value::Absent; 3])
    }

    fn programs(&mut self, words: &[Value], settings: [&Value; 3]) -> Flow {
        let children = self.children(settings);
        self.programs_in(words, children)
    }

    /// Runs a twin whose words stand for this data, which may hold the text of files.
    fn twin_sending(&mut self, words: &[Value], data: &Value) -> Flow {
        let (mut children, given_files) = (self.children([&Value::Absent; 3]), self.files_in(data));
        children.iter_mut().for_each(|child| child.given_files.clone_from(&given_files));
        self.programs_in(words, children)
    }

    /// The files whose text, or open handle, is in a value such as `{"doc": ("a", open(p))}`.
    fn files_in(&self, value: &Value) -> Vec<SymbolicText> {
        const MAX_VALUES: usize = 256;
        let (mut files, mut open) = (Vec::new(), self.heap.contents(value));
        for _ in 0..MAX_VALUES {
            let parts: Vec<Value> = match open.pop() {
                None => break,
                Some(Value::Unknown(Source::File(path))) => {
                    files.push((*path).to_owned());
                    continue;
                }
                Some(Value::Library(own)) if own.section.name == "file" => {
                    files.extend(self.files(&own.subject));
                    continue;
                }
                Some(Value::List(list)) => list.items.iter().take(MAX_VALUES).cloned().collect(),
                Some(Value::Map(map)) => map.entries.iter().take(MAX_VALUES).map(|(_, it)| it.clone()).collect(),
                Some(_) => continue,
            };
            open.extend(parts.iter().flat_map(|part| self.heap.contents(part)));
        }
        files
    }

    fn programs_in(&mut self, words: &[Value], children: Vec<Child>) -> Flow {
        let mut printed = Vec::new();
        for words in self.word_lists(words)? {
            for child in &children {
                let key = words.iter().map(|word| &*word.text).chain(child.folder.as_deref());
                printed.push(self.once(key, |interpreter| Ok(value_of(interpreter.process.run(&words, child)?)))?);
            }
        }
        Ok(Value::any(printed).or_unknown())
    }

    /// Reports an effect, unless an earlier round of the loop that is being summarised has.
    fn once<'k>(
        &mut self,
        key: impl IntoIterator<Item = &'k SymbolicStr>,
        run: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let start = self.site.bytes.start as u64;
        let key = key.into_iter().fold(start, |hash, text| hash.rotate_left(7) ^ text.fingerprint());
        if let Some(value) = self.loops.effects.get(&key) {
            return Ok(value.clone());
        }
        self.locate();
        let value = run(self)?;
        if self.loops.summary_start.is_some() {
            self.loops.effects.insert(key, value.clone());
        }
        Ok(value)
    }

    fn children(&mut self, [folder, variables, input]: [&Value; 3]) -> Vec<Child> {
        let mut all = self.as_map(&self.environment);
        all.extend(&self.as_map(variables));
        let text = |value: &Value| match value.texts().as_slice() {
            [] => None,
            [only] => Some(only.clone()),
            _ => Some(UNKNOWN_TEXT.to_owned()),
        };
        let variables: Vec<_> =
            all.entries.iter().map(|(name, it)| (SymbolicStr::literal(name).into_owned(), text(it))).collect();
        self.heap.work += variables.len();
        let input = if input.is_given() { input } else { self.heap.get(self.input) };
        let input = text(input).map(|text| Data { text, sources: input.foreign_source().programs() });
        let folders = if folder.is_given() { folder.texts() } else { vec![".".into()] };
        let folders = folders.iter().flat_map(|folder| self.placed(folder)).map(|it| Some(it).filter(|it| *it != "."));
        folders
            .take(16)
            .map(|folder| Child { folder, variables: variables.clone(), input: input.clone(), ..Child::default() })
            .collect()
    }

    /// The words of a program and its arguments, which may be left out before the options. A shell gets them as one text.
    fn command(&mut self, program: &Value, arguments: &Value, in_shell: &Value) -> Flow {
        let mut lists = vec![List::default()];
        for part in [program, arguments] {
            match self.heap.contents(part).first() {
                None | Some(Value::Map(_) | Value::Null) => {}
                Some(Value::List(_)) => lists = self.extended(&lists, part),
                Some(Value::Unknown(_)) if std::ptr::eq(part, arguments) => lists = self.extended(&lists, part),
                Some(_) => lists.iter_mut().for_each(|list| list.push(part.clone())),
            }
        }
        let words = self.heap.lists(lists);
        if self.truth(in_shell) == Some(false) { Ok(words) } else { self.builtin("join", &[Value::Absent, words]) }
    }

    /// One word is shell text, and several are a program's. A map before them holds variables.
    fn system(&mut self, words: &Value, [folder, _, input]: [&Value; 3]) -> Flow {
        let lists = self.as_lists(words);
        self.either(&lists, |interpreter, list| {
            let has_variables = matches!(interpreter.heap.contents(&list.at(0)).as_slice(), [Value::Map(_)]);
            let variables = if has_variables { list.at(0) } else { Value::Absent };
            let words = list.slice(Some(has_variables.into()), None);
            match (words.items.as_slice(), &words.rest) {
                ([only], None) => interpreter.spawn(only, &Value::UNKNOWN, [folder, &variables, input]),
                _ => interpreter.spawn(&Value::List(words.into()), &Value::Absent, [folder, &variables, input]),
            }
        })
    }

    /// Gives input to a child that has been started.
    fn feed(&mut self, child: &Value, input: &Value) -> Flow {
        let child = self.as_map(child);
        let [words, shell, folder, variables, printed] =
            STARTED.map(|name| child.get(name).cloned().unwrap_or_default());
        let tells_nothing =
            input.foreign_source() == Source::Plain && input.texts().iter().all(|it| it == UNKNOWN_TEXT);
        if tells_nothing { Ok(printed.or_unknown()) } else { self.spawn(&words, &shell, [&folder, &variables, input]) }
    }

    /// `words` is a list, or else one text: a program's name or, for a shell, its code.
    fn spawn(&mut self, words: &Value, in_shell: &Value, settings: [&Value; 3]) -> Flow {
        let choices = self.heap.contents(words);
        self.either(&choices, |interpreter, words| match (words, interpreter.truth(in_shell)) {
            (Value::List(list), Some(true)) => {
                interpreter.shell(&list.at(0), &list.slice(Some(1), None).items, settings)
            }
            (Value::List(list), _)
                if list.at(0).texts().iter().all(|name| name.starts_with(UNKNOWN))
                    && list.at(0).foreign_source() != Source::Plain =>
            {
                interpreter.evaluate(&Value::Unknown(list.at(0).foreign_source()))
            }
            (Value::Unknown(source @ Source::Foreign(_)), _) => interpreter.evaluate(&Value::Unknown(source.clone())),
            (Value::List(_), _) | (_, Some(false)) => interpreter.programs(std::slice::from_ref(words), settings),
            _ => interpreter.shell(words, &[], settings),
        })
    }

    fn shell(&mut self, code: &Value, arguments: &[Value], settings: [&Value; 3]) -> Flow {
        let arguments: Vec<_> = arguments.iter().map(|it| it.texts().pop().unwrap_or_default()).collect();
        let (children, mut printed) = (self.children(settings), Vec::new());
        for text in code.texts() {
            // A downloaded value within a command, such as a version, is a word and not code.
            let is_code = text.lines().any(|line| line.trim_start().starts_with(UNKNOWN));
            let fed_by = if is_code { code.foreign_source().programs() } else { Vec::new() };
            for child in &children {
                let child = Child { fed_by: fed_by.clone(), arguments: arguments.clone(), ..child.clone() };
                let key = [&*text].into_iter().chain(child.folder.as_deref());
                printed.push(self.once(key, |interpreter| Ok(value_of(interpreter.process.shell(&text, &child)?)))?);
            }
        }
        Ok(Value::any(printed).or_unknown())
    }

    /// The files that a value may name. A number is a descriptor, and an object is open already.
    fn files(&self, path: &Value) -> Vec<SymbolicText> {
        let is_path = |choice: &&Value| match choice {
            Value::Library(own) => !matches!(own.section.name, "file" | "stdin" | "response"),
            other => !matches!(other, Value::Number(_)),
        };
        let texts = Value::any(path.choices().iter().filter(is_path)).texts();
        let texts =
            texts.iter().filter(|text| !text.is_empty()).map(|text| text.strip_prefix("file://").unwrap_or(text));
        texts.flat_map(|text| self.placed(text)).take(MAX_COMMANDS).collect()
    }

    fn read(&mut self, path: &Value) -> Flow {
        let mut texts = Vec::new();
        if path.choices().iter().any(|it| *it == Value::Number(0) || it.known() == Some("/dev/stdin")) {
            return Ok(value_of(self.process.input()));
        }
        for path in self.files(path) {
            texts.push(self.once([SymbolicStr::constant("<"), &path], |interpreter| {
                Ok(match value_of(interpreter.process.read(&path)?) {
                    Value::Unknown(Source::Plain) => Value::Unknown(Source::File(path.as_symbolic().into())),
                    value => value,
                })
            })?);
        }
        Ok(Value::any(texts).or_unknown())
    }

    fn write(&mut self, path: &Value, text: &Value, append: bool) -> Flow {
        for path in self.files(path) {
            self.once([SymbolicStr::constant(">"), &path], |interpreter| {
                Ok(interpreter.process.write(&path).map(|()| Value::Null)?)
            })?;
        }
        self.fill(path, &text.clone().or_unknown(), append)
    }

    fn fill(&mut self, path: &Value, text: &Value, append: bool) -> Flow {
        let (mut texts, sources) = (text.texts(), text.foreign_source().programs());
        let text = texts.pop().filter(|_| texts.is_empty()).unwrap_or_else(|| UNKNOWN_TEXT.to_owned());
        let opened = |choice: &Value| match choice {
            Value::Library(own) if own.section.name == "file" => own.subject.clone(),
            other => other.clone(),
        };
        for path in self.files(&Value::any(path.choices().iter().map(opened))) {
            self.process.fill(&path, Data { text: text.clone(), sources: sources.clone() }, append)?;
        }
        Ok(Value::Null)
    }

    /// The mode is letters as `fopen` takes them. One that is not known may write.
    fn open(&mut self, path: &Value, mode: &Value) -> Flow {
        let modes = match mode {
            Value::Absent | Value::Null | Value::Number(0) => vec!["r".into()],
            Value::Number(_) => vec!["r+".into()],
            letters => letters.texts(),
        };
        let has = |letters: &str| {
            modes.iter().any(|mode| mode.has_unknown() || mode.before(':').contains(|c| letters.contains(c)))
        };
        if has("r+") {
            self.read(path)?;
        }
        if has("wax+") {
            self.write(path, &Value::text(SymbolicStr::constant("")), !has("wx"))?;
        }
        Ok(path.clone())
    }

    /// `request` is a URL, or a map that describes one. A relative URL is taken from `base`.
    fn http(&mut self, method: &Value, request: &Value, data: &Value, base: &Value) -> Flow {
        let request = if let Value::Library(own) = request { &own.subject } else { request };
        let described = self.as_map(request);
        let field = |names: &[&str], given: &Value| {
            let described = names.iter().find_map(|name| described.get(name));
            if given.is_given() { given.clone() } else { described.cloned().unwrap_or_default() }
        };
        let url = match (described.get("url"), described.get("hostname").or(described.get("host"))) {
            (Some(url), _) => url.clone(),
            (None, Some(host)) => {
                self.builtin("concat", &[text("http://"), host.clone(), field(&["path"], &Value::Absent)])?
            }
            (None, None) => request.clone(),
        };
        let url = self.builtin("url", &[url, base.clone()])?;
        let (method, data) = (field(&["method"], method), field(&["data", "body"], data));
        let mut words = vec![text("curl")];
        if method.is_given() {
            words.extend([text("-X"), self.builtin("upper", &[method])?]);
        }
        if data.is_given() {
            let body = self.query_as_json(&data).unwrap_or_else(|| data.clone());
            words.extend([text("--data-raw"), self.builtin("text", &[body])?]);
        }
        words.extend([text("--url"), url]);
        self.twin_sending(&words, &data)
    }

    /// Of a map that is sent as JSON, only a query in GraphQL or SQL matters.
    fn query_as_json(&self, data: &Value) -> Option<Value> {
        let map = self.as_map(data);
        let query = map.get("query").or(map.get("sql"))?;
        let as_json = |text: &SymbolicText| {
            let quoted = text.quoted(json_string);
            Value::sourced(&symbolic!["{\"query\":", quoted, ",\"", UNKNOWN, "\":0}"], query.foreign_source())
        };
        let texts = query.texts();
        texts.iter().any(|text| *text != *UNKNOWN_TEXT).then(|| Value::any(texts.iter().map(as_json)))
    }

    /// A connection string picks the client, if it can. A database in memory holds nothing to lose.
    fn sql(&mut self, client: &Value, database: &Value, statement: &Value) -> Flow {
        let statement = self
            .as_map(statement)
            .entries
            .iter()
            .find(|(key, _)| matches!(&**key, "text" | "sql"))
            .map_or(statement.clone(), |(_, it)| it.clone());
        let statements =
            Value::any(statement.texts().iter().filter(|it| *it != UNKNOWN_TEXT).map(|it| Value::text(it)));
        let databases = if database.is_given() { database.texts() } else { vec![UNKNOWN_TEXT.to_owned()] };
        for database in databases.iter().filter(|_| statements.is_given()) {
            let (scheme, place) = database.split_once("://").unwrap_or((SymbolicStr::constant(""), database));
            let client = match scheme.before('+').known() {
                Some("sqlite" | "duckdb") => "sqlite3",
                Some("mysql" | "mariadb") => "mysql",
                _ => client.known().unwrap_or_default(),
            };
            let words = match client {
                "sqlite3" if place.is_empty() || place.contains(":memory:") || place.contains("mode=memory") => {
                    continue;
                }
                "sqlite3" => vec![
                    text("sqlite3"),
                    Value::text(place.strip_prefix('/').filter(|_| !scheme.is_empty()).unwrap_or(place)),
                ],
                "mysql" => vec![text("mysql"), text("-e")],
                _ if *database == UNKNOWN_TEXT => vec![text("psql"), text("-c")],
                _ => vec![text("psql"), Value::text(&symbolic!["--dbname=", database]), text("-c")],
            };
            self.twin(&[words, vec![statements.clone()]].concat())?;
        }
        Ok(Value::UNKNOWN)
    }
}

fn text(constant: &'static str) -> Value {
    Value::text(SymbolicStr::constant(constant))
}

/// A program may fail, or print more than its rule says, so its output is never empty for sure.
fn value_of(data: Data) -> Value {
    Value::sourced(if data.text.is_empty() { UNKNOWN_TEXT } else { &data.text }, foreign(&data.sources))
}
