//! `tool` declarations, and the names of tools.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::{Checker, Item, duplicate, in_quotes};
use crate::compiler::diag::{Diagnostic, Help, Span, code};
use crate::compiler::id::Id;
use crate::compiler::meant::Part;
use crate::compiler::syntax::ast::{self, Statement};
use crate::model::portable;
use crate::model::tools::{self, Arg, ArgType, Tool};
use crate::text::suggest::{quoted, slip_of};

/// Generated policies have thousands of names, and comparing each with each is quadratic.
pub(super) const MAX_COMPARED_NAMES: usize = 64;

pub(crate) const TYPES: &[(&str, ArgType)] = &[
    ("string", ArgType::String),
    ("int", ArgType::Int),
    ("number", ArgType::Number),
    ("bool", ArgType::Bool),
    ("json", ArgType::Json),
    ("shell", ArgType::Shell),
    ("powershell", ArgType::PowerShell),
    ("url", ArgType::Url),
    ("read", ArgType::Read),
    ("write", ArgType::Write),
    ("delete", ArgType::Delete),
    ("sql", ArgType::Sql),
];

#[derive(Debug)]
pub(super) struct Schema {
    pub tool: Tool,
    pub is_built_in: bool,
    /// Its name in its declaration, if that is in this policy's text.
    pub declared: Option<Span>,
    positions: HashMap<String, usize>,
}

impl Schema {
    fn new(tool: Tool, is_built_in: bool, declared: Option<Span>) -> Self {
        let positions = tool.args.iter().enumerate().map(|(at, arg)| (arg.name.to_string(), at)).collect();
        Self { tool, is_built_in, declared, positions }
    }

    pub fn argument(&self, name: &str) -> Option<&Arg> {
        self.tool.args.get(*self.positions.get(name)?)
    }
}

#[derive(Default)]
pub(super) struct Tools {
    by_name: HashMap<String, Rc<Schema>>,
    built_in: Vec<String>,
    argument_names: HashSet<String>,
}

impl Tools {
    pub fn new(declared: &[Tool]) -> Self {
        let mut known = Self::default();
        for tool in tools::built_in() {
            known.built_in.push(tool.name.clone());
            known.add(Schema::new(tool, true, None));
        }
        declared.iter().for_each(|tool| known.add(Schema::new(tool.clone(), false, None)));
        known
    }

    fn add(&mut self, schema: Schema) {
        self.argument_names.extend(schema.positions.keys().cloned());
        self.by_name.insert(schema.tool.name.clone(), Rc::new(schema));
    }

    pub fn any_takes(&self, argument: &str) -> bool {
        self.argument_names.contains(argument)
    }

    pub fn get(&self, name: &str) -> Option<&Rc<Schema>> {
        self.by_name.get(name)
    }
}

/// Its name in a declaration.
pub(crate) fn type_name(ty: &ArgType) -> String {
    match ty {
        ArgType::List(element) => format!("[{}]", type_name(element)),
        ArgType::OneOf(_) => "string".to_owned(),
        _ => TYPES.iter().find(|(_, named)| named == ty).map_or("", |(name, _)| name).to_owned(),
    }
}

impl Checker<'_> {
    pub(super) fn declare_tools(&mut self, items: &[Item<'_>]) {
        for item in items {
            let Statement::Tool(syntax) = item.statement else { continue };
            let (name, span) = (syntax.name.value.as_str(), syntax.name.span);
            let tool = Tool { name: name.to_owned(), args: self.arguments_of(syntax), is_shadow: item.is_shadow };
            match self.tools.get(name).map(|first| first.declared) {
                Some(Some(first)) => {
                    self.report(duplicate(&format!("the tool {}", quoted(name)), span, first).help("keep one"))
                }
                Some(None) => {
                    let error =
                        Diagnostic::error(code::DUPLICATE, format!("{} is a built-in tool", quoted(name))).at(span);
                    self.report(error.help("remove the declaration; its arguments are known"));
                }
                None if portable::portable_name(name).is_some() && self.check_tool_name(name, span).is_none() => {}
                None => {
                    self.policy.tools.push(tool.clone());
                    self.tools.add(Schema::new(tool, false, Some(span)));
                }
            }
        }
    }

    fn arguments_of(&mut self, tool: &ast::Tool) -> Vec<Arg> {
        let mut seen = HashMap::default();
        let mut arguments = Vec::new();
        for ast::Argument { name, optional, ty } in &tool.arguments {
            if let Some(first) = seen.insert(name.value.as_str(), name.span) {
                self.report(
                    duplicate(&format!("the argument {}", quoted(&name.value)), name.span, first).help("keep one"),
                );
            }
            arguments.push(Arg { name: name.value.clone().into(), ty: self.argument_type(ty), optional: *optional });
        }
        arguments
    }

    fn argument_type(&mut self, ty: &ast::Type) -> ArgType {
        let name = match ty {
            ast::Type::List(element) => return ArgType::List(Box::new(self.argument_type(element))),
            ast::Type::OneOf(choices) => {
                return ArgType::OneOf(choices.iter().map(|choice| choice.value.clone()).collect());
            }
            ast::Type::Named(name) => name,
        };
        if let Some((_, ty)) = TYPES.iter().find(|(known, _)| *known == name.value) {
            return ty.clone();
        }
        let help = match name.value.to_lowercase().as_str() {
            "str" | "text" => Help::write(name.span, "string"),
            "integer" | "long" => Help::write(name.span, "int"),
            "float" | "double" | "decimal" => Help::write(name.span, "number"),
            "boolean" => Help::write(name.span, "bool"),
            "any" | "object" | "dict" | "map" => Help::write(name.span, "json"),
            "list" | "array" => "write the elements' type in square brackets, as in `[string]`".into(),
            "path" | "file" => "say what the tool does with the path: `read`, `write` or `delete`".into(),
            "command" | "cmd" => Help::write(name.span, "shell"),
            other => Help::choose_from(name.span, other, &TYPES.iter().map(|(name, _)| *name).collect::<Vec<_>>()),
        };
        let message = format!("there is no type called {}", quoted(&name.value));
        self.report(Diagnostic::error(code::UNKNOWN_TYPE, message).at(name.span).help(help));
        ArgType::Json
    }

    /// The schema of a tool, if the file that holds `span` can see it.
    pub(super) fn schema(&mut self, name: &str, span: Span) -> Option<Rc<Schema>> {
        let schema = self.tools.get(name)?.clone();
        schema.declared.is_none_or(|declared| self.sees(span.source.index(), declared.source.index())).then_some(schema)
    }

    /// Any name may be some host's own tool, so only a name that no call can have is an error.
    pub(super) fn check_tool_name(&mut self, name: &str, span: Span) -> Option<()> {
        if let Some(schema) = self.tools.get(name) {
            if let Some(declared) = schema.declared {
                self.refer(span, declared);
            }
            return Some(());
        }
        if name.contains('*') {
            let error = Diagnostic::error(code::IMPOSSIBLE_VALUE, "only `like` reads `*` as a wildcard").at(span);
            return self.fail(error.help(self.rewrite(span, vec![Part::new("tool", "like", name)], ["", ""])));
        }
        if let Some(portable) = portable::portable_name(name) {
            let message = format!("{} is one host's spelling of {}", quoted(name), quoted(&portable));
            let help = format!(
                "write {}, which holds on every host; `host_tool` has the host's own name",
                in_quotes(&portable)
            );
            let help = Help::from(help).replacing(self.locator.word_in(span, name), &*portable).sure_if(true);
            return self.fail(Diagnostic::error(code::HOST_SPELLING, message).at(span).help(help));
        }

        let declared = self.policy.tools.iter().take(MAX_COMPARED_NAMES).map(|tool| tool.name.as_str());
        let known = self.tools.built_in.iter().map(String::as_str).chain(declared);
        let is_numbered = name.ends_with(|c: char| c.is_ascii_digit());
        if let Some(meant) = slip_of(name, known.filter(|_| !is_numbered)) {
            let warning =
                Diagnostic::warning(code::UNLIKELY_VALUE, format!("no known tool is called {}", quoted(name)));
            let help = format!("did you mean `{meant}`? If not, declare it with `tool`");
            self.report(warning.at(span).help(help));
        }
        Some(())
    }
}
