//! Warnings of what never happens, and the table of `--coverage`.

use crate::support::{WorkDir, named};
use serde_json::json;

const MODEL: &str = "
module Pinger;
  ip tx: out 0..1;
  var n: 0..3; flag: boolean;
  state running (final), lost;
  trans ping: provided n < 3 delay(1) begin output tx(0); n := n + 1 end;
  trans gives_up: to lost provided flag;
end;
module Late;
  ip rx: in 0..1;
  state asleep, awake (final);
  trans from asleep to awake delay(4);
  trans from awake when rx(_);
end;
scenario s;
  modvar p: Pinger; l: Late;
  connect p.tx to l.rx;
  property empty: always(p.flag implies p.n = 9);
  property idle: always(@p.tx(1) implies eventually(false));
  property real: always(p.n > 0 implies l.state = awake);
  observer O; trans when p.tx(1); trans when p.tx(0); end;
  measure never: from p.flag to p.n = 3;
end;";

#[test]
fn what_never_happens_is_reported() {
    let run = WorkDir::with(MODEL).run("verify model.scn --json").exits(0).first_run();
    let mut found: Vec<_> = run["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| (one["line"].as_u64().unwrap(), one["kind"].as_str().unwrap()))
        .collect();
    found.sort();
    let expected = [
        (5, "never_entered"),
        (6, "refused"),
        (7, "never_fired"),
        (18, "vacuous"),
        (19, "vacuous"),
        (21, "never_matched"),
        (22, "no_reading"),
    ];
    assert_eq!(found, expected);
}

#[test]
fn the_table_shows_what_makes_an_instance_large() {
    let dir = WorkDir::with(MODEL);
    let run = dir.run("verify model.scn --json --coverage").exits(0).first_run();
    let pinger = &run["coverage"][0];
    assert_eq!(pinger["instance"], "p");
    assert_eq!(pinger["local_states"], 7);
    assert_eq!(pinger["variables"][0], json!({"name": "n", "values": 4}));
    assert_eq!(named(&pinger["transitions"], "gives_up")["covered"], false);
    dir.run("verify model.scn --coverage").exits(0).says("p: 7 local states; values taken: n 4");
}
