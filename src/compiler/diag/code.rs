//! The codes of the compiler's diagnostics. They are stable, and docs/language.md lists them.

macro_rules! codes {
    ($($name:ident $code:literal $summary:literal)*) => {
        $(pub(crate) const $name: &str = $code;)*

        /// What a diagnostic with this code finds, in one line.
        pub(crate) fn summary(code: &str) -> Option<&'static str> {
            [$(($code, $summary)),*].into_iter().find(|(own, _)| *own == code).map(|(_, summary)| summary)
        }

        #[cfg(test)]
        pub(crate) const ALL: &[&str] = &[$($code),*];
    };
}

codes! {
    SYNTAX "syntax" "The text does not follow the grammar"
    WRONG_WORD "wrong-word" "A word or mark from another language, such as `deny` or `&&`, or a keyword in upper case"
    WRONG_CHARACTER "wrong-character" "Curly quotes, a no-break space or an invisible character outside a string"
    BAD_LITERAL "bad-literal" "A bad escape, number, date, time, duration or probability"
    BAD_REGEX "bad-regex" "A regex that does not parse, or compiles to more than 10 MiB"
    BAD_PATTERN "bad-pattern" "A bad glob or path"
    BAD_MESSAGE "bad-message" "Braces that name no field that can be shown, a waiver without a reason, or a blank `contact`"
    BAD_KEY "bad-key" "A key after a field that has no such key"
    BAD_HISTORY "bad-history" "A window, a sum or a `by` that cannot be worked out"
    BAD_TEST "bad-test" "A test step's arguments or settings"
    UNKNOWN_NAME "unknown-name" "No field or `let` has that name"
    UNKNOWN_ARGUMENT "unknown-argument" "The tool has no such argument"
    UNKNOWN_VALUE "unknown-value" "A host, a time zone, a severity or a declared choice that does not exist"
    UNKNOWN_TYPE "unknown-type" "No such type in a `tool` declaration"
    UNKNOWN_RULE "unknown-rule" "`waive` or `by` names no rule"
    UNKNOWN_PACK "unknown-pack" "No such built-in pack"
    AMBIGUOUS_NAME "ambiguous-name" "Two used files have a `let` of that name"
    DUPLICATE "duplicate" "Something is declared twice"
    CYCLE "cycle" "A `let` or a `use` leads back to itself"
    TYPE_MISMATCH "type-mismatch" "The operator does not go with its sides"
    HOST_SPELLING "host-spelling" "One host's name for a tool, such as `Bash`"
    IMPOSSIBLE_VALUE "impossible-value" "A value that the field never has, such as `program == \"/bin/rm\"`"
    UNLIKELY_VALUE "unlikely-value" "The name of a tool, an argument or a flag looks misspelt"
    IMPOSSIBLE_CONDITION "impossible-condition" "No one action can meet the condition"
    MISPLACED "misplaced" "A field, an effect or a statement where it has no meaning"
    FINAL_RULE "final-rule" "A waiver of a `final` rule"
    UNREADABLE_FILE "unreadable-file" "A file is missing, unreadable, too large or not text"
    BLANK_POLICY "blank-policy" "A `main.policy`, or a `--policy` that is to decide calls, is blank"
    UNTRUSTED "untrusted" "A project's layer does what it may not"
    LIMIT "limit" "The policy reaches a limit of size or nesting"
}
