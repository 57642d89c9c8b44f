//! Lints, proofs and differences between policies.
