//! Commands that do not speak to `rendez drive` as they should.

use crate::support::{Done, WorkDir};
use std::io::{BufRead, BufReader, Read};

const ECHO: &str = "
    module Echo; ip i: in boolean; o: out boolean; trans when i(b) begin output o(b) end; end;
    module World; ip i: in boolean; o: out boolean; end;
    scenario s; modvar echo: Echo; world: World; connect world.o to echo.i; connect echo.o to world.i; end;";

/// It returns only when all that the script has started are gone, since they hold its standard error open.
fn drive(flags: &str, script: &str) -> Done {
    let dir = WorkDir::with(ECHO);
    dir.write("script.sh", script);
    dir.run(&format!("drive model.scn --of echo {flags} -- sh script.sh"))
}

#[test]
fn one_that_hangs_is_given_up_with_all_that_it_started() {
    drive("--answer-within 100ms", "sleep 100000 & wait").exits(1).says("has not answered within 100ms");
}

#[test]
fn one_that_dies_has_its_last_words_passed_on() {
    drive("", "echo farewell >&2; exit 7").exits(1).says("farewell").says("has ended (exit status: 7)");
}

#[test]
fn one_that_floods_is_stopped() {
    drive("", r#"yes '{"out": "o", "message": true}'"#).exits(1).says("floods its output");
    drive("", "yes | tr -d '\\n'").exits(1).says("a line longer than the limit");
}

#[test]
fn one_that_writes_something_else_is_quoted() {
    drive("", "echo Listening on port 80; cat").exits(1).says("has written `Listening on port 80`");
    let foreign = r#"echo '{"out": "o", "message": 5}'; echo '{"done": true}'; cat"#;
    drive("", foreign).exits(1).says("which the model cannot");
}

#[test]
fn one_that_cannot_start_is_wrong_input() {
    WorkDir::with(ECHO).run("drive model.scn --of echo -- ./missing").exits(2).says("cannot start `./missing`");
}

#[test]
fn none_outlives_a_killed_driver() {
    let dir = WorkDir::with(ECHO);
    let line = "drive model.scn --of echo --answer-within 1h -- sh -c 'sleep 100000 & echo started >&2; wait'";
    let mut driver = dir.command(line).spawn().unwrap();
    let mut errors = BufReader::new(driver.stderr.take().unwrap());
    let mut said = String::new();
    errors.read_line(&mut said).unwrap();

    driver.kill().unwrap();
    driver.wait().unwrap();
    // The pipe ends only when the shell and its `sleep` have.
    errors.read_to_string(&mut said).unwrap();
    assert_eq!(said, "started\n");
}
