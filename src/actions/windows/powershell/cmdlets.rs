//! The table of cmdlets, and how arguments are bound to their parameters. `cmdlets.txt` explains its notation.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::model::{SymbolicStr, SymbolicText};

const TABLE: &str = include_str!("cmdlets.txt");
/// Every cmdlet has these.
const COMMON: &str = "WhatIf|wi Confirm|cf Verbose|vb Debug|db ErrorAction|ea= WarningAction|wa= InformationAction|infa= \
    ProgressAction|proga= ErrorVariable|ev= WarningVariable|wv= InformationVariable|iv= OutVariable|ov= OutBuffer|ob= \
    PipelineVariable|pv=";
/// PowerShell's approved verbs, and those of its own cmdlets that are not.
const VERBS: &str = "Add Approve Assert Backup Block Build Checkpoint Clear Close Compare Complete Compress Confirm Connect \
    Convert ConvertFrom ConvertTo Copy Debug Deny Deploy Disable Disconnect Dismount Edit Enable Enter Exit Expand Export \
    Find ForEach Format Get Grant Group Hide Import Initialize Install Invoke Join Limit Lock Measure Merge Mount Move New \
    Open Optimize Out Ping Pop Protect Publish Push Read Receive Redo Register Remove Rename Repair Request Reset Resize \
    Resolve Restart Restore Resume Revoke Save Search Select Send Set Show Skip Sort Split Start Step Stop Submit Suspend \
    Switch Sync Tee Test Trace Unblock Undo Uninstall Unlock Unprotect Unpublish Unregister Update Use Wait Watch Where Write";

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Cmdlet {
    pub name: &'static str,
    /// The name and its aliases, joined by `|`.
    names: &'static str,
    words: &'static str,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Parameter {
    /// Joined by `|`.
    names: &'static str,
    pub takes_value: bool,
    pub is_positional: bool,
    pub takes_rest: bool,
    /// `read`, `write` or nothing.
    pub role: &'static str,
}

impl Parameter {
    fn parse(word: &'static str) -> Self {
        let (word, role) = word.split_once(':').unwrap_or((word, ""));
        let names = word.trim_matches(['<', '>', '=', '.']);
        let is_positional = word.starts_with('<');
        Self { names, takes_value: names != word, is_positional, takes_rest: word.ends_with("..."), role }
    }

    pub fn name(&self) -> &'static str {
        self.names.split('|').next().unwrap_or_default()
    }
}

impl Cmdlet {
    /// By its name or an alias, in any letter case.
    pub fn named(name: &SymbolicStr) -> Option<Self> {
        static BY_NAME: LazyLock<HashMap<String, Cmdlet>> = LazyLock::new(|| {
            let names = |cmdlet: Cmdlet| cmdlet.names.split('|').map(move |name| (name.to_ascii_lowercase(), cmdlet));
            Cmdlet::all().flat_map(names).collect()
        });
        BY_NAME.get(&name.known().filter(|name| name.len() < 64)?.to_ascii_lowercase()).copied()
    }

    fn all() -> impl Iterator<Item = Self> {
        TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
            let (names, words) = line.split_once(':')?;
            Some(Self { name: names.split('|').next()?, names, words })
        })
    }

    pub fn aliases(self) -> impl Iterator<Item = &'static str> {
        self.names.split('|').skip(1)
    }

    pub fn has(self, one: &str) -> bool {
        self.words.split(' ').any(|word| word == one)
    }

    pub fn parameters(self) -> impl Iterator<Item = Parameter> + Clone {
        parameters(self.words)
    }

    /// Any start of a name is enough, and the cmdlet's own parameters come before the common ones. PowerShell refuses a
    /// start that fits several; a switch is then taken, since that leaves the next word a path.
    pub fn parameter(self, typed: &str) -> Option<Parameter> {
        let fits = |name: &str| name.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed));
        let is_exact = |it: &Parameter| it.names.split('|').any(|name| name.eq_ignore_ascii_case(typed));
        let best = |words| parameters(words).filter(|it| it.names.split('|').any(fits)).min_by_key(|it| it.takes_value);
        let exact = self.parameters().chain(parameters(COMMON)).find(is_exact);
        exact.or_else(|| best(self.words)).or_else(|| best(COMMON).filter(|_| typed.len() > 1))
    }
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    Cmdlet::all().map(|cmdlet| cmdlet.name)
}

fn parameters(words: &'static str) -> impl Iterator<Item = Parameter> + Clone {
    words.split(' ').filter(|word| word.starts_with(|c: char| c == '<' || c.is_ascii_uppercase())).map(Parameter::parse)
}

/// `remove-azVM` as `Remove-AzVM`, if it has the shape of a cmdlet's name.
pub(crate) fn in_usual_case(name: &SymbolicStr) -> Option<SymbolicText> {
    let (verb, noun) = name.known()?.split_once('-')?;
    let verb = VERBS.split(' ').find(|own| own.eq_ignore_ascii_case(verb))?;
    let (first, rest) = noun.split_at_checked(1).filter(|_| noun.chars().all(|c| c.is_ascii_alphanumeric()))?;
    Some(SymbolicText::literal(format!("{verb}-{}{rest}", first.to_ascii_uppercase())))
}

/// Whether no POSIX program is likely to have this name: `Get-Foo` and `remove-item`, but not `update-grub`.
pub(crate) fn is_cmdlet(name: &SymbolicStr) -> bool {
    name.contains('-')
        && in_usual_case(name).is_some()
        && (name.contains(|c: char| c.is_ascii_uppercase()) || Cmdlet::named(name).is_some())
}

/// For a name without a `-`, which the table has in lower case.
pub(in crate::actions::windows) fn is_alias(name: &SymbolicStr) -> bool {
    // Bash asks this of each short name that it does not know, and a search spares most hooks the reading of the table.
    let lower = name.encoded().to_ascii_lowercase();
    ['|', '\n'].iter().any(|before| TABLE.contains(&format!("{before}{lower}"))) && Cmdlet::named(name).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_without_a_dash_is_an_alias_in_any_case() {
        for name in Cmdlet::all().flat_map(|cmdlet| cmdlet.names.split('|')).filter(|name| !name.contains('-')) {
            assert!(is_alias(&SymbolicStr::literal(&name.to_uppercase())), "{name}");
        }
        assert!(!["jest", "gc2", "g"].into_iter().any(|name| is_alias(SymbolicStr::constant(name))));
    }

    #[test]
    fn each_name_has_one_row_and_each_word_a_meaning() {
        let mut names = std::collections::HashSet::new();
        for line in TABLE.lines().filter(|line| !line.starts_with('#') && !line.is_empty()) {
            let (all, words) = line.split_once(':').unwrap();
            assert!(all.split('|').all(|name| names.insert(name.to_lowercase())), "{line}");
            let mut traits = words.split(' ').filter(|word| word.starts_with(char::is_lowercase));
            assert!(traits.all(|word| ["passes", "quiet"].contains(&word)), "{line}");
            assert!(parameters(words).all(|it| ["", "read", "write"].contains(&it.role)), "{line}");
        }
    }

    #[test]
    fn a_start_of_a_parameter_is_enough() {
        let remove = Cmdlet::named(SymbolicStr::constant("RD")).unwrap();
        let found = ["r", "fo", "lit", "LP", "wh", "ea", "w", "rf"].map(|it| remove.parameter(it).map(|it| it.name()));
        let expected = ["Recurse", "Force", "LiteralPath", "LiteralPath", "WhatIf", "ErrorAction"].map(Some);
        assert_eq!(found, [&expected[..], &[None, None]].concat()[..]);
    }
}
