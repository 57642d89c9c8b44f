//! The syntax of Python 3, with the few statements of Python 2 that old scripts still have. Annotations are dropped.

mod expressions;
mod lexer;
mod patterns;

use crate::actions::scripts::tree::Parsed;
use crate::actions::scripts::tree::descent::{Class, Descent, Mark};
use crate::model::SymbolicStr;

struct Python;

type Parser<'a> = Descent<'a, Python>;

pub(super) fn parse(source: &SymbolicStr) -> Parsed<'_> {
    parse_as(source, source.encoded().as_bytes())
}

/// With the tokens of another text of the same length.
pub(super) fn parse_as<'a>(source: &'a SymbolicStr, lexed: &[u8]) -> Parsed<'a> {
    Parser::parse(Python, source, lexer::tokens(lexed), |parser| parser.lines(0, Parser::statement))
}

impl<'a> Parser<'a> {
    /// All lines that are indented at least so far. One that Python would refuse for its indentation is read too.
    fn lines(&mut self, indent: u16, line: fn(&mut Self) -> Option<()>) {
        while !self.is(Class::End) && self.token.indent >= indent {
            self.recovering(line, |parser| {
                while !parser.token.starts_line {
                    parser.advance();
                }
            });
        }
    }

    /// From the colon of a statement with this indentation.
    fn block(&mut self, field: &'a str, indent: u16) -> Option<()> {
        self.block_of(Self::statement, field, indent)
    }

    fn block_of(&mut self, line: fn(&mut Self) -> Option<()>, field: &'a str, indent: u16) -> Option<()> {
        self.expect(":")?;
        let mark = self.mark();
        if self.is(Class::Newline) {
            self.advance();
            self.lines(indent.checked_add(1)?, line);
        } else {
            self.simple_statements()?;
        }
        self.close(mark, "block").field(field);
        Some(())
    }

    /// Takes this keyword if it goes on with the statement of this indentation.
    fn clause(&mut self, keyword: &str, indent: u16) -> Option<Mark> {
        let mark = self.mark();
        (self.token.indent == indent && self.eat(keyword)).then_some(mark)
    }

    fn otherwise(&mut self, indent: u16) -> Option<()> {
        if let Some(mark) = self.clause("else", indent) {
            self.block("body", indent)?;
            self.close(mark, "else_clause").field("alternative");
        }
        Some(())
    }

    fn statement(&mut self) -> Option<()> {
        let (mark, indent) = (self.mark(), self.token.indent);
        if self.word == "async" && matches!(self.next_word(), "def" | "for" | "with") {
            self.keep();
        }
        let kind = match self.word {
            "if" => self.branches(indent)?,
            "while" => {
                self.advance();
                self.read("condition", Self::expression)?;
                self.block("body", indent)?;
                self.otherwise(indent)?;
                "while_statement"
            }
            "for" => {
                self.loop_head(Self::expressions)?;
                self.block("body", indent)?;
                self.otherwise(indent)?;
                "for_statement"
            }
            "try" => self.attempt(indent)?,
            "with" => self.with(indent)?,
            "def" | "class" => self.definition(indent)?,
            "@" => self.decorated()?,
            "match" if self.starts_match() => self.choice(indent)?,
            _ => return self.simple_statements(),
        };
        self.close(mark, kind);
        Some(())
    }

    fn branches(&mut self, indent: u16) -> Option<&'a str> {
        self.advance();
        self.read("condition", Self::expression)?;
        self.block("consequence", indent)?;
        while let Some(mark) = self.clause("elif", indent) {
            self.read("condition", Self::expression)?;
            self.block("consequence", indent)?;
            self.close(mark, "elif_clause").field("alternative");
        }
        self.otherwise(indent).map(|()| "if_statement")
    }

    fn attempt(&mut self, indent: u16) -> Option<&'a str> {
        self.advance();
        self.block("body", indent)?;
        while let Some(mark) = self.clause("except", indent) {
            self.eat("*");
            while self.word != ":" {
                self.read("value", Self::aliased)?;
                self.eat(",");
            }
            self.block("", indent)?;
            self.close(mark, "except_clause");
        }
        self.otherwise(indent)?;
        if let Some(mark) = self.clause("finally", indent) {
            self.block("", indent)?;
            self.close(mark, "finally_clause");
        }
        Some("try_statement")
    }

    fn with(&mut self, indent: u16) -> Option<&'a str> {
        let item = |parser: &mut Self| {
            let mark = parser.mark();
            parser.read("value", Self::aliased)?;
            parser.close(mark, "with_item");
            Some(())
        };
        self.advance();
        let mark = self.mark();
        if self.word_at(self.after_group(self.place())) == ":" && self.next_word() != "yield" && self.eat("(") {
            self.items(")", item)?;
        } else {
            item(self)?;
            while self.eat(",") {
                item(self)?;
            }
        }
        self.close(mark, "with_clause");
        self.block("body", indent).map(|()| "with_statement")
    }

    /// An expression, and maybe `as` with a target.
    fn aliased(&mut self) -> Option<()> {
        let mark = self.mark();
        self.expression()?;
        if self.eat("as") {
            let target = self.mark();
            self.target()?;
            self.close(target, "as_pattern_target").field("alias");
            self.close(mark, "as_pattern");
        }
        Some(())
    }

    fn decorated(&mut self) -> Option<&'a str> {
        while self.word == "@" {
            let mark = self.mark();
            self.advance();
            self.expression()?;
            self.close(mark, "decorator");
            self.line_end()?;
        }
        let (mark, indent) = (self.mark(), self.token.indent);
        self.keep_if("async");
        let kind = self.definition(indent)?;
        self.close(mark, kind).field("definition");
        Some("decorated_definition")
    }

    fn definition(&mut self, indent: u16) -> Option<&'a str> {
        let is_class = self.eat("class");
        if !is_class {
            self.expect("def")?;
        }
        self.name("identifier")?.field("name");
        if self.word == "[" {
            self.skip_group()?;
        }
        let mark = self.mark();
        if !is_class {
            self.expect("(")?;
            self.items(")", |parser| parser.parameter(true))?;
            self.close(mark, "parameters").field("parameters");
            self.annotation("->")?;
        } else if self.word == "(" {
            self.read("superclasses", Self::arguments)?;
        }
        self.block("body", indent)?;
        Some(if is_class { "class_definition" } else { "function_definition" })
    }

    fn parameter(&mut self, may_have_type: bool) -> Option<()> {
        let mark = self.mark();
        let splat = match self.word {
            "/" => return self.single("positional_separator"),
            "*" if self.next().class != Class::Name => return self.single("keyword_separator"),
            "*" => Some("list_splat_pattern"),
            "**" => Some("dictionary_splat_pattern"),
            _ => None,
        };
        if let Some(kind) = splat {
            self.advance();
            self.name("identifier")?.close(mark, kind);
        } else {
            self.name("identifier")?;
        }
        if may_have_type {
            self.annotation(":")?;
        }
        if self.eat("=") {
            self.field("name");
            self.read("value", Self::expression)?;
            self.close(mark, "default_parameter");
        }
        Some(())
    }

    fn annotation(&mut self, sign: &str) -> Option<()> {
        if self.eat(sign) {
            let mark = self.mark();
            self.element()?;
            self.discard(mark);
        }
        Some(())
    }

    fn line_end(&mut self) -> Option<()> {
        self.is(Class::Newline).then(|| self.advance())
    }

    fn simple_statements(&mut self) -> Option<()> {
        loop {
            let mark = self.mark();
            let kind = self.simple_statement()?;
            self.close(mark, kind);
            if !self.eat(";") || self.is(Class::Newline) {
                return self.line_end();
            }
        }
    }

    fn simple_statement(&mut self) -> Option<&'a str> {
        let kind = match self.word {
            "import" => return self.import(),
            "from" => return self.import_from(),
            "pass" => "pass_statement",
            "break" => "break_statement",
            "continue" => "continue_statement",
            "return" => "return_statement",
            "raise" => "raise_statement",
            "del" => "delete_statement",
            "assert" => "assert_statement",
            "global" => "global_statement",
            "nonlocal" => "nonlocal_statement",
            "print" if self.is_keyword_here() => "print_statement",
            "exec" if self.is_keyword_here() => "exec_statement",
            "type" if self.is_keyword_here() => "type_alias_statement",
            _ => return self.assignment().map(|()| "expression_statement"),
        };
        self.advance();
        while !self.is(Class::Newline) && self.word != ";" {
            match kind {
                "return_statement" | "delete_statement" => self.expressions()?,
                "exec_statement" => self.read("code", Self::target)?,
                _ => self.expression()?,
            }
            if !matches!(self.word, "," | "from" | "in" | "=") {
                break;
            }
            self.advance();
        }
        Some(kind)
    }

    /// Whether the next token could not follow a mere name.
    fn is_keyword_here(&self) -> bool {
        match self.next().class {
            Class::Name => !expressions::is_reserved(self.next_word()),
            class => matches!(class, Class::Quote | Class::Number),
        }
    }

    /// Or an expression alone.
    fn assignment(&mut self) -> Option<()> {
        let mark = self.mark();
        self.expressions()?;
        let is_augmented = self.word.len() > 1 && self.word.ends_with('=');
        if !is_augmented && !matches!(self.word, "=" | ":") {
            return Some(());
        }
        self.rename("expression_list", "pattern_list");
        self.field("left");
        self.annotation(":")?;
        if is_augmented {
            self.keep().field("operator");
        }
        if is_augmented || self.eat("=") {
            self.read("right", |parser| parser.nested(Self::assignment))?;
        }
        self.close(mark, if is_augmented { "augmented_assignment" } else { "assignment" });
        Some(())
    }

    fn import(&mut self) -> Option<&'a str> {
        self.advance();
        self.imported_names().map(|()| "import_statement")
    }

    fn import_from(&mut self) -> Option<&'a str> {
        self.advance();
        let (mark, is_future) = (self.mark(), self.word == "__future__");
        while self.eat(".") || self.eat("...") {}
        if self.word != "import" {
            self.dotted_name()?;
        }
        self.close(mark, "relative_import").field("module_name");
        self.expect("import")?;
        if self.word == "*" {
            self.leaf("wildcard_import");
        } else if self.eat("(") {
            self.items(")", Self::imported_name)?;
        } else {
            self.imported_names()?;
        }
        Some(if is_future { "future_import_statement" } else { "import_from_statement" })
    }

    fn imported_names(&mut self) -> Option<()> {
        self.imported_name()?;
        while self.eat(",") {
            self.imported_name()?;
        }
        Some(())
    }

    fn imported_name(&mut self) -> Option<()> {
        let mark = self.mark();
        self.read("name", Self::dotted_name)?;
        if self.eat("as") {
            self.name("identifier")?.field("alias");
            self.close(mark, "aliased_import").field("name");
        }
        Some(())
    }

    fn dotted_name(&mut self) -> Option<()> {
        let mark = self.mark();
        self.name("identifier")?;
        while self.eat(".") {
            self.name("identifier")?;
        }
        self.close(mark, "dotted_name");
        Some(())
    }
}
