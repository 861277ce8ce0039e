//! `rendez import`, and what `rendez verify` says of its translations.

mod twin;

use crate::support::{WorkDir, named, project_file};

fn sample(file: &str) -> String {
    std::fs::read_to_string(project_file("estelle/tests/specifications").join(file)).unwrap()
}

fn desk_with(source: impl AsRef<[u8]>) -> WorkDir {
    let dir = WorkDir::with("");
    dir.write("spec.est", source);
    dir
}

/// The scenarios of a sample state what Estelle's semantics make of it.
fn verify_sample(name: &str) {
    let dir = desk_with(sample(&format!("{name}.est")));
    dir.write("model.scn", sample(&format!("{name}.scn")));
    dir.run(&format!("import spec.est -o {name}.rdz")).exits(0);
    dir.run("verify model.scn --threads 1").exits(0);
    dir.run(&format!("fmt --check {name}.rdz")).exits(0);
}

#[test]
fn the_alternating_bit_delivers_in_order() {
    verify_sample("alternating_bit");
}

#[test]
fn a_transport_protocol_of_nested_modules_completes() {
    verify_sample("transport");
}

#[test]
fn pascal_computes_the_same_values() {
    verify_sample("pascal");
}

#[test]
fn the_outputs_of_a_transition_arrive_together() {
    verify_sample("atomic");
}

#[test]
fn priorities_see_only_the_heads_of_queues() {
    verify_sample("queues");
}

#[test]
fn variable_delays_have_their_bounds() {
    verify_sample("delays");
}

#[test]
fn a_long_variable_delay_takes_no_step_for_each_tick() {
    let dir = desk_with(
        "specification S systemactivity; var wait: integer; state first, second, third, last;
         function twice(n: integer): integer; begin twice := 2 * n end;
         initialize to first begin wait := 200 end;
         trans from first to second delay(twice(wait)) begin end;
         trans from second to third delay(wait + random(2)) begin end;
         trans from third to last provided random(2) = 0 delay(wait) begin end; end.",
    );
    dir.write(
        "model.scn",
        "import \"spec.rdz\"; scenario waits of S; check first, second, third;
         measure first: from top.state = first to top.state = second; expect first = 400..400;
         measure second: from top.state = second to top.state = third; expect second = 200..201;
         measure third: from top.state = third to top.state = last; expect third = 200..*; end;",
    );
    dir.run("import spec.est -o spec.rdz").exits(0);
    let run = dir.run("verify model.scn --engine explicit --json").exits(0).first_run();
    assert!(run["states"].as_u64().unwrap() < 50, "{run}");
}

/// Imports the specification `S`, and verifies a scenario of it that has these lines.
#[track_caller]
fn verify_claims(source: &str, claims: &str) {
    let dir = desk_with(source);
    dir.write("model.scn", format!("import \"spec.rdz\"; scenario claims of S; {claims} end;"));
    dir.run("import spec.est -o spec.rdz").exits(0);
    dir.run("verify model.scn --threads 1").exits(0);
}

#[test]
fn a_variable_delay_is_read_when_the_transition_that_enables_it_has_ended() {
    verify_claims(
        "specification S systemactivity; channel C(a, b); by a: m; ip p: C(a);
         var wait: integer; armed: boolean; state first, second, last;
         initialize to first begin end;
         trans from first to second begin wait := 1; armed := true; output p.m; output p.m; wait := 5 end;
         trans from second provided wait = 5 delay(2) begin wait := 9; output p.m; output p.m end;
         trans from first, second to last provided armed delay(wait) begin end; end.",
        "check waited; measure waited: from top.state = second to top.state = last; expect waited = 5..5;",
    );
}

#[test]
fn a_delay_on_a_module_parameter_may_have_bad_bounds_while_it_is_not_enabled() {
    verify_claims(
        "specification S; module H systemactivity(size: integer); end;
         body B for H; function less(n: integer): integer; begin less := n - 1 end;
           trans provided size > 0 delay(less(size)) begin end; end;
         modvar h: H; initialize begin init h with B(0) end; end.",
        "check no_error;",
    );
}

#[test]
fn a_reliability_lets_the_next_output_be_lost() {
    verify_claims(
        "specification S; channel C(a, z); by a: m(n: integer);
         module Tx systemactivity; ip p: C(a); end; module Rx systemactivity; ip p: C(z); end;
         body Sender for Tx; state ready, done; initialize to ready begin end;
           trans from ready to done begin {$R50} output p.m(1); output p.m(2); {$R100} output p.m(3) end; end;
         body Receiver for Rx; var got: integer; trans when p.m begin got := 10 * got + n end; end;
         modvar t: Tx; r: Rx; initialize begin init t with Sender; init r with Receiver; connect t.p to r.p end; end.",
        "expect no_deadlock fails;
         property both: EF(r.got = 123) and EF(r.got = 23);
         property no_other: AF(r.got = 123 or r.got = 23);",
    );
}

#[test]
fn a_distribution_is_a_choice_between_its_bounds() {
    for function in ["prandom", "erandom", "grandom"] {
        verify_claims(
            &format!(
                "specification S systemactivity; var d: integer; trans provided d = 0 begin d := {function}(2, 3, 5) end; end."
            ),
            "expect no_deadlock fails;
             property ends: EF(top.d = 2) and EF(top.d = 5) and AG(top.d in {0, 2..5});",
        );
    }
}

#[test]
fn packed_arrays_and_strings_are_iso_pascals() {
    verify_claims(
        "specification S systemactivity; type Day = (mon, tue, wed, thu);
         var week: array (.Day.) of char; two, other: packed array (.1..2.) of char;
           long: array [-1..2] of char; calls: integer; packs, orders, done: boolean;
         function width: integer; begin calls := calls + 1; width := 1 end;
         trans provided not done begin
           two := 'ab'; unpack(two, week, wed); week(.tue.) := 'z'; pack(week, tue, other); unpack(other, long, -1);
           packs := (other = 'za') and (week[thu] = 'b') and (long[0] = 'a');
           orders := (two < other) and (two <= 'ab') and not (two < 'ab') and ('ba' > two) and (two >= 'aa')
             and ('abc' < 'abd') and not ('ab' = 'ba');
           writeln(1: width); done := true
         end; end.",
        "expect no_deadlock fails; property computed: AF(top.done and top.packs and top.orders and top.calls = 1);",
    );
}

#[test]
fn a_delay_that_is_never_enabled_may_have_bad_bounds() {
    let dir = desk_with(
        "specification S systemactivity; function less(n: integer): integer; begin less := n - 1 end;
         trans any i: 0..2 do provided i > 0 delay(less(i) * 2, 2) begin end; end.",
    );
    dir.run("import spec.est -o spec.rdz").exits(0);
    dir.run("verify spec.rdz").exits(0);
}

#[test]
fn a_parent_goes_first_and_shares_exported_variables() {
    verify_sample("family");
}

#[test]
fn between_its_bounds_a_parent_may_go_first_or_let_others_go() {
    for delay in ["0, *", "0, 3"] {
        let dir = desk_with(format!(
            "specification S systemactivity;
             module H activity; export moved: boolean; end;
             body B for H; trans provided not moved begin moved := true end; end;
             modvar child: H; var order: integer; timed, answered: boolean;
             initialize begin init child with B end;
             trans provided not timed delay({delay}) begin timed := true; order := order * 10 + 1 + ord(child.moved) end;
             trans provided child.moved and not answered begin answered := true; order := order * 10 + 3 end; end."
        ));
        dir.write(
            "model.scn",
            "import \"spec.rdz\"; scenario orders of S; expect no_deadlock fails;
             property all_three: EF(top.order = 13) and EF(top.order = 23) and EF(top.order = 32); end;",
        );
        dir.run("import spec.est -o spec.rdz").exits(0);
        dir.run("verify model.scn").exits(0);
    }
}

#[test]
fn an_overflow_is_an_error_and_the_size_can_be_raised() {
    let source = "specification S; channel C(a, b); by a: m;
        module A systemprocess; ip p: C(a); end; module B systemprocess; ip p: C(b); end;
        body Burst for A; var i: integer; initialize begin for i := 1 to 3 do output p.m end; end;
        body Slow for B; var awake: boolean;
          trans delay(1) begin awake := true end; when p.m provided awake begin end; end;
        modvar a: A; b: B; initialize begin init a with Burst; init b with Slow; connect a.p to b.p end; end.";
    let dir = desk_with(source);
    dir.write("small.rdz", dir.run("import spec.est --queue-size 2").exits(0).out);
    dir.run("verify small.rdz").exits(1).says("queue overflow");
    dir.run("verify small.rdz -D QueueSize=3").exits(0);
    dir.run("import spec.est --queue-size 3 -o large.rdz").exits(0);
    dir.run("verify large.rdz").exits(0);
    dir.run("import spec.est --queue-size 0").exits(2);
}

#[test]
fn what_pascal_calls_an_error_is_one() {
    let statements = [
        "case n of 0: ; 2: end",
        "n := 5 mod (-n)",
        "day := succ(tue)",
        "colour := pred(red)",
        "for small := 0 to n do n := n",
        "p := nil; n := p^",
        "new(p); dispose(p); dispose(p)",
        "while n > 0 do new(p)",
        "c := chr(255 + n)",
        "unknown",
        "missing(n)",
        "if a[n + 2] = 'a' then writeln('found')",
        "pack(a, n + 1, z)",
    ];
    for statement in statements {
        let dir = desk_with(format!(
            "specification S systemprocess; type Week = (mon, tue, wed);
             var n: integer; day: mon..tue; colour: (red, green); small: 1..2; p: ^integer; c: char;
             a: array [1..2] of char; z: packed array [1..2] of char;
             procedure unknown; primitive; function missing(i: integer): integer; primitive;
             initialize begin n := 1 end; trans begin {statement} end; end."
        ));
        dir.run("import spec.est -o spec.rdz").exits(0);
        let run = dir.run("verify spec.rdz --json").exits(1).first_run();
        assert_eq!(named(&run["claims"], "no_error")["verdict"], "fails", "{statement}");
    }
}

#[test]
fn an_incomplete_specification_compiles_but_gets_no_verdict() {
    let dir = desk_with(sample("incomplete.est"));
    dir.run("import spec.est -o spec.rdz").exits(0).says("warning: gap: the constant `Capacity`").says("spec.est:4:7");
    assert_eq!(dir.read("spec.rdz").matches("// GAP: ").count(), 9);
    dir.run("check spec.rdz").exits(0);
    dir.run("verify spec.rdz").exits(2).says("no scenario");
}

#[test]
fn a_refusal_has_a_position_and_writes_nothing() {
    let dir = desk_with(
        "specification S systemprocess;\nmodule H process; end; modvar m: H;\ntrans begin release m end; end.",
    );
    let done = dir.run("import spec.est -o spec.rdz").exits(2).says("spec.est:3:13").says("cannot translate `release`");
    assert_eq!(done.out, "");
    assert!(!dir.path("spec.rdz").exists());
    dir.run("import missing.est").exits(2).says("cannot read missing.est");
}

#[test]
fn the_source_is_not_overwritten() {
    let dir = desk_with(sample("atomic.est"));
    dir.run("import spec.est -o ./spec.est").exits(2).says("overwrite");
    assert_eq!(dir.read("spec.est"), sample("atomic.est"));
}

#[test]
fn comments_may_be_in_an_older_encoding() {
    desk_with(b"specification S; { caf\xe9 au lait } end.").run("import spec.est").exits(0).says("au lait");
    let wide: Vec<u8> = "\u{feff}specification S; end.".encode_utf16().flat_map(u16::to_le_bytes).collect();
    desk_with(wide).run("import spec.est").exits(2).says("UTF-8");
}
