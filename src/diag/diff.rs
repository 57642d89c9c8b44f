//! The difference between two texts, for a terminal.

use std::time::Duration;

use similar::TextDiff;

use super::text::printable;

/// After this long, the diff is still right but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// The changed lines with a few around them, in the unified format without its file names.
pub(crate) fn unified(old: &str, new: &str) -> String {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new).unified_diff().to_string();
    diff.lines().map(|line| printable(line.trim_end_matches(' ')).into_owned() + "\n").collect()
}
