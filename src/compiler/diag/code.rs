//! The codes of the compiler's diagnostics. They are stable, and docs/language.md lists them.

macro_rules! codes {
    ($($name:ident $code:literal)*) => {
        $(pub(crate) const $name: &str = $code;)*

        #[cfg(test)]
        pub(crate) const ALL: &[&str] = &[$($code),*];
    };
}

codes! {
    SYNTAX "syntax"
    WRONG_WORD "wrong-word"
    WRONG_CHARACTER "wrong-character"
    BAD_LITERAL "bad-literal"
    BAD_REGEX "bad-regex"
    BAD_PATTERN "bad-pattern"
    BAD_MESSAGE "bad-message"
    BAD_KEY "bad-key"
    BAD_HISTORY "bad-history"
    BAD_TEST "bad-test"
    UNKNOWN_NAME "unknown-name"
    UNKNOWN_ARGUMENT "unknown-argument"
    UNKNOWN_VALUE "unknown-value"
    UNKNOWN_TYPE "unknown-type"
    UNKNOWN_RULE "unknown-rule"
    UNKNOWN_PACK "unknown-pack"
    AMBIGUOUS_NAME "ambiguous-name"
    DUPLICATE "duplicate"
    CYCLE "cycle"
    TYPE_MISMATCH "type-mismatch"
    HOST_SPELLING "host-spelling"
    IMPOSSIBLE_VALUE "impossible-value"
    UNLIKELY_VALUE "unlikely-value"
    IMPOSSIBLE_CONDITION "impossible-condition"
    MISPLACED "misplaced"
    FINAL_RULE "final-rule"
    UNREADABLE_FILE "unreadable-file"
    BLANK_POLICY "blank-policy"
    UNTRUSTED "untrusted"
    LIMIT "limit"
}
