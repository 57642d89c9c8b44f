//! What each keyword means. The table is text, which costs a hook's start nothing.

/// In Markdown.
pub(super) fn meaning(keyword: &str) -> Option<&'static str> {
    include_str!("keywords.txt").lines().find_map(|line| line.strip_prefix(keyword)?.strip_prefix('\t'))
}

#[test]
fn every_keyword_of_the_grammar_has_a_meaning() {
    let grammar = include_str!("../../../grammar/policy.pest");
    let keywords: Vec<_> = grammar.lines().filter_map(|line| line.strip_prefix("kw_")?.split(' ').next()).collect();
    assert_eq!(keywords.iter().filter(|keyword| meaning(keyword).is_none()).collect::<Vec<_>>(), [&""; 0]);
    assert_eq!(keywords.len(), include_str!("keywords.txt").lines().count());
}
