//! The form of any command, also of one whose subcommand the table does not list.

use super::{Flag, Form, Next, Program, Property, read};

impl Program {
    /// The form whose `subcommand` is that of these words. `name` is one of the program's.
    pub fn form_for(&self, name: &str, words: &[&str]) -> Form {
        let subcommand = |words: &[&str]| read(name, words).subcommand.unwrap_or_default().shown().into_owned();
        let whole = subcommand(words);
        let path: Vec<_> = whole.split_whitespace().collect();
        let (listed, rest) = self.find(&path);
        if rest.is_empty() || listed.next == Next::Guessed {
            return listed.clone();
        }
        let more = ["a", "b", "c"];
        let taken = subcommand(&[&path[..], &more].concat()).split_whitespace().count().saturating_sub(path.len());
        let next = match &listed.next {
            _ if taken == 0 => Next::Nothing,
            verbs @ Next::UpToVerb(_) => verbs.clone(),
            _ => Next::Words(taken),
        };
        let unlisted = || {
            let flags = listed.flags.iter().filter(|_| listed.properties.has(Property::Global));
            let flags = flags.map(|flag| Flag { is_inherited: true, ..flag.clone() }).collect();
            Form { flags, properties: listed.properties, ..Form::unlisted() }
        };
        // A handler reads `docker container rm` as `docker rm`.
        let (short, left) = self.find(rest);
        let is_long_form = self.has_handler && listed.subcommand == "container" && left.is_empty();
        Form { subcommand: whole.clone(), next, ..if is_long_form { short.clone() } else { unlisted() } }
    }
}
