//! `rendez new`

use crate::support::WorkDir;

#[test]
fn new_writes_a_model_that_verifies_and_overwrites_nothing() {
    let dir = WorkDir::with("");
    dir.run("new 'my models/first'").exits(0).says("rendez verify 'my models/first/protocol.scn'");
    assert!(!dir.run("verify 'my models/first'").exits(0).says("1 expected failure").out.contains("warning"));
    dir.write("other/protocol.scn", "mine");
    dir.run("new other").exits(2).says("exists already");
    assert!(dir.read("other/protocol.scn") == "mine" && !dir.path("other/protocol.rdz").exists());
    dir.run("new model.scn").exits(2).says("cannot write");
}
