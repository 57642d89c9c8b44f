//! What outlives a process: history, the audit log and grants.

mod folder;
pub(crate) mod grants;

pub(crate) use folder::StateFolder;
