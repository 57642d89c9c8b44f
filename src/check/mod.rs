//! Names and types: the syntax tree to the IR.
