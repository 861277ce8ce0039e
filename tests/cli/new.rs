//! `rendez new`

use crate::support::Desk;

#[test]
fn new_writes_a_model_that_verifies_and_overwrites_nothing() {
    let desk = Desk::with("");
    desk.run("new 'my models/first'").exits(0).says("rendez verify 'my models/first/protocol.scn'");
    assert!(!desk.run("verify 'my models/first'").exits(0).says("1 expected failure").out.contains("warning"));
    desk.write("other/protocol.scn", "mine");
    desk.run("new other").exits(2).says("exists already");
    assert!(desk.read("other/protocol.scn") == "mine" && !desk.path("other/protocol.rdz").exists());
    desk.run("new model.scn").exits(2).says("cannot write");
}
