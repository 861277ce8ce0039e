//! Rules of rendezvous that random programs seldom meet.

use crate::support::compile;
use rendez_runtime::budget::Budget;
use rendez_runtime::model::System;
use rendez_runtime::space::Stepper;

#[test]
fn a_fault_in_one_receivers_guard_counts_though_an_earlier_one_refuses() {
    let program = compile(
        "module Sender; ip tx: array [1..2] of out boolean; trans begin output tx[{1, 2}](true) end; end;
 module Refuser; ip rx: in boolean; trans when rx provided false; end;
 module Faulty; ip rx: in boolean; var zero: 0..1; trans when rx provided 1 div zero = 1; end;
 scenario s;
   modvar sender: Sender; refuser: Refuser; faulty: Faulty;
   connect sender.tx[1] to refuser.rx;
   connect sender.tx[2] to faulty.rx;
 end;",
    );
    let budget = Budget::unlimited();
    let system = System::new(&program, &budget);
    let (steps, diagnosis) = Stepper::for_single_runs(&system).steps_from(&system.local_starts().concat()).unwrap();

    assert_eq!(steps, []);
    let blame = diagnosis.blame.unwrap();
    assert_eq!(program.instances[blame.instance as usize].name, "faulty");
    assert_eq!(system.fault(blame.fault).message, "division by zero");
}
