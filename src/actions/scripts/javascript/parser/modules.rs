//! The syntax of `import` and `export`.

use super::Parser;
use crate::actions::scripts::tree::descent::Class;

impl<'a> Parser<'a> {
    pub(super) fn import(&mut self) -> Option<&'a str> {
        self.advance();
        if self.is(Class::Text) {
            return self.source().map(|()| "import_statement");
        }
        if !matches!(self.next_word(), "from" | "," | "=") {
            self.keep_if("type");
        }
        let clause = self.mark();
        if self.next_word() == "=" {
            return self.import_by_assignment();
        }
        loop {
            let mark = self.mark();
            if self.eat("*") {
                self.expect("as")?;
                self.name("identifier")?.close(mark, "namespace_import");
            } else if self.word == "{" {
                self.specifiers("named_imports")?;
            } else {
                self.name("identifier")?;
            }
            if !self.eat(",") {
                break;
            }
        }
        self.close(clause, "import_clause");
        self.expect("from")?;
        self.source().map(|()| "import_statement")
    }

    /// TypeScript's `import a = require("a")` and `import b = a.b`, which declare a variable.
    fn import_by_assignment(&mut self) -> Option<&'a str> {
        let mark = self.mark();
        self.name("identifier")?.field("name");
        self.advance();
        self.read("value", Self::assignment)?;
        self.close(mark, "variable_declarator");
        self.semicolon().map(|()| "variable_declaration")
    }

    /// The module's name, its attributes and the end of the statement.
    fn source(&mut self) -> Option<()> {
        self.is(Class::Text).then(|| self.leaf("string").field("source"))?;
        if !self.token.starts_line && (self.eat("with") || self.eat("assert")) {
            self.skip_group()?;
        }
        self.semicolon()
    }

    fn specifiers(&mut self, kind: &'a str) -> Option<()> {
        let mark = self.mark();
        self.expect("{")?;
        self.items("}", |parser| {
            let mark = parser.mark();
            if !matches!(parser.next_word(), "," | "}" | "as") {
                parser.eat("type");
            }
            parser.read("name", Self::key)?;
            if parser.eat("as") {
                parser.read("alias", Self::key)?;
            }
            parser.close(mark, "specifier");
            Some(())
        })?;
        self.close(mark, kind);
        Some(())
    }

    pub(super) fn export(&mut self) -> Option<&'a str> {
        self.advance();
        let is_default = self.keep_if("default");
        while self.word == "@" {
            self.decorator()?;
        }
        if !is_default && self.word == "type" && matches!(self.next_word(), "{" | "*") {
            self.advance();
        }
        match self.word {
            _ if self.is_at_declaration() && !self.is_at_nameless() => self.read("declaration", Self::declaration)?,
            "import" if !is_default => {
                let mark = self.mark();
                let kind = self.import()?;
                self.close(mark, kind).field("declaration");
            }
            // No semicolon need follow a function or a class.
            _ if self.is_at_nameless() => self.read("value", Self::primary)?,
            _ if is_default || self.word == "=" => {
                self.eat("=");
                self.read("value", Self::assignment)?;
                self.semicolon()?;
            }
            "as" => {
                self.go_to(self.place() + 3);
                self.semicolon()?;
            }
            _ => self.exported_names()?,
        }
        Some("export_statement")
    }

    fn is_at_nameless(&self) -> bool {
        let mut name = self.place() + usize::from(self.word == "async") + 1;
        name += usize::from(self.word_at(name) == "*");
        (self.is_at_function() || self.word == "class") && matches!(self.word_at(name), "(" | "<" | "{" | "extends")
    }

    fn exported_names(&mut self) -> Option<()> {
        if !self.eat("*") {
            self.specifiers("export_clause")?;
        } else if self.eat("as") {
            self.advance();
        }
        if self.eat("from") { self.source() } else { self.semicolon() }
    }
}
