//! Tests of the whole path from shell text to actions.
