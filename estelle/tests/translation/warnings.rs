//! Nothing is left out, or read in one of two ways, in silence.

use crate::{refused, running, translated};
use rendez_estelle::translate;

#[track_caller]
fn warns(source: &str, place: &str, words: &str) {
    let warnings = translate(source, 4).unwrap().warnings;
    let [warning] = &warnings[..] else { panic!("{warnings:?}") };
    assert!(source[warning.span.start..].starts_with(place), "{warning:?}");
    assert!(warning.message.contains(words), "{warning:?}");
    assert!(translated(source).contains(&format!("// {}", warning.message)));
}

#[track_caller]
fn is_quiet(source: &str) {
    let warnings = translate(source, 4).unwrap().warnings;
    assert!(warnings.is_empty(), "{warnings:?}");
}

#[test]
fn either_closer_ends_either_opener() {
    for statements in ["{ one *) n := 1; { two } n := 2", "(* one } n := 1; (* two *) n := 2", "{*) n := 1 (*}"] {
        let source = running("", statements);
        assert!(translated(&source).contains("n := 1"), "{statements}");
        is_quiet(&source);
    }
}

#[test]
fn a_comment_that_holds_the_other_kind_is_read_whole_if_nothing_else_parses() {
    let source = running("", "(* n := 1; { one } *) n := 2");
    warns(&source, "(* n", "its first `}`");
    assert!(translated(&source).contains("n := 2"));
    warns(&running("{ delay(1, *) }", ""), "{ delay", "its first `*)`");

    let wrong = running("(* { one } *)", "n := 1 n := 2");
    assert!(wrong[refused(&wrong).span.start..].starts_with("n := 2"));
}

#[test]
fn a_comment_that_may_lack_its_closer() {
    warns(&running("", "{ one \n n := 1; { two } n := 2"), "{ one", "swallowed");
}

#[test]
fn text_after_the_end() {
    warns(&(running("", "") + " trans begin n := 1 end; end."), "trans begin n := 1", "ignored");
    is_quiet(&(running("", "") + " { a last word }"));
}

#[test]
fn suchthat_before_more_than_a_factor() {
    let testing = |condition: &str| running("var b: boolean;", &format!("b := {condition}"));
    warns(&testing("not exist i: 1..2 suchthat (i = n) and b"), "(i = n) and", "whole expression, with its `and`");
    is_quiet(&testing("exist i: 1..2 suchthat ((i = n) and b)"));
    is_quiet(&testing("(exist i: 1..2 suchthat (i = n)) and b"));
}

#[test]
fn directives() {
    for directive in ["$QP", "$D5", "$R+", "$R0", "$R101", "$I"] {
        warns(&running(&format!("{{{directive} more}}"), ""), "{$", &format!("`{directive}` is ignored"));
    }
    warns(&running("(*$R50*)", ""), "(*$", "no `output` follows");
    is_quiet(&running("{ it costs 5 US$ or $five }", ""));
}

#[test]
fn what_has_no_exact_counterpart() {
    warns(&running("procedure flush(var x: integer); primitive;", "flush(n)"), "flush(var", "do nothing");
    warns(&running("var b: true..true;", ""), "true..", "both values");
    warns(&running("var c: char;", "if c = '\u{fffd}' then n := 1"), "'", "not UTF-8");
}
