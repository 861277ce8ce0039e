//! `rendez disasm`

use crate::support::WorkDir;

#[test]
fn disasm_shows_a_loop_once() {
    let lines_of_bytecode = |rounds: u32| {
        let dir = WorkDir::with(&format!(
            "module M; var n: integer;
               trans any k: 1..{rounds} do begin for i: 1..{rounds} do n := i + k end end;
             end;
             scenario s; modvar m: M; end;"
        ));
        dir.run("disasm model.scn").exits(0).says("Next counter").out.lines().count()
    };
    assert_eq!(lines_of_bytecode(2), lines_of_bytecode(2000));
}
