//! The public interface of the two libraries, and nothing else of them.

use rendez_compiler::api::Compiler;
use rendez_runtime::api::{Claim, Limits, Report, Verdict};
use std::time::Duration;

const TIMER: &str = "
    module Alarm(least: 0..9); state set_off, rung (final); trans ring: from set_off to rung delay(least, 5); end;
    scenario sweep; vary Least in 2..3; modvar alarm: Alarm(Least);
      measure wait: from alarm.state = set_off to @alarm.ring;
      measure sign: if alarm.state = rung then 1 else -1;
      property again: always(eventually(@alarm.ring));
    end;";

fn claim<'r>(report: &'r Report, name: &str) -> &'r Claim {
    report.claims().iter().find(|claim| claim.name() == name).unwrap()
}

#[test]
fn a_file_gives_the_verdicts_of_the_command() {
    let models = Compiler::new().compile_file("../examples/alternating_bit.scn").unwrap();
    assert_eq!(models.iter().map(|model| model.name()).collect::<Vec<_>>(), ["lossy", "reordering"]);
    let limits = Limits::default().threads(2.try_into().unwrap());
    let [lossy, reordering] = [0, 1].map(|run| models[run].verify(&limits));
    assert!(lossy.claims().iter().all(|claim| claim.verdict() == Verdict::Holds));
    let in_order = claim(&reordering, "InOrder");
    assert_eq!((in_order.verdict(), in_order.is_as_expected()), (Verdict::Fails, true));
    assert_eq!(in_order.counterexample().unwrap().steps().len(), 14);
}

#[test]
fn sweeps_measures_and_loops_come_through() {
    let models = Compiler::new().scenario("sweep").compile_text("timer.scn", TIMER).unwrap();
    assert_eq!(models.iter().map(|model| model.name()).collect::<Vec<_>>(), ["sweep (Least = 2)", "sweep (Least = 3)"]);
    let report = models[1].verify(&Limits::default());
    assert_eq!(claim(&report, "wait").ticks(), Some((3, Some(5))));
    assert_eq!(claim(&report, "wait").values(), None);
    assert_eq!(claim(&report, "sign").values(), Some((-1, 1)));
    assert_eq!(claim(&report, "sign").ticks(), None);
    let (again, trace) = (claim(&report, "again"), claim(&report, "again").counterexample().unwrap());
    assert!(!again.is_as_expected());
    assert_eq!(trace.steps()[trace.loop_start().unwrap()..], ["tick"]);
}

#[test]
fn a_limit_leaves_the_claims_unknown() {
    let endless = "module M; var n: 0..2000000000; trans begin n := (n + 1) mod 2000000000 end; end;
        scenario s; modvar m: M; end;";
    let model = Compiler::new().compile_text("endless.scn", endless).unwrap().remove(0);
    for limits in [Limits::default().time(Duration::from_millis(30)), Limits::default().memory(1 << 20, || 2 << 20)] {
        assert_eq!(claim(&model.verify(&limits), "no_error").verdict(), Verdict::Unknown);
    }
}

#[test]
fn wrong_input_is_an_error_with_its_cause() {
    let error = |compiler: Compiler, text| compiler.compile_text("m.scn", text).unwrap_err().to_string();
    assert!(error(Compiler::new(), "scenario s;\n modvar m: Absent; end;").starts_with("m.scn:2:12: "));
    assert_eq!(error(Compiler::new(), ""), "there is no scenario");
    assert_eq!(error(Compiler::new().scenario("swep"), TIMER), "there is no scenario named `swep`");
    assert_eq!(error(Compiler::new().define("N", "1"), TIMER), "there is no constant to replace named `N`");
    let stillborn = "module M; initialize provided false; end; scenario s; modvar m: M; end;";
    assert!(error(Compiler::new(), stillborn).contains("no first state"));
    assert!(Compiler::new().compile_file("absent.scn").unwrap_err().to_string().starts_with("cannot read absent.scn"));
}
