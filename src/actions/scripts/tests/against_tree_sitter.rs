//! Our parsers and tree-sitter's grammars lead to the same IR. Where the grammars are wrong, `syntax.rs` has a case.

use std::rc::Rc;

use super::grammar::{Grammar, Language};
use crate::actions::process::Script;
use crate::actions::scripts::tree::grammar;
use crate::actions::scripts::{javascript, python};
use crate::model::{Path, SymbolicStr};

fn assert_agreement(name: &str, code: &str) {
    let path = Path::resolve(&SymbolicStr::literal(name), None).map(Rc::new);
    let script = Script { path, text: SymbolicStr::literal(code).as_ref().into() };
    let (own, other) = match name {
        "/a.py" => {
            let language = tree_sitter_python::LANGUAGE.into();
            ((python::DIALECT.lower)(&script), grammar::lower(&language, &script.text, code.len(), python::module))
        }
        _ => {
            let is_typed = name == "/a.ts";
            let language =
                if is_typed { tree_sitter_typescript::LANGUAGE_TYPESCRIPT } else { tree_sitter_javascript::LANGUAGE };
            (
                (javascript::DIALECT.lower)(&script),
                grammar::lower(&language.into(), &script.text, code.len(), javascript::program),
            )
        }
    };
    let [own, other] = [own, other].map(|tree| format!("{:#?}", tree.unwrap()));
    assert!(!own.contains("Unseen"), "{:.400}\n{code}", own);
    assert!(own == other, "{}", similar::TextDiff::from_lines(&other, &own).unified_diff());
}

#[test]
fn each_form_of_the_syntax() {
    for (name, code) in [
        ("/a.py", include_str!("samples/python.txt")),
        ("/a.js", include_str!("samples/javascript.txt")),
        ("/a.ts", include_str!("samples/typescript.txt")),
    ] {
        assert_agreement(name, code);
        assert_agreement(name, &code.replace('\n', "\r\n"));
    }
}

#[test]
fn seeded_programs() {
    for seed in 0..50 {
        assert_agreement("/a.py", &Grammar::program(Language::Python, seed));
        for name in ["/a.js", "/a.ts"] {
            assert_agreement(name, &Grammar::program(Language::JavaScript, seed));
        }
    }
}
