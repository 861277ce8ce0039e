//! When a reduced state space must give all the steps of a state.

use crate::support::compile;
use rendez_runtime::budget::Budget;
use rendez_runtime::model::System;
use rendez_runtime::reduce::{FULL_EFFORT, Plan, Reductions};
use rendez_runtime::space::{Batch, Caches, Expansion, Successors, roomy_layout};

/// Expands the first state of two instances that each take one step. The third has this transition.
fn first_batch(third: &str, may_prune: bool) -> Batch {
    let program = compile(&format!(
        "module Once; state fresh, done (final); trans from fresh to done; end;
 module Third; var zero: 0..1; state idle (final); trans {third}; end;
 scenario s; modvar first: Once; second: Once; third: Third; end;"
    ));
    let budget = Budget::unlimited();
    let system = System::new(&program, &budget);
    let plan = Plan::new(&system, &[], Reductions::named(&["por"]), FULL_EFFORT);
    let mut space = plan.space(&system, Caches::None);

    let (narrow, first) = space.first_states().unwrap();
    let layout = roomy_layout(&system);
    let how = Expansion { with_idle_ticks: false, may_prune };
    space.expand_batch(&layout, &layout.key(&narrow.locals(&first)), how, &mut Successors::default()).unwrap()
}

#[test]
fn a_state_is_pruned_unless_it_has_an_error_or_is_wanted_in_full() {
    let counts = |batch: Batch| (batch.transitions, batch.pruned, batch.errors);
    assert_eq!(counts(first_batch("provided zero = 1", true)), (1, 1, 0));
    assert_eq!(counts(first_batch("provided zero = 1", false)), (2, 0, 0));
    assert_eq!(counts(first_batch("provided 1 div zero = 1", true)), (2, 0, 1));
}
