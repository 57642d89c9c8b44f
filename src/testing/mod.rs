//! `test` blocks and snapshots.
