//! The agents that policyc runs inside: what each sends, accepts and keeps in its settings.

pub(crate) mod abilities;
pub(crate) mod mcp;
