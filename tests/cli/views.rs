//! Other views of a run than the plain chart, and runs that a script makes.

use crate::support::{ABP, WorkDir, project_file};

const RELAY: &str = "
    type Note = record round: 0..3; urgent: boolean end;
    module Writer; ip o: out Note; var round: 0..3; state on (final);
      trans write: any urgent: boolean do provided round < 2 begin round := round + 1; output o(Note(round, urgent)) end;
    end;
    module Link; ip i: in Note; o: out Note; var held: Note; state empty (final), full;
      trans from empty to full when i(note) begin held := note end;
      trans lose: from full to empty;
      trans pass: from full to empty begin output o(held) end;
    end;
    module Reader; ip i: in Note; var round: 0..3; trans when i(note) begin round := note.round end; end;
    scenario s; modvar writer: Writer; link: Link; reader: Reader; connect writer.o to link.i; connect link.o to reader.i; end;";

/// With `run.itf.json`, in which the first note is lost and the second arrives.
fn relayed() -> WorkDir {
    let dir = WorkDir::with(RELAY);
    let script = "// A comment.\ntake writer.write(false)\nlose\ntake writer Note(2, true)\ntake link.pass reader\nsave run.itf.json\n";
    dir.run_typing("simulate model.scn --interactive", script).exits(0).says("Saved run.itf.json");
    dir
}

#[test]
fn a_script_ends_at_a_step_that_it_does_not_single_out() {
    let dir = WorkDir::with(RELAY);
    let run = |script| dir.run_typing("simulate model.scn --interactive", script).exits(1);
    assert!(!run("take write\nsave run.itf.json\n").says("fits the steps 1, 2").out.contains("Saved"));
    run("take lose\n").says("No possible step fits `lose`");
}

#[test]
fn a_folded_message_takes_one_row_whether_it_arrives_or_not() {
    let chart = relayed().run("replay run.itf.json --fold link").exits(0).out;
    let rows: Vec<&str> = chart.lines().filter(|line| line.contains("Note(")).collect();
    assert!(rows.len() == 2 && rows[0].contains("Note(1, false) to link") && rows[1].contains("via link"), "{chart}");
    assert_eq!(chart.matches("writer.write(true): round = 2").count(), 1, "{chart}");
}

#[test]
fn records_can_have_their_field_names() {
    relayed().run("replay run.itf.json --fields").exits(0).says("Note(round: 2, urgent: true)");
}

#[test]
fn show_gives_a_table_of_some_variables() {
    let dir = relayed();
    let table = dir.run("replay run.itf.json --show round").exits(0).out;
    let cells = |line: &str| line.split_whitespace().take(4).collect::<Vec<_>>().join(" ");
    let rows: Vec<String> = table.lines().skip(2).take(5).map(cells).collect();
    assert_eq!(rows, ["step time writer.round reader.round", "0 0 0 0", "1 0 1 0", "3 0 2 0", "4 0 2 2"]);

    assert!(!dir.run("replay run.itf.json --show reader.round,link.state").exits(0).out.contains("writer.round"));
    dir.run("replay run.itf.json --show ruond").exits(2).says("round");
    WorkDir::with(ABP).run("replay missing.itf.json --show bit --json").exits(2).says("cannot be used with");
}

#[test]
fn a_nested_ctl_formula_is_explained_where_its_run_ends() {
    let dir = WorkDir::with(&std::fs::read_to_string(project_file("examples/commit.scn")).unwrap());
    let trace = dir.trace("--scenario coordinator_crashes --threads 1", "never_blocked");
    dir.run(&format!("replay {trace}"))
        .exits(0)
        .says("never_blocked fails at step 3: from there, no run reaches")
        .says("state = uncertain");
}

#[test]
fn many_changes_of_one_instance_are_broken_into_lines() {
    let dir = WorkDir::with(
        "type Row = array [1..60] of 0..999;
         module M; var row: Row; state a, b; trans from a to b begin row := [i: 1..60 | 900 + i] end; end;
         scenario s; modvar m: M; end;",
    );
    let chart = dir.run(&format!("replay {}", dir.trace("", "no_deadlock"))).exits(0).says("901").says("960").out;
    assert!(chart.lines().all(|line| line.chars().count() <= 120), "{chart}");
}

const ALARMS: &str = "module Alarm; state armed, rung (final); trans ring: from armed to rung delay(3); end;
    scenario s; modvar alarm[i: 1..1]: Alarm; end;";

#[test]
fn a_script_waits_several_ticks_and_names_a_transition_by_its_family() {
    let dir = WorkDir::with(ALARMS);
    let script = |commands| dir.run_typing("simulate model.scn --interactive", commands);
    script("tick // the first\ntick 2\ntake alarm.ring\n").exits(0).says("After step 4, at time 3");
    script("tick 4\n").exits(1).says("After step 3, at time 3").says("Time cannot pass now");
}

#[test]
fn the_simulator_does_not_save_a_run_over_a_model() {
    let dir = WorkDir::with(ALARMS);
    dir.run_typing("simulate model.scn --interactive", "save model.scn\n").says("the name of a source file");
    assert_eq!(dir.read("model.scn"), ALARMS);
}
