//! Failures that change no verdict, such as an audit log that cannot be written.

use std::fmt::Display;

/// Whoever the caller wants told of them. By default that is nobody, which suits trial runs that store nothing.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sink(Option<fn(&dyn Display)>);

impl Sink {
    pub const fn new(tell: fn(&dyn Display)) -> Self {
        Self(Some(tell))
    }

    pub fn report(self, error: &dyn std::error::Error) {
        if let Some(tell) = self.0 {
            tell(&error);
        }
    }
}
