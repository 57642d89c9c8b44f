//! Runs as much Starlark as rules files use, and notes the calls of functions that the file does not define.
//!
//! That is strings, lists, dictionaries, variables, `+`, `if`, `for`, comprehensions and functions. Starlark's syntax is
//! a part of Python's, so Python's parser reads it. No value ever changes, so a statement that would change one, or that
//! does anything else, is reported, and the variables that it may have touched are forgotten.

use std::ops::ControlFlow;
use std::rc::Rc;

use foldhash::HashMap;
use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use crate::authoring::import::entry::{ImportError, MAX_RULES};

const MAX_DEPTH: usize = 48;
/// One for each expression, and for each byte or element that is made.
const MAX_STEPS: usize = 20_000_000;
const STEPS_AN_EXPRESSION: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Value {
    None,
    Bool(bool),
    Text(Rc<str>),
    /// Or a tuple, with how deep it is nested and how much it holds in all.
    List(Rc<[Value]>, Extent),
    /// Pairs, as a list.
    Dictionary(Box<Value>),
}

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Extent {
    depth: usize,
    size: usize,
}

impl Value {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Self::List(items, _) = self { Some(items) } else { None }
    }

    pub fn list(items: Vec<Self>) -> Self {
        let add = |all: Extent, one: Extent| Extent { depth: all.depth.max(one.depth + 1), size: all.size + one.size };
        let extent = items.iter().map(Self::extent).fold(Extent { depth: 1, size: 1 }, add);
        Self::List(items.into(), extent)
    }

    fn extent(&self) -> Extent {
        match self {
            Self::Text(text) => Extent { depth: 0, size: 1 + text.len() },
            Self::List(_, extent) => *extent,
            Self::Dictionary(pairs) => pairs.extent(),
            Self::None | Self::Bool(_) => Extent { depth: 0, size: 1 },
        }
    }

    fn is_true(&self) -> bool {
        if let Self::Bool(value) = self { *value } else { self.extent().size > 1 }
    }

    /// What a loop goes through.
    fn elements(&self) -> Option<Vec<Self>> {
        match self {
            Self::Dictionary(pairs) => pairs.items()?.iter().map(|pair| pair.items()?.first().cloned()).collect(),
            _ => self.items().map(<[Self]>::to_vec),
        }
    }

    fn at(&self, key: &Self) -> Option<Self> {
        let Self::Dictionary(pairs) = self else { return None };
        pairs.items()?.iter().filter_map(Self::items).rfind(|pair| pair.first() == Some(key))?.last().cloned()
    }
}

/// Each with its keyword, if it has one.
pub(super) type Arguments = Vec<(Option<String>, Value)>;

#[derive(Debug)]
pub(super) enum Event {
    Call {
        function: String,
        arguments: Arguments,
    },
    /// A statement that could not be followed to its end.
    Unfollowed,
}

/// What the file does, each with the line and the text of its statement.
pub(super) fn run(text: &str) -> Result<Vec<(usize, &str, Event)>, ImportError> {
    let invalid = |line: usize| ImportError::At { line, cause: "this is not the Starlark of Codex's rules".into() };
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).map_err(|it| ImportError::Whole(it.to_string()))?;
    // Recovering from an error can take very long, and the file is refused in any case.
    let mut reached = 0;
    let mut progress = |state: &ParseState| {
        reached = state.current_byte_offset();
        if state.has_error() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut progress)));
    let tree = tree.ok_or_else(|| invalid(1 + text.bytes().take(reached).filter(|byte| *byte == b'\n').count()))?;
    let mut fault = tree.root_node();
    if fault.has_error() {
        while let Some(child) = fault.children(&mut fault.walk()).find(Node::has_error) {
            fault = child;
        }
        return Err(invalid(fault.start_position().row + 1));
    }
    let mut interpreter = Interpreter { text, ..Interpreter::default() };
    for statement in parts(tree.root_node()) {
        interpreter.statement = Some(statement);
        if interpreter.execute(statement).is_none() {
            interpreter.locals.clear();
            interpreter.forget(statement);
            interpreter.note(Event::Unfollowed);
        }
        if interpreter.events.len() > MAX_RULES {
            return Err(ImportError::TooManyRules);
        }
        if interpreter.steps > MAX_STEPS {
            let cause = format!("running the file passes the limit of {MAX_STEPS} steps");
            return Err(ImportError::At { line: statement.start_position().row + 1, cause });
        }
    }
    Ok(interpreter.events)
}

fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// `Break` is a `return`.
type Flow = ControlFlow<Value>;

/// Its methods give `None` for what they cannot follow.
#[derive(Default)]
struct Interpreter<'s, 't> {
    text: &'s str,
    globals: HashMap<&'s str, Value>,
    /// Of the functions that are running.
    locals: Vec<HashMap<&'s str, Value>>,
    functions: HashMap<&'s str, Node<'t>>,
    statement: Option<Node<'t>>,
    events: Vec<(usize, &'s str, Event)>,
    steps: usize,
    depth: usize,
}

impl<'s, 't> Interpreter<'s, 't> {
    fn source(&self, node: Node<'_>) -> &'s str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn note(&mut self, event: Event) {
        let place = self.statement.map(|node| (node.start_position().row + 1, self.source(node)));
        self.events.extend(place.map(|(line, source)| (line, source, event)));
    }

    fn forget(&mut self, statement: Node<'t>) {
        let mut open = vec![statement];
        while let Some(node) = open.pop() {
            for target in ["left", "object", "value"].into_iter().filter_map(|field| node.child_by_field_name(field)) {
                if !matches!(node.kind(), "keyword_argument" | "binary_operator" | "pair") {
                    self.globals.remove(self.source(target));
                }
            }
            // A function may change whatever it sees.
            if self.functions.contains_key(self.source(node)) {
                self.globals.retain(|_, value| value.extent().depth == 0);
            }
            open.extend(parts(node));
        }
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        (self.depth, self.steps) = (self.depth + 1, self.steps + STEPS_AN_EXPRESSION);
        let may_go_on = self.depth <= MAX_DEPTH && self.steps <= MAX_STEPS && self.events.len() <= MAX_RULES;
        let result = if may_go_on { work(self) } else { None };
        self.depth -= 1;
        result
    }

    fn execute(&mut self, node: Node<'t>) -> Option<Flow> {
        self.nested(|interpreter| interpreter.step(node))
    }

    fn step(&mut self, node: Node<'t>) -> Option<Flow> {
        let field = |name| node.child_by_field_name(name);
        match node.kind() {
            "block" | "expression_statement" | "else_clause" => {
                for part in parts(node) {
                    if let Flow::Break(value) = self.execute(part)? {
                        return Some(Flow::Break(value));
                    }
                }
            }
            "assignment" => {
                let value = self.value(field("right")?)?;
                self.bind(field("left")?, value)?;
            }
            "augmented_assignment" if self.source(field("operator")?) == "+=" => {
                let value = sum(&self.value(field("left")?)?, &self.value(field("right")?)?)?;
                self.bind(field("left")?, value)?;
            }
            "function_definition" if self.locals.is_empty() => {
                self.functions.insert(self.source(field("name")?), node);
            }
            "for_statement" => {
                for element in self.value(field("right")?)?.elements()? {
                    self.bind(field("left")?, element)?;
                    if let Flow::Break(value) = self.execute(field("body")?)? {
                        return Some(Flow::Break(value));
                    }
                }
            }
            "if_statement" => {
                let others: Vec<_> = node.children_by_field_name("alternative", &mut node.walk()).collect();
                for branch in [node].into_iter().chain(others) {
                    match branch.child_by_field_name("condition") {
                        Some(condition) if !self.value(condition)?.is_true() => {}
                        Some(_) => return self.execute(branch.child_by_field_name("consequence")?),
                        None => return self.execute(branch),
                    }
                }
            }
            "return_statement" => {
                let value = parts(node).first().map_or(Some(Value::None), |part| self.value(*part))?;
                return Some(Flow::Break(value));
            }
            "pass_statement" => {}
            "call" => drop(self.call(node, true)?),
            _ => drop(self.value(node)?),
        }
        Some(Flow::Continue(()))
    }

    fn bind(&mut self, target: Node<'t>, value: Value) -> Option<()> {
        if target.kind() == "identifier" {
            let name = self.source(target);
            self.locals.last_mut().unwrap_or(&mut self.globals).insert(name, value);
            return Some(());
        }
        let (targets, items) = (parts(target), value.items()?);
        (target.kind().contains("pattern") && targets.len() == items.len()).then_some(())?;
        targets.into_iter().zip(items).try_for_each(|(target, item)| self.bind(target, item.clone()))
    }

    fn value(&mut self, node: Node<'t>) -> Option<Value> {
        let value = self.nested(|interpreter| interpreter.evaluate(node))?;
        self.steps += value.extent().size;
        (value.extent().depth <= MAX_DEPTH).then_some(value)
    }

    fn values(&mut self, node: Node<'t>) -> Option<Vec<Value>> {
        parts(node).into_iter().map(|part| self.value(part)).collect()
    }

    fn evaluate(&mut self, node: Node<'t>) -> Option<Value> {
        let field = |name| node.child_by_field_name(name);
        Some(match node.kind() {
            "none" => Value::None,
            "true" | "false" => Value::Bool(node.kind() == "true"),
            "identifier" => {
                let name = self.source(node);
                self.locals.last().and_then(|it| it.get(name)).or(self.globals.get(name))?.clone()
            }
            "string" => self.string(node)?,
            "list" | "tuple" | "expression_list" | "pair" => Value::list(self.values(node)?),
            "dictionary" => Value::Dictionary(Value::list(self.values(node)?).into()),
            "parenthesized_expression" => self.values(node)?.pop()?,
            "not_operator" => Value::Bool(!self.value(field("argument")?)?.is_true()),
            "subscript" => {
                let (whole, key) = (self.value(field("value")?)?, field("subscript")?);
                match self.source(key).parse::<usize>() {
                    Ok(index) => whole.items()?.get(index)?.clone(),
                    Err(_) => whole.at(&self.value(key)?)?,
                }
            }
            "conditional_expression" => {
                let [then, condition, otherwise] = parts(node).try_into().ok()?;
                let chosen = if self.value(condition)?.is_true() { then } else { otherwise };
                self.value(chosen)?
            }
            "binary_operator" | "comparison_operator" | "boolean_operator" => {
                let [left, right] = self.values(node)?.try_into().ok()?;
                let operator = self.source(field("operator").or(field("operators"))?);
                match operator {
                    "+" => sum(&left, &right)?,
                    "%" => filled(left.text()?, "%s", right.items().unwrap_or(std::slice::from_ref(&right)))?,
                    "==" | "!=" => Value::Bool((left == right) == (operator == "==")),
                    "in" | "not in" => Value::Bool(right.elements()?.contains(&left) == (operator == "in")),
                    "and" | "or" if left.is_true() == (operator == "or") => left,
                    "and" | "or" => right,
                    _ => return None,
                }
            }
            "list_comprehension" => {
                let (parts, mut items) = (parts(node), Vec::new());
                let (body, clauses) = parts.split_first()?;
                self.locals.push(self.locals.last().cloned().unwrap_or_default());
                self.comprehend(*body, clauses, &mut items)?;
                self.locals.pop();
                Value::list(items)
            }
            "call" => self.call(node, false)?,
            _ => return None,
        })
    }

    fn comprehend(&mut self, body: Node<'t>, clauses: &[Node<'t>], items: &mut Vec<Value>) -> Option<()> {
        let Some((clause, rest)) = clauses.split_first() else {
            items.push(self.value(body)?);
            return Some(());
        };
        let Some(target) = clause.child_by_field_name("left") else {
            let holds = self.values(*clause)?.pop()?.is_true();
            return if holds { self.nested(|interpreter| interpreter.comprehend(body, rest, items)) } else { Some(()) };
        };
        self.value(clause.child_by_field_name("right")?)?.elements()?.into_iter().try_for_each(|element| {
            self.bind(target, element)?;
            self.nested(|interpreter| interpreter.comprehend(body, rest, items))
        })
    }

    fn string(&mut self, node: Node<'t>) -> Option<Value> {
        let (mut text, mut prefix) = (String::new(), "");
        for part in parts(node) {
            let source = self.source(part);
            match part.kind() {
                "string_start" => prefix = source,
                "string_content" => {
                    let source = source.replace("\r\n", "\n");
                    let source =
                        if prefix.contains('f') { source.replace("{{", "{").replace("}}", "}") } else { source };
                    text += &if prefix.contains('r') { source } else { unescaped(&source)? };
                }
                "interpolation" => text += self.values(part)?.pop()?.text()?,
                _ => {}
            }
        }
        Some(Value::Text(text.into()))
    }

    fn call(&mut self, node: Node<'t>, is_statement: bool) -> Option<Value> {
        let (function, mut arguments) = (node.child_by_field_name("function")?, Arguments::new());
        for part in parts(node.child_by_field_name("arguments")?) {
            let name = part.child_by_field_name("name").filter(|_| part.kind() == "keyword_argument");
            let value = self.value(name.and(part.child_by_field_name("value")).unwrap_or(part))?;
            arguments.push((name.map(|name| self.source(name).to_owned()), value));
        }
        if let Some(method) = function.child_by_field_name("attribute") {
            let object = self.value(function.child_by_field_name("object")?)?;
            let plain: Option<Vec<_>> = arguments.into_iter().map(|(name, it)| name.is_none().then_some(it)).collect();
            return called(&object, self.source(method), &plain?);
        }
        let name = self.source(function);
        let Some(&definition) = self.functions.get(name) else {
            // Of Starlark's own functions, it is the result that would matter.
            (is_statement || name.ends_with("_rule")).then_some(())?;
            self.note(Event::Call { function: name.to_owned(), arguments });
            return Some(Value::None);
        };
        let mut locals = HashMap::default();
        for (place, parameter) in parts(definition.child_by_field_name("parameters")?).into_iter().enumerate() {
            let name = self.source(parameter.child_by_field_name("name").unwrap_or(parameter));
            let value = match argument(&arguments, place, name) {
                Some(value) => value.clone(),
                None => self.value(parameter.child_by_field_name("value")?)?,
            };
            locals.insert(name, value);
        }
        self.locals.push(locals);
        let flow = self.execute(definition.child_by_field_name("body")?)?;
        self.locals.pop();
        Some(flow.break_value().unwrap_or(Value::None))
    }
}

/// The argument in this place, or with this keyword.
pub(super) fn argument<'a>(arguments: &'a Arguments, place: usize, name: &str) -> Option<&'a Value> {
    let by_place = arguments.get(place).filter(|(keyword, _)| keyword.is_none());
    by_place.or_else(|| arguments.iter().find(|(keyword, _)| keyword.as_deref() == Some(name))).map(|(_, value)| value)
}

fn sum(left: &Value, right: &Value) -> Option<Value> {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => Some(Value::Text(format!("{left}{right}").into())),
        _ => Some(Value::list([left.items()?, right.items()?].concat())),
    }
}

fn called(object: &Value, method: &str, arguments: &[Value]) -> Option<Value> {
    let texts = |words: Vec<&str>| Value::list(words.into_iter().map(|word| Value::Text(word.into())).collect());
    match (object, method, arguments) {
        (Value::Text(text), "split", []) => Some(texts(text.split_whitespace().collect())),
        (Value::Text(text), "split", [mark]) => Some(texts(text.split(mark.text()?).collect())),
        (Value::Text(text), "format", _) => filled(text, "{}", arguments),
        (Value::Text(mark), "join", [words]) if mark.len() < 16 => {
            Some(Value::Text(words.items()?.iter().map(Value::text).collect::<Option<Vec<_>>>()?.join(mark).into()))
        }
        (Value::Dictionary(pairs), "items", []) => Some((**pairs).clone()),
        (Value::Dictionary(_), "get", [key, rest @ ..]) => {
            Some(object.at(key).or(rest.first().cloned()).unwrap_or(Value::None))
        }
        _ => None,
    }
}

fn filled(template: &str, gap: &str, values: &[Value]) -> Option<Value> {
    let pieces: Vec<_> = template.split(gap).collect();
    let (last, others) = pieces.split_last().filter(|(_, others)| others.len() == values.len())?;
    let start: Option<String> =
        others.iter().zip(values).map(|(it, value)| Some([it, value.text()?].concat())).collect();
    Some(Value::Text((start? + last).into()))
}

fn unescaped(source: &str) -> Option<String> {
    let (mut text, mut chars) = (String::new(), source.chars());
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
            continue;
        }
        let mark = chars.next()?;
        let mut code = |digits| (0..digits).try_fold(0_u32, |sum, _| Some(sum << 4 | chars.next()?.to_digit(16)?));
        match mark {
            '\n' => {}
            'n' => text.push('\n'),
            'r' => text.push('\r'),
            't' => text.push('\t'),
            '\\' | '"' | '\'' => text.push(mark),
            'x' => text.push(char::from_u32(code(2)?)?),
            'u' => text.push(char::from_u32(code(4)?)?),
            'U' => text.push(char::from_u32(code(8)?)?),
            'a' | 'b' | 'f' | 'v' | '0'..='7' => return None,
            _ => text.extend([c, mark]),
        }
    }
    Some(text)
}
