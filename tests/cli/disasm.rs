//! `rendez disasm`

use crate::support::Desk;

#[test]
fn disasm_shows_a_loop_once() {
    let model = |top: u32| {
        format!(
            "module M; var n: integer; trans any k: 1..{top} do begin for i: 1..{top} do n := i + k end end; end; scenario s; modvar m: M; end;"
        )
    };
    let [short, long] = [2, 2000]
        .map(|top| Desk::with(&model(top)).run("disasm model.scn").exits(0).says("Next counter").out.lines().count());
    assert_eq!(short, long);
}
