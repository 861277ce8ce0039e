//! Message sequence charts: a story filtered and folded into rows, which each format then draws.

pub mod html;
pub mod mermaid;
pub mod svg;
pub mod text;

use crate::Outcome;
use crate::args::View;
use crate::console::counted;
use crate::inputs::{is_named, require_known};
use crate::trace::story::{Change, Frame, PARKED, Story};

pub enum Drawing {
    Ticks,
    /// Between columns.
    Arrow {
        from: usize,
        to: Vec<usize>,
    },
    /// Something at these columns alone.
    Mark(Vec<usize>),
    LoopStart,
}

pub struct Row {
    /// The steps that it stands for.
    pub steps: std::ops::RangeInclusive<usize>,
    pub time: u64,
    pub drawing: Drawing,
    /// The message, or what happens.
    pub caption: String,
    /// For each instance that takes part: its transition and what changes.
    pub details: Vec<String>,
}

pub struct Chart<'s> {
    pub story: &'s Story,
    /// The instance of each column.
    pub columns: Vec<usize>,
    pub rows: Vec<Row>,
}

/// A message inside a folded buffer.
#[derive(Clone)]
struct InFlight {
    message: String,
    sender: usize,
    time: u64,
    has_left: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Treatment {
    Replayed,
    Hidden,
    Folded,
}

impl<'s> Chart<'s> {
    pub fn new(story: &'s Story, view: &View) -> Outcome<Self> {
        let only = view.only.concat();
        let fold = view.fold.concat();
        let known = story.instances.iter().cloned().collect();
        for name in only.iter() {
            require_known("--only", "instance", name, &known)?;
        }
        for name in fold.iter() {
            require_known("--fold", "instance", name, &known)?;
        }
        let treatment = |name: &String| match () {
            () if fold.iter().any(|wanted| is_named(name, wanted)) => Treatment::Folded,
            () if only.is_empty() || only.iter().any(|wanted| is_named(name, wanted)) => Treatment::Replayed,
            () => Treatment::Hidden,
        };
        let treatments: Vec<Treatment> = story.instances.iter().map(treatment).collect();
        let mut acts = vec![story.instances.len() <= 6; story.instances.len()];
        for actor in story.frames.iter().flat_map(|frame| &frame.actors) {
            acts[actor.instance] = true;
        }
        let columns = (0..treatments.len())
            .filter(|&instance| treatments[instance] == Treatment::Replayed && acts[instance])
            .collect();
        let mut chart = Chart { story, columns, rows: Vec::new() };

        let details = (0..treatments.len())
            .filter(|&instance| treatments[instance] == Treatment::Replayed)
            .filter_map(|instance| chart.detail(instance, None, &story.choices));
        let details: Vec<String> = details.collect();
        if !details.is_empty() {
            chart.rows.push(Row {
                steps: 0..=0,
                time: 0,
                drawing: Drawing::Mark(Vec::new()),
                caption: "at the start".into(),
                details,
            });
        }
        let mut in_flight = vec![Vec::new(); treatments.len()];
        for (step, frame) in (1..).zip(&story.frames) {
            if story.cycle == Some(step - 1) {
                let time = chart.rows.last().map_or(0, |row| row.time);
                chart.rows.push(Row {
                    steps: step..=step,
                    time,
                    drawing: Drawing::LoopStart,
                    caption: "from here on, for ever".into(),
                    details: Vec::new(),
                });
            }
            if frame.actors.is_empty() {
                chart.add_tick(step, frame.time)
            } else {
                chart.add_step(step, frame, &treatments, &mut in_flight)
            }
        }
        Ok(chart)
    }

    pub fn name(&self, column: usize) -> &str {
        &self.story.instances[self.columns[column]]
    }

    fn add_tick(&mut self, step: usize, time: u64) {
        let earlier = self.rows.pop_if(|row| matches!(row.drawing, Drawing::Ticks));
        let first = earlier.map_or(step, |row| *row.steps.start());
        let before = first.checked_sub(2).map_or(0, |frame| self.story.frames[frame].time);
        self.rows.push(Row {
            steps: first..=step,
            time,
            drawing: Drawing::Ticks,
            caption: counted(time - before, "tick"),
            details: Vec::new(),
        });
    }

    fn detail(&self, instance: usize, transition: Option<&String>, changes: &[Change]) -> Option<String> {
        let change = |change: &Change| match self.story.first[instance][change.slot].0.as_str() {
            PARKED => (!change.value.is_empty()).then(|| "parks".to_string()),
            "state" => Some(format!("→ {}", change.value)),
            name => Some(format!("{name} = {}", change.value)),
        };
        let changes: Vec<String> =
            changes.iter().filter(|change| change.instance == instance).filter_map(change).collect();
        let name = &self.story.instances[instance];
        let who = transition.map_or(name.clone(), |transition| format!("{name}.{transition}"));
        if changes.is_empty() { transition.map(|_| who) } else { Some(format!("{who}: {}", changes.join(", "))) }
    }

    fn add_step(&mut self, step: usize, frame: &Frame, treatments: &[Treatment], in_flight: &mut [Vec<InFlight>]) {
        let names = &self.story.instances;
        let column = |instance: usize| self.columns.binary_search(&instance).ok();
        let starter = frame.actors[0].instance;
        let receivers = || frame.actors[1..].iter().map(|actor| actor.instance);
        let shown = frame.actors.iter().filter(|actor| treatments[actor.instance] == Treatment::Replayed);
        let details: Vec<String> =
            shown.filter_map(|actor| self.detail(actor.instance, actor.label.as_ref(), &frame.changes)).collect();
        let (drawing, caption) = match &frame.message {
            None => (
                Drawing::Mark(column(starter).into_iter().collect()),
                if details.is_empty() { names[starter].clone() } else { String::new() },
            ),
            Some(message) => {
                let origin = (treatments[starter] == Treatment::Folded)
                    .then(|| origin(&mut in_flight[starter], message))
                    .flatten();
                let (sender, time) =
                    origin.as_ref().map_or((starter, frame.time), |origin| (origin.sender, origin.time));
                for buffer in receivers().filter(|&receiver| treatments[receiver] == Treatment::Folded) {
                    in_flight[buffer].push(InFlight { message: message.clone(), sender, time, has_left: false });
                }
                let to: Vec<usize> = receivers().filter_map(column).collect();
                let via = origin.map_or(String::new(), |_| format!(", sent at {time} via {}", names[starter]));
                let others = || receivers().map(|receiver| names[receiver].as_str()).collect::<Vec<_>>().join(", ");
                match (column(sender), to.is_empty()) {
                    (Some(from), false) => (Drawing::Arrow { from, to }, format!("{message}{via}")),
                    (None, false) => (Drawing::Mark(to), format!("{message} from {}{via}", names[sender])),
                    (_, true) => {
                        (Drawing::Mark(column(starter).into_iter().collect()), format!("{message} to {}", others()))
                    }
                }
            }
        };
        if !matches!(&drawing, Drawing::Mark(columns) if columns.is_empty()) {
            self.rows.push(Row { steps: step..=step, time: frame.time, drawing, caption, details });
        }
    }
}

/// Which message that went into a buffer is the one that comes out: the oldest like it that has not left yet,
/// or else the last like it. One is like another if either is wrapped in the other.
fn origin(inside: &mut Vec<InFlight>, message: &str) -> Option<InFlight> {
    inside.drain(..inside.len().saturating_sub(256));
    let is_same = |one: &InFlight| one.message == message;
    let wraps = |one: &InFlight| message.contains(&one.message) || one.message.contains(message);
    let find = |is_like: &dyn Fn(&InFlight) -> bool| {
        inside.iter().position(|one| is_like(one) && !one.has_left).or_else(|| inside.iter().rposition(is_like))
    };
    let position = find(&is_same).or_else(|| find(&wraps))?;
    inside[position].has_left = true;
    Some(inside[position].clone())
}
