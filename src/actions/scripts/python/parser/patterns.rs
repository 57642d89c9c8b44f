//! The syntax of `match`. Of its patterns, only those that the lowering decides get their parts.

use super::Parser;
use crate::actions::scripts::tree::descent::Class;

impl<'a> Parser<'a> {
    /// `match` is a name like any other, unless its line ends in a colon.
    pub(super) fn starts_match(&self) -> bool {
        let mut place = self.place() + 1;
        while !matches!(self.token_at(place).class, Class::Newline | Class::End) {
            place += 1;
        }
        self.word_at(place - 1) == ":"
    }

    pub(super) fn choice(&mut self, indent: u16) -> Option<&'a str> {
        self.advance();
        self.read("subject", Self::expressions)?;
        self.block_of(Self::case, "body", indent).map(|()| "match_statement")
    }

    fn case(&mut self) -> Option<()> {
        let (mark, indent) = (self.mark(), self.token.indent);
        self.expect("case")?;
        while !matches!(self.word, ":" | "if") {
            self.case_pattern()?;
            self.eat(",");
        }
        if self.word == "if" {
            self.read("guard", Self::condition_clause)?;
        }
        self.block("consequence", indent)?;
        self.close(mark, "case_clause");
        Some(())
    }

    fn case_pattern(&mut self) -> Option<()> {
        let mark = self.mark();
        self.closed_pattern()?;
        if self.word == "|" {
            while self.eat("|") {
                self.closed_pattern()?;
            }
            self.close(mark, "union_pattern");
        }
        if self.eat("as") {
            self.name("identifier")?.close(mark, "as_pattern");
        }
        self.close(mark, "case_pattern");
        Some(())
    }

    fn closed_pattern(&mut self) -> Option<()> {
        let mark = self.mark();
        let kind = match self.word {
            "_" => return self.expect("_"),
            "None" | "True" | "False" => return self.single("constant_pattern"),
            "[" => {
                self.advance();
                self.nested(|parser| parser.items("]", Self::case_pattern)).map(|()| "list_pattern")?
            }
            "(" | "{" => self.skip_group().map(|()| "group_pattern")?,
            "*" => {
                self.advance();
                self.name("identifier").map(|_| "splat_pattern")?
            }
            _ if self.is(Class::Name) => {
                self.dotted_name()?;
                if self.word != "(" {
                    return Some(());
                }
                self.skip_group().map(|()| "class_pattern")?
            }
            _ => return self.sum(),
        };
        self.close(mark, kind);
        Some(())
    }
}
