//! Each refusal points at its cause and names it.

use crate::{refused, running};

#[track_caller]
fn check(source: &str, place: &str, words: &str) {
    let problem = refused(source);
    assert!(source[problem.span.start..].starts_with(place), "{problem:?} at {}", &source[problem.span.start..]);
    assert!(problem.message.contains(words), "{problem:?}");
}

const CHILD: &str = "channel C(a, b); by a: m; module H process; ip p: C(a); q: C(b); export x: integer; end;
    body B for H; end; modvar c, d: H;";

fn initializing(statements: &str) -> String {
    format!("specification S systemprocess; {CHILD} var n: integer; initialize begin {statements} end; end.")
}

#[test]
fn a_changing_architecture() {
    check(&running(CHILD, "init c with B"), "init c", "made at run time");
    check(&running(&format!("{CHILD} procedure grow; begin connect c.p to d.q end;"), "grow"), "grow end", "run time");
    check(&running(CHILD, "disconnect c.p"), "disconnect", "cannot translate");
    check(&running(CHILD, "all h: H do n := h.x"), "H do", "stands for a module instance");
    check(&initializing("if random(2) = 0 then init c with B"), "random", "depends on this");
    check(&initializing("n := 1; read(n); if n = 1 then init c with B"), "n = 1", "depends on this");
    check(&initializing("init c with B; init c with B"), "init c with B end", "second `init`");
    check(&initializing("init c with B; n := c.x"), "c.x", "in `initialize`");
}

#[test]
fn wrong_wiring() {
    check(&initializing("init c with B; connect c.p to d.q"), "d.q", "no `init`");
    check(&initializing("init c with B; init d with B; connect c.p to d.p"), "connect", "opposite roles");
    check(&initializing("init c with B; connect c.p to c.q; connect c.q to c.p"), "connect c.q", "already connected");
}

#[test]
fn pascal_without_a_counterpart() {
    check(&running("procedure p; begin p end;", ""), "p end", "recursive call");
    check(&running("procedure p; label 1; begin 1: n := 1; goto 1 end;", ""), "goto", "`goto`");
    check(&running("var r: real;", "n := trunc(r)"), "r)", "real number");
    check(&running("channel C(a, b); by a: m(p: ^integer);", ""), "p:", "leaves its module");
    check(
        &running("module H process; end; body B for H; trans begin n := 1 end; end;", ""),
        "n := 1",
        "enclosing module",
    );
    let guard = "function f: boolean; begin n := 1; f := true end; trans provided f begin end;";
    check(&running(guard, ""), "provided", "call in a clause");
}

#[test]
fn built_in_routines_without_a_counterpart() {
    check(&running("", "n := globaltime"), "globaltime", "cannot translate");
    assert!(refused(&running("", "n := GlobalTime")).notes[0].contains("`measure`"));
    check(&running("", "rewrite(n)"), "rewrite", "cannot translate");
}

#[test]
fn mistakes() {
    check(&running("procedure p(a: integer); begin end;", "p(1: 2)"), ": 2", "expected `)`");
    check(&running("procedure p(a: integer); forward; procedure p(n: integer); begin end;", ""), "p(n", "`forward`");
    check(&running("var a: array [1..2] of char;", "pack(a, 1, n)"), "n)", "an array");
    check(&running("", "m := 1"), "m :=", "unknown name `m`");
    check(&running("", "n := 1 n := 2"), "n := 2", "expected `;` or `end`");
    check(&running("{ open", ""), "{ open", "never closed");
    check(&running("#include <x>", ""), "#", "preprocessor");
    check(&running("channel C(a, b); by a: m; ip p: C(b);", "output p.m"), "m end", "cannot send");
    check(&running("procedure p; begin for n := 1 to 2 do end;", "for n := 1 to 2 do p"), "p end", "`for` loop");
    check("", "", "expected `specification`");
}

#[test]
fn a_type_error_that_the_compiler_finds_is_shown_in_the_source() {
    check(&running("", "n := 1;\nn := true"), "n := true", "expected");
}

#[test]
fn a_second_block_under_the_same_clauses() {
    let source = "specification S systemprocess; var n: integer;
        trans provided n = 0 begin n := 1 end; begin n := 2 end; end.";
    check(source, "begin n := 2", "no clauses");
}
