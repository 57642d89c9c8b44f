//! What one call's shell text may cost.

pub(super) use crate::actions::limit::Limit;

const MAX_NESTING: usize = 64;
pub(super) const MAX_ACTIONS: usize = 100_000;
pub(super) const MAX_WORDS: usize = 100_000;
/// Every piece of text that is made, and a fixed charge for each step of work, counts against this.
const MAX_BYTES: usize = 160 << 20;
/// The same for all of a call's inner code, which is cut short and not refused.
const MAX_INNER_BYTES: usize = 16 << 20;
pub(super) const MAX_INNER_ACTIONS: usize = 5_000;

#[derive(Debug, Clone, Default)]
pub(super) struct Budget {
    pub depth: usize,
    bytes: usize,
    has_parsed: bool,
}

impl Budget {
    pub fn for_inner_code() -> Self {
        Self { bytes: MAX_BYTES - MAX_INNER_BYTES, has_parsed: true, ..Self::default() }
    }

    pub fn left(&self) -> usize {
        MAX_BYTES.saturating_sub(self.bytes)
    }

    /// Sets some of what is left aside.
    pub fn keep_back(&mut self, kept: usize) {
        self.bytes += kept;
    }

    pub fn give_back(&mut self, kept: usize) {
        self.bytes = self.bytes.min(MAX_BYTES).saturating_sub(kept);
    }

    pub fn enter(&mut self) -> Result<(), Limit> {
        self.depth += 1;
        if self.depth >= MAX_NESTING { Err(Limit::Nesting) } else { Ok(()) }
    }

    pub fn leave(&mut self) {
        self.depth = self.depth.saturating_sub(1);
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Limit> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES { Err(Limit::Size) } else { Ok(()) }
    }

    /// Parsing is slower than copying. The call's own text is bounded already.
    pub fn spend_on_parsing(&mut self, text: &str) -> Result<(), Limit> {
        let rate = if std::mem::replace(&mut self.has_parsed, true) { 8 } else { 0 };
        self.spend(1024 + rate * text.len())
    }
}
