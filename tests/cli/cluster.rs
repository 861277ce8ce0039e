//! `--mpi` under Open MPI, on this machine alone. `.ci/cluster-check` runs these.

use crate::long_runs::{DIALS, essence, signal};
use crate::support::{ABP, Done, WorkDir, named, project_file};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const SHARED_MEMORY: &str = "--mca btl self,vader";
const TCP: &str = "--mca btl self,tcp --mca btl_tcp_if_include lo";

/// `wrapper` stands between mpirun and rendez.
fn mpirun(dir: &WorkDir, (ranks, fabric): (usize, &str), wrapper: &[&str], line: &str) -> Command {
    let flags = "--allow-run-as-root --oversubscribe --bind-to none --timeout 600 --mca mpi_yield_when_idle 1";
    let local = "--host localhost --mca pml ob1 --mca oob_tcp_if_include lo";
    let mut command = Command::new("mpirun");
    command.args(format!("{flags} {local} {fabric} -n {ranks}").split(' ')).args(wrapper);
    command.arg(env!("CARGO_BIN_EXE_rendez")).args(shlex::split(line).unwrap()).arg("--mpi");
    // Two jobs that start at once can trip over each other's session folder.
    command.current_dir(dir.path("")).env("TMPDIR", dir.path(""));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(dir: &WorkDir, cluster: (usize, &str), line: &str) -> Done {
    mpirun(dir, cluster, &[], line).output().unwrap().into()
}

#[test]
fn the_conformance_counts() {
    let expected: Value = serde_json::from_str(include_str!("../conformance/expected.json")).unwrap();
    let counts = |runs: &[Value]| -> Vec<_> {
        runs.iter().map(|run| ["scenario", "states", "transitions", "deadlocks"].map(|key| run[key].clone())).collect()
    };
    for (file, expected) in expected.as_object().unwrap() {
        let dir = WorkDir::with(&std::fs::read_to_string(project_file("tests/conformance").join(file)).unwrap());
        for cluster in [(1, SHARED_MEMORY), (2, SHARED_MEMORY), (4, SHARED_MEMORY), (2, TCP), (4, TCP)] {
            let runs = run(&dir, cluster, "explore model.scn --json --threads 1").exits(0).runs();
            assert_eq!(counts(&runs), counts(expected.as_array().unwrap()), "{file} on {cluster:?}");
        }
    }
}

#[test]
fn a_partitioned_search_reports_what_one_process_does() {
    let dir = WorkDir::with(&DIALS.replace("N = 7", "N = 6"));
    let line = "verify model.scn --json --reduce none --coverage --threads 2";
    let expected = essence(dir.run(line).exits(0));
    for cluster in [(1, SHARED_MEMORY), (2, SHARED_MEMORY), (4, SHARED_MEMORY), (2, TCP), (4, TCP)] {
        let done = run(&dir, cluster, line).exits(0);
        assert_eq!(done.first_run()["ranks"].as_array().unwrap().len(), cluster.0);
        assert_eq!(essence(done), expected, "{cluster:?}");
        dir.run(&format!("replay {}", named(&expected[0]["claims"], "late")["trace"])).exits(0);
    }
}

#[test]
fn claims_beyond_safety_are_unknown() {
    let dir = WorkDir::with(ABP);
    let line = "verify model.scn --scenario hasty --threads 1";
    let found = run(&dir, (2, TCP), &format!("{line} --json")).exits(3).first_run();
    assert_eq!(named(&found["claims"], "no_deadlock")["verdict"], "holds");
    assert_eq!(named(&found["claims"], "ExactlyOnce")["verdict"], "unknown", "it has a pending state");
    assert_eq!(named(&found["claims"], "home")["verdict"], "unknown");
    assert!(found["beyond_partition"].as_array().unwrap().contains(&json!("home")));
    let done = run(&dir, (4, SHARED_MEMORY), line).exits(3).says("decides safety only").says("4 ranks");
    assert_eq!(done.out.matches("Inconclusive in").count(), 1, "{}", done.out);
}

#[test]
fn a_run_among_renamed_states_is_put_together() {
    let dir = WorkDir::with(include_str!("../../examples/symmetric_lock.scn"));
    let line = "verify model.scn --json --scenario newest_first --claim exclusive --claim NeverOvertaken --threads 1";
    let expected = essence(dir.run(line).exits(0));
    assert!(expected[0]["reductions"].as_array().unwrap().contains(&json!("symmetry")));
    assert_eq!(essence(run(&dir, (3, SHARED_MEMORY), line).exits(0)), expected);
}

#[test]
fn a_folder_is_shared_out_with_every_kind_of_claim() {
    let dir = WorkDir::with("");
    let folder = project_file("tests/conformance");
    // `--mpi` implies the explicit engine, so the single process is told to use it too.
    let line = format!("verify '{}' --json --witness --coverage --threads 1 --engine explicit", folder.display());
    let expected = essence(dir.run(&line).exits(0));
    for cluster in [(1, SHARED_MEMORY), (2, TCP), (4, SHARED_MEMORY)] {
        assert_eq!(essence(run(&dir, cluster, &line).exits(0)), expected, "{cluster:?}");
    }
}

#[test]
fn four_ranks_finish_what_one_has_no_memory_for() {
    let dir = WorkDir::with(&DIALS.replace("N = 7", "N = 9"));
    let line = "verify model.scn --json --reduce none --claim fine --threads 1 --memory 100M";
    let alone = run(&dir, (1, SHARED_MEMORY), line).exits(3).first_run();
    assert_eq!(alone["stopped"], "memory");
    assert_eq!(named(&alone["claims"], "fine")["verdict"], "unknown");
    assert_eq!(run(&dir, (4, SHARED_MEMORY), line).exits(0).first_run()["states"], 6u64.pow(9));
}

#[test]
fn one_rank_without_memory_stops_all() {
    let wrapper = ["sh", "-c", "exec \"$@\" --memory $((OMPI_COMM_WORLD_RANK == 1 ? 1 : 2000))M", "sh"];
    let dir = WorkDir::with(DIALS);
    let output = mpirun(&dir, (2, SHARED_MEMORY), &wrapper, "verify model.scn --json --threads 1").output();
    let done = Done::from(output.unwrap()).exits(3);
    assert_eq!(done.first_run()["stopped"], "memory");
    assert!(done.first_run()["claims"].as_array().unwrap().iter().all(|claim| claim["verdict"] != "holds"));
}

#[test]
fn a_rank_that_dies_ends_the_job() {
    let dir = WorkDir::with(
        "module Dial; var x: 0..999; trans any d: 1..7 do begin x := (x + d) mod 1000 end; end;
         scenario small; modvar d: Dial; end;
         scenario endless; modvar d[i: 1..8]: Dial; end;",
    );
    let save_process_id = ["sh", "-c", "echo $$ > rank.$OMPI_COMM_WORLD_RANK; exec \"$@\"", "sh"];
    let line = "explore model.scn --threads 1";
    let mut job = mpirun(&dir, (2, TCP), &save_process_id, line).spawn().unwrap();

    // Both ranks take part in the first search, so its result shows that both have joined the job.
    let mut lines = BufReader::new(job.stdout.as_mut().unwrap()).lines();
    let has_searched = lines.any(|line| line.unwrap().contains("1,000 states"));
    assert!(has_searched);

    signal(dir.read("rank.1").trim().parse().unwrap(), "KILL");
    let done = Done::from(job.wait_with_output().unwrap());
    assert!(done.code != 0 && !done.out.contains("endless"), "{done:?}");
}

#[test]
fn ranks_that_disagree_on_the_work_do_none() {
    let dir = WorkDir::with(DIALS);
    dir.write("1/model.scn", DIALS.replace("x < 2", "x < 3"));
    dir.write("0/model.scn", DIALS);
    let wrapper = ["sh", "-c", "cd $OMPI_COMM_WORLD_RANK; exec \"$@\"", "sh"];
    let differing = || Done::from(mpirun(&dir, (2, SHARED_MEMORY), &wrapper, "verify model.scn").output().unwrap());
    differing().exits(2).says("rank 1 has other sources");
    std::fs::remove_file(dir.path("1/model.scn")).unwrap();
    differing().exits(2).says("rank 1 could not start");
    assert_eq!(run(&dir, (2, SHARED_MEMORY), "verify nothing.scn").exits(2).err.matches("nothing.scn").count(), 1);
}

#[test]
fn ranks_with_different_lists_of_reductions_do_no_work() {
    let dir = WorkDir::with(DIALS);
    let script = "[ $OMPI_COMM_WORLD_RANK = 0 ] && list=por || list=dead,por,leap; exec \"$@\" --reduce $list";
    let mut job = mpirun(&dir, (2, SHARED_MEMORY), &["sh", "-c", script, "sh"], "verify model.scn");
    Done::from(job.output().unwrap()).exits(2).says("rank 1 has other sources");
}
