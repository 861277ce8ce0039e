//! Caches and wider keys, which only start in a long search, held against the search that remembers nothing.

use fastrand::Rng;
use rendez_differential::case::{Case, seeds};
use rendez_differential::compile::compile;
use rendez_differential::engines::Configuration;
use rendez_differential::generate::Draw;
use rendez_differential::harness::Verifier;
use rendez_differential::outcome::Verdict;

/// Gives the verdicts, having checked that the memo and the threads change no decision and no count.
fn agreed_verdicts(case: &Case, least_states: u64) -> Vec<Verdict> {
    let program = compile(&case.source);
    let verifier = Verifier::new(&program);
    let memoised = Configuration { witnesses: false, ..Configuration::BASELINE };
    let plain = verifier.verify(&Configuration { memoise: false, ..memoised });
    for threads in [1, 3] {
        let found = verifier.verify(&Configuration { threads, ..memoised });
        assert_eq!(found.counts, plain.counts, "on {threads} threads");
        assert_eq!(found.decisions, plain.decisions, "on {threads} threads");
    }
    assert!(plain.counts.states >= least_states, "{} states are too few to start the caches", plain.counts.states);
    plain.verdicts()
}

/// One instance holds all the state, and its guards look at the message in every way, or not at all.
#[test]
fn an_instance_whose_states_never_recur_takes_the_same_steps() {
    for seed in seeds(0..2) {
        let mut random = Rng::with_seed(seed);
        let heads = [
            "when rx[p](_) provided a mod 3 = 0",
            "when rx[p](m) provided b mod 2 = 0 and m is pair",
            "when rx[p](m) provided m = stop or a < b",
            "when rx[p].pair(x, y) provided a mod 4 <> x + y",
            "when rx[p].pair(x, = b mod 2) provided a mod 5 > 1 and is_odd(x)",
            "when rx[p].pair(_, y) provided exists i: 0..1 | i = y and is_odd(a + i)",
            "when rx[p].stop provided b mod 7 = p",
            "when rx[p] provided otherwise",
        ];
        let transition = |head: &&str| {
            let [a, b] = [(); 2].map(|()| random.u32(1..9));
            let last = random.pick(&["", "", "output tx(a mod 2)", "choose c: 0..1 do b := (b + c) mod 64 end"]);
            format!("trans any p: 0..1 do {head} begin a := (a + {a} + p) mod 64; b := (b + {b}) mod 64; {last} end;")
        };
        let transitions: String = heads.iter().map(transition).collect();
        // Local states are numbered in one stage without timers, and in two with them.
        let delay = if seed % 2 == 0 { "delay(1)" } else { "" };
        let source = format!(
            "type Message = enum stop, pair(x, y: 0..1) end;
             function is_odd(n: integer): boolean; begin return n mod 2 = 1 end;
             module Server; ip rx: array [0..1] of in Message; tx: out 0..1; var a, b: 0..63; {transitions}
               trans {delay} begin a := (a + 1) mod 64 end; end;
             module Client; ip tx: out Message; trans any m: Message do delay(0, *) begin output tx(m) end; end;
             module Sink; ip rx: in 0..1; trans when rx; end;
             scenario s; modvar server: Server; client[i: 0..1]: Client; sink: Sink;
               for i: 0..1 do connect client[i].tx to server.rx[i] end; connect server.tx to sink.rx;
               property far: always(server.a <> 63 or server.b <> 63); end;"
        );
        agreed_verdicts(&Case { seed, source }, 4000);
    }
}

/// Every state looks new to these invariants. Some are broken only in the states that are found last.
#[test]
fn invariants_over_many_instances_have_the_same_verdicts() {
    let mut verdicts = Vec::new();
    for seed in seeds(0..2) {
        let mut random = Rng::with_seed(seed);
        let [a, b, c] = [(); 3].map(|()| random.u32(16..=19));
        let invariants = [
            "forall i: Id | cell[i].n = 3 implies cell[(i + 1) mod 7].n <= 3".into(),
            "forall i: Id | cell[i].n > 3 implies false".into(),
            "exists i: Id | cell[i].n < 3".into(),
            "forall i: Id | length(cell[i].log) = cell[i].n and (cell[i].n = 0 or cell[i].log[1] = 1)".into(),
            format!("size({{i: Id | cell[i].n = 3}}) < 6 or cell[{}].n > 0", a % 7),
            format!("sum < {b} or cell[cell[0].n].n > 1"),
            format!("100 div (sum - {c}) < 1000"),
        ];
        let claims: String =
            (0..).zip(invariants).map(|(at, one): (u32, String)| format!("property p{at}: always({one});")).collect();
        let source = format!(
            "type Id = 0..6;
             module Cell; var n: 0..3; log: sequence [3] of 1..3; state on (final);
               trans provided n < 3 begin n := n + 1; log := append(log, n) end; end;
             scenario s; modvar cell[i: Id]: Cell;
               function sum: integer; var all: integer; begin for i: Id do all := all + cell[i].n end; return all end;
               {claims} end;"
        );
        verdicts.extend(agreed_verdicts(&Case { seed, source }, 16_384).into_iter().skip(2));
    }
    assert!(verdicts.contains(&Verdict::Holds) && verdicts.contains(&Verdict::Fails));
}

/// Keys of several words are widened many times, on several threads.
#[test]
fn a_long_key_is_widened_without_losing_a_state() {
    let source = "const N = 30; type Slot = 0..N;
        module Station(me: integer); ip rx: in Slot; tx: out Slot; var held: Slot := if me < 2 then 1 else 0;
          trans any v: 2..8 do provided held = 1 begin held := v end;
          trans provided held > 0 begin output tx(held); held := 0 end;
          trans when rx(v) provided held = 0 begin held := if me = 0 then 1 else (v + me) mod 16 + 2 end; end;
        scenario s; modvar station[i: 0..N - 1]: Station(i);
          for i: 0..N - 1 do connect station[i].tx to station[(i + 1) mod N].rx end; end;";
    assert_eq!(agreed_verdicts(&Case { seed: 0, source: source.into() }, 20_000), [Verdict::Holds; 2]);
}
