//! What a program means: what each instance can do, and the rules by which instances take steps together.
//!
//! Instances share no memory, so what one can do depends on itself alone. A *location* is all of an instance's
//! state but the readings of its timers. [`LocalModel`] gives the moves of a location, each with the bounds that
//! its timer must meet and the timers that it resets. [`Steps`] joins such moves into steps.

mod clock_source;
mod dispatch;
mod inspect;
mod label;
mod liveness;
mod local_model;
mod local_states;
mod machine;
mod path;
mod rules;
mod sites;
mod system;
mod timers;
mod variants;

pub use clock_source::ClockSource;
pub use inspect::{LocalView, Obstacle};
pub use label::{LONGEST_LEAP, Label, LabelId, Output, Participant, START, TICK, ticks_in};
pub use liveness::Liveness;
pub use local_model::{LocalModel, MoveResult, Offers, Replies, Reuse};
pub use local_states::{LocalId, LocalState, LocalStates, Location, PostponedStates};
pub use machine::{ClockSetting, DeadVariables, Effect, Eraser, Machine, Move, Moves, Situation, Starter};
pub use path::Path;
pub use rules::{
    Answer, Blame, Diagnosis, Offer, Partners, Receiver, Reply, Share, Steps, Strength, Strengths, Stretch, Timing,
    Urgency, drop_outranked, is_deadlock, may_tick,
};
pub use sites::{Sites, call_stack, correspond};
pub use system::{FIRST_STEP, FaultId, System, automata};
pub use timers::{Reset, Valuation, all_timers, first_timer, timer_of};
pub use variants::{PortableLabel, Variant};
