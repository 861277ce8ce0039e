//! Symmetric types, as a user meets them.

use crate::support::{WorkDir, named};
use serde_json::Value;

const LOCK: &str = include_str!("../../examples/symmetric_lock.scn");

const HUB: &str = "type Node = symmetric(3);
module Hub;
  ip tx: array [Node] of out boolean;
  trans delay(1) begin output tx[{i: Node | true}](true) end;
end;
module Site;
  ip rx: in boolean;
  var lit: boolean;
  trans hear: when rx begin lit := true end;
  trans dim: provided lit delay(0, *) fair begin lit := false end;
end;
scenario star;
  modvar hub: Hub; site[i: Node]: Site;
  for i: Node do connect hub.tx[i] to site[i].rx end;
  CLAIM
end;";

fn is_reduced(run: &Value) -> bool {
    run["reductions"].as_array().unwrap().contains(&"symmetry".into())
}

fn with_claim(claim: &str) -> Value {
    WorkDir::with(&HUB.replace("CLAIM", claim)).run("verify model.scn --json --reduce symmetry").exits(0).first_run()
}

#[test]
fn the_lock_has_one_state_for_each_length_of_its_queue() {
    let dir = WorkDir::with(LOCK);
    let states = |reduce: &str| {
        let line =
            format!("verify model.scn --json --scenario in_order --claim exclusive -D Clients=4 --reduce {reduce}");
        dir.run(&line).exits(0).first_run()["states"].as_u64().unwrap()
    };
    // Up to four wait while the lock is free, or up to three behind a holder whose timer reads 0, 1 or 2.
    assert_eq!(states("symmetry"), 5 + 4 * 3);
    assert_eq!(states("none"), (1 + 4 + 12 + 24 + 24) + 4 * (1 + 3 + 6 + 6) * 3);
}

#[test]
fn traces_replay_in_real_identities() {
    let dir = WorkDir::with(LOCK);
    for (scenario, claim) in [("newest_first", "NeverOvertaken"), ("grants_too_soon", "exclusive")] {
        let run = dir.run(&format!("verify model.scn --json --scenario {scenario}")).exits(0).first_run();
        assert!(is_reduced(&run), "{run}");
        let trace = named(&run["claims"], claim)["trace"].as_str().unwrap();
        let replayed = dir.run(&format!("replay {trace}"));
        assert!(replayed.code <= 1, "{replayed:?}");
        replayed.says(claim);
    }
}

#[test]
fn claims_that_cannot_tell_identities_apart_are_reduced() {
    for claim in [
        "property p: always(forall i: Node | @site[i].hear implies site[i].lit);",
        "measure m: from @tick to forall i: Node | site[i].lit;",
        "property p: always(@site[1].hear implies site[1].lit);",
        "observer O; var last: set of Node; trans any i: Node do when site[i].dim begin assert true; last := {i} end; end;",
    ] {
        assert!(is_reduced(&with_claim(claim)), "{claim}");
    }
}

#[test]
fn other_claims_switch_the_reduction_off() {
    for claim in [
        "property p[i: Node]: always(@site[i].hear implies site[i].lit);",
        "property p: always(eventually(exists i: Node | @site[i].dim));",
        // It holds only because the messages come in index order.
        "observer O; var last: set of Node;
           trans any i: Node do when site[i].rx begin last := {i} end;
           trans provided last <> {} begin assert last = {3} end;
         end;",
    ] {
        assert!(!is_reduced(&with_claim(claim)), "{claim}");
    }
}

#[test]
fn a_claim_keeps_its_identities_when_others_are_left_out() {
    let claims = "property a: always(true); property b: always(site[1].lit implies site[2].lit); expect b fails;";
    let run =
        WorkDir::with(&HUB.replace("CLAIM", claims)).run("verify model.scn --json --claim b").exits(0).first_run();
    assert!(!is_reduced(&run), "{run}");
}

#[test]
fn the_name_is_still_free() {
    let model = "function symmetric(n: integer): set of 1..2; begin return {1..n} end;
        module M(n: integer); state s (final); end;
        scenario s; vary K in symmetric(2); modvar m: M(K); end;";
    assert_eq!(WorkDir::with(model).run("verify model.scn --json").exits(0).runs().len(), 2);
}

#[test]
fn the_library_takes_identities() {
    let model = "import buffers; import environment; import network; import observers;
        type Node = symmetric(3);
             Frame = record source: Node end;
        module Station(me: Node);
          ip tx: out Frame; rx: in Frame; life: in Crash;
          state fresh (final), spent (final);
          trans from fresh to spent delay(0, *) begin output tx(Frame(me)) end;
          trans when rx;
          trans to spent when life.crash preempt;
        end;
        scenario s;
          modvar net: OmissionNetwork(Node, Frame, 3, 1, 0, 1, 1, false); fate: CrashInjector(Node, 1);
                 station[i: Node]: Station(i); up[i: Node]: Reordering(Frame, 1); down[i: Node]: Fifo(Frame, 1);
          for i: Node do
            connect station[i].tx to up[i].put; connect up[i].get to net.tx[i];
            connect net.rx[i] to down[i].put; connect down[i].get to station[i].rx;
            connect fate.victim[i] to station[i].life
          end;
          observer Agreed of TotalOrder(Node, Frame);
            trans any i: Node do when station[i].rx(f) begin delivered(i, f) end;
          end;
        end;";
    assert!(is_reduced(&WorkDir::with(model).run("verify model.scn --json").exits(0).first_run()));
}

#[test]
fn a_claim_may_name_an_identity_on_either_side() {
    let model = "type Node = symmetric(3);
        module P(me: Node); var s: set of Node := {me}; x: Node := me; state z (final); end;
        scenario t; modvar p[i: Node]: P(i);
          property own: always(1 in p[1].s and 1 = p[1].x); property other: always(2 = p[1].x); expect other fails;
        end;";
    WorkDir::with(model).run("verify model.scn").exits(0);
}

#[test]
fn the_report_says_why_a_symmetric_model_is_not_reduced() {
    let model = "type Node = symmetric(2);
        module P; var on: boolean; trans fair begin on := not on end; end;
        scenario t; modvar p[i: Node]: P; property lit: always(eventually(exists i: Node | p[i].on or true)); end;";
    WorkDir::with(model).run("verify model.scn").exits(0).says("not reduced by symmetry: ");
}
