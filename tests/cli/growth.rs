//! Models that are large in one way get the right answers from the short cuts that keep them quick.

use crate::support::{WorkDir, named};

const MANY: usize = 200;

fn each(line: impl Fn(usize) -> String) -> String {
    (0..MANY).map(line).collect()
}

/// A guard that begins with `x = i` is looked up, and one that begins with `x + 0 = i` is tried everywhere.
#[test]
fn transitions_that_are_looked_up_give_the_same_graph() {
    let counts = |x: &str, engine: &str| {
        let transitions = each(|i| {
            format!(
                "trans provided {x} = {i} begin x := {i} + 1 end;
                 trans from a, b to c provided {i} = {x} and y begin y := false end;
                 trans from c to b provided {x} = {i} or y begin y := not y end;
                 trans from b to a provided ({x} = {i} and y) or x = 7;"
            )
        });
        let dir = WorkDir::with(&format!(
            "module M; var x: 0..{MANY}; y: boolean := true; state a, b, c; {transitions} end;
             scenario s; modvar m: M; end;"
        ));
        let run = dir.run(&format!("explore model.scn --json --engine {engine}")).exits(0).first_run();
        (run["states"].as_u64().unwrap(), run["transitions"].as_u64().unwrap())
    };
    for engine in ["explicit", "zones"] {
        let looked_up = counts("x", engine);
        assert!(looked_up.0 > MANY as u64);
        assert_eq!(looked_up, counts("x + 0", engine));
    }
}

#[test]
fn a_variable_is_live_all_along_a_chain_of_states() {
    let states = each(|i| format!("s{i}, "));
    let backwards = each(|i| format!("trans from s{} to s{i};", i + 1));
    let dir = WorkDir::with(&format!(
        "module M; var x: 0..1; state first, {states} s{MANY}, last (final);
           trans from first to s{MANY} begin x := 1 end;
           {backwards}
           trans from s0 to last provided x = 1;
         end;
         scenario s; modvar m: M; end;"
    ));
    assert_eq!(dir.run("verify model.scn --json").exits(0).first_run()["states"], MANY + 3);
    dir.run("tests model.scn --of m").exits(0).says("with 1 test");
}

/// An automaton with a state for each set of the assumptions would have more than a billion.
#[test]
fn many_assumptions_of_fairness_cost_little() {
    let dir = WorkDir::with(
        "module M; var x: 0..30;
           trans ask: any i: 1..30 do provided x = 0 delay(1) begin x := i end;
           trans serve: any i: 1..30 do provided x = i delay(1) begin x := 0 end;
           trans drop: provided x > 0 delay(1) begin x := 0 end;
         end;
         scenario s; modvar m: M;
           property served: (forall i: 1..30 | always(eventually(m.x = i)) implies always(eventually(@m.serve(i))))
             implies always(eventually(@m.serve));
           property starved: (forall i: 1..29 | always(eventually(m.x = i)) implies always(eventually(@m.serve(i))))
             implies always(eventually(@m.serve));
           expect starved fails;
         end;",
    );
    for engine in ["explicit", "zones"] {
        let run = dir.run(&format!("verify model.scn --json --engine {engine}")).exits(0).first_run();
        assert_eq!(named(&run["claims"], "served")["verdict"], "holds");
        assert_eq!(named(&run["claims"], "starved")["verdict"], "fails");
    }
}

/// A tight budget leaves the memo no room for the rows of most of these local states.
#[test]
fn more_local_states_than_the_memo_holds_give_the_same_graph() {
    let dir = WorkDir::with(
        "module C; var x: 0..59999; trans begin x := (x + 1) mod 60000 end; end;
         module B; var on: 0..3; trans begin on := (on + 1) mod 4 end; end;
         scenario s; modvar c: C; b: B; end;",
    );
    let run = dir.run("explore model.scn --json --threads 16 --memory 80M").exits(0).first_run();
    assert_eq!([&run["states"], &run["transitions"]], [240_000, 480_000]);
}
