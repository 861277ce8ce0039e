//! `rendez diagram`

use crate::support::WorkDir;

pub const MODEL: &str = r#"
    type Frame = record from, to: 0..1 end;
    module Core;
      ip wire: in Frame out Frame; log: out boolean;
      state off, on (final), broken (final provided false);
      initialize to on;
      trans relay: from off, on to same when wire(f) provided f.to = f.from;
      trans from on to off delay(1) begin output log(true) end;
      trans fail: to broken preempt delay(0, *);
    end;
    module Log; ip put: in boolean; trans when put; end;
    module Host; ip wire: in Frame out Frame; modvar log: Log; core: Core; connect core.log to log.put; attach wire to core.wire; end;
    scenario pair;
      modvar host[i: 1..2]: Host;
      connect host[1].wire to host[2].wire;
      observer Quiet; state calm, loud (error); trans to loud when host[1].core.log; end;
    end;"#;

#[test]
fn a_system_has_its_structures_and_links() {
    let dir = WorkDir::with(MODEL);
    insta::assert_snapshot!("system_dot", dir.run("diagram model.scn").exits(0).out);
    insta::assert_snapshot!("system_mermaid", dir.run("diagram model.scn --format mermaid").exits(0).out);
}

#[test]
fn a_module_has_its_states_and_transitions() {
    let dir = WorkDir::with(MODEL);
    let mermaid = |name: &str| dir.run(&format!("diagram model.scn --format mermaid --module '{name}'"));
    insta::assert_snapshot!("module_dot", dir.run("diagram model.scn --module Core").exits(0).out);
    assert_eq!(mermaid("host[2].core").exits(0).out, mermaid("Core").exits(0).out);
    mermaid("Quiet").exits(0).says("loud<br/>(error)");
    mermaid("Cor").exits(2).says("did you mean `Core`?");
}
