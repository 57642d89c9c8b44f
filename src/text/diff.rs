//! The difference between two texts, for a terminal.

use std::time::{Duration, Instant};

use similar::{Algorithm, TextDiff};

use super::printable;

/// After this long, the diff is still right but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// The changed lines with a few around them, in the unified format without its file names.
pub(crate) fn unified(old: &str, new: &str) -> String {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new).unified_diff().to_string();
    diff.lines().map(|line| printable(line.trim_end_matches(' ')).into_owned() + "\n").collect()
}

/// The places of each line in the old list and in the new, in the order of a diff.
pub(crate) fn paired(old: &[&str], new: &[&str]) -> Vec<(Option<usize>, Option<usize>)> {
    let steps = similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE));
    let changes = steps.iter().flat_map(|step| step.iter_changes(old, new));
    changes.map(|change| (change.old_index(), change.new_index())).collect()
}
