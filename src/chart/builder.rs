//! Chooses the columns of a chart, and turns the steps of a run into its rows.

use super::buffer::Buffer;
use super::{Chart, ChartRow, Drawing};
use crate::Outcome;
use crate::args::View;
use crate::console::counted;
use crate::inputs::{is_named, require_known};
use crate::trace::timeline::{Change, Frame, PARKED, Timeline};
use std::collections::{HashSet, VecDeque};

/// In a system with more instances than this, those that take no step get no column.
const MOST_INSTANCES_ALL_SHOWN: usize = 6;

/// What `--only` and `--fold` make of an instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Shown,
    Hidden,
    /// A buffer that is left out, so that its messages go straight from their sender to their receiver.
    Folded,
}

/// Who first sent a message, and when.
#[derive(Clone)]
struct Sending {
    sender: usize,
    position: usize,
    time: u64,
    /// Those of that step, if it has no row of its own.
    details: Vec<String>,
}

struct ChartBuilder<'t, 's> {
    timeline: &'t Timeline<'t, 's>,
    roles: &'t [Role],
    columns: &'t [usize],
    /// By instance; empty unless it is folded.
    buffers: Vec<Buffer<Sending>>,
    /// The positions of the sendings that get no row, and of those that have arrived so far.
    arriving: &'t HashSet<usize>,
    arrived: HashSet<usize>,
    /// Those that have not been handed on yet.
    rows: VecDeque<ChartRow>,
    /// The time at which the latest row of ticks begins.
    ticks_begin: u64,
}

impl<'t, 's> Chart<'t, 's> {
    pub fn new(timeline: &'t Timeline<'t, 's>, view: &View) -> Outcome<Self> {
        let roles = roles(timeline, view)?;
        let columns = columns(timeline, &roles);
        let mut chart = Chart { timeline, columns, roles, arriving: HashSet::new() };
        if chart.roles.contains(&Role::Folded) {
            chart.arriving = chart.sendings_that_arrive();
        }
        Ok(chart)
    }

    /// A message that never leaves its buffer keeps the row in which it went in, and only the whole run tells which do.
    fn sendings_that_arrive(&self) -> HashSet<usize> {
        let mut builder = self.builder();
        for frame in self.timeline.frames_after(0) {
            builder.add_frame(&frame);
            builder.rows.clear();
        }
        builder.arrived
    }

    fn builder(&self) -> ChartBuilder<'_, 's> {
        ChartBuilder {
            timeline: self.timeline,
            roles: &self.roles,
            columns: &self.columns,
            buffers: vec![Buffer::new(); self.roles.len()],
            arriving: &self.arriving,
            arrived: HashSet::new(),
            rows: VecDeque::new(),
            ticks_begin: 0,
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = ChartRow> {
        self.rows_after(0)
    }

    /// At most so many, and whether there are others before them.
    pub fn last_rows(&self, count: usize) -> (VecDeque<ChartRow>, bool) {
        // Unless instances are left out, each step has a row, so the earlier ones need not be made.
        let shows_all = self.roles.iter().all(|&role| role == Role::Shown);
        let start = if shows_all { self.timeline.position_before_last(count + 1) } else { 0 };
        let mut rows = VecDeque::new();
        let mut has_others = false;
        for row in self.rows_after(start) {
            rows.push_back(row);
            if rows.len() > count {
                rows.pop_front();
                has_others = true;
            }
        }
        (rows, has_others)
    }

    fn rows_after(&self, start: usize) -> impl Iterator<Item = ChartRow> {
        let mut builder = self.builder();
        if start == 0 {
            builder.add_initial_choices();
        }
        let mut frames = self.timeline.frames_after(start);
        std::iter::from_fn(move || {
            // A row of ticks may grow until another follows it.
            while builder.rows.len() < 2
                && let Some(frame) = frames.next()
            {
                builder.add_frame(&frame);
            }
            builder.rows.pop_front()
        })
    }
}

fn roles(timeline: &Timeline, view: &View) -> Outcome<Vec<Role>> {
    let only = view.only.concat();
    let fold = view.fold.concat();
    let known = timeline.instances.iter().cloned().collect();
    for name in &only {
        require_known("--only", "instance", name, &known)?;
    }
    for name in &fold {
        require_known("--fold", "instance", name, &known)?;
    }
    let role = |name: &String| {
        if fold.iter().any(|wanted| is_named(name, wanted)) {
            Role::Folded
        } else if only.is_empty() || only.iter().any(|wanted| is_named(name, wanted)) {
            Role::Shown
        } else {
            Role::Hidden
        }
    };
    Ok(timeline.instances.iter().map(role).collect())
}

fn columns(timeline: &Timeline, roles: &[Role]) -> Vec<usize> {
    let takes_a_step = timeline.active_instances();
    let is_small = roles.len() <= MOST_INSTANCES_ALL_SHOWN;
    (0..roles.len())
        .filter(|&instance| roles[instance] == Role::Shown && (is_small || takes_a_step[instance]))
        .collect()
}

impl ChartBuilder<'_, '_> {
    fn column_of(&self, instance: usize) -> Option<usize> {
        self.columns.binary_search(&instance).ok()
    }

    fn mark_at(&self, instance: usize) -> Drawing {
        Drawing::Mark(Vec::from_iter(self.column_of(instance)))
    }

    fn add_initial_choices(&mut self) {
        let shown = (0..self.roles.len()).filter(|&instance| self.roles[instance] == Role::Shown);
        let details: Vec<String> =
            shown.filter_map(|instance| self.detail(instance, None, &self.timeline.choices)).collect();
        if !details.is_empty() {
            let drawing = Drawing::Mark(Vec::new());
            let caption = "at the start".into();
            self.rows.push_back(ChartRow { steps: 0..=0, time: 0, drawing, caption, details });
        }
    }

    fn add_frame(&mut self, frame: &Frame) {
        if self.timeline.cycle == Some(frame.position - 1) {
            self.add_loop_start(frame.position);
        }
        if frame.actors.is_empty() {
            self.add_ticks(frame);
        } else {
            self.add_step(frame);
        }
    }

    fn add_loop_start(&mut self, position: usize) {
        let step = self.timeline.steps_up_to(position - 1) + 1;
        self.rows.push_back(ChartRow {
            steps: step..=step,
            time: self.rows.back().map_or(0, |row| row.time),
            drawing: Drawing::LoopStart,
            caption: "from here on, for ever".into(),
            details: Vec::new(),
        });
    }

    /// Ticks with no other row between them share one row.
    fn add_ticks(&mut self, frame: &Frame) {
        let first_step = match self.rows.pop_back_if(|row| matches!(row.drawing, Drawing::Ticks)) {
            Some(earlier_ticks) => *earlier_ticks.steps.start(),
            None => {
                self.ticks_begin = frame.time - frame.ticks;
                frame.step - frame.ticks + 1
            }
        };
        self.rows.push_back(ChartRow {
            steps: first_step..=frame.step,
            time: frame.time,
            drawing: Drawing::Ticks,
            caption: counted(frame.time - self.ticks_begin, "tick"),
            details: Vec::new(),
        });
    }

    fn add_step(&mut self, frame: &Frame) {
        let starter = frame.actors[0].instance;
        let shown = frame.actors.iter().filter(|actor| self.roles[actor.instance] == Role::Shown);
        let mut details: Vec<String> =
            shown.filter_map(|actor| self.detail(actor.instance, actor.label.as_deref(), &frame.changes)).collect();
        let (drawing, caption) = match &frame.message {
            Some(message) => {
                let reaches_a_column = frame.actors[1..].iter().any(|actor| self.column_of(actor.instance).is_some());
                let is_drawn_later = !reaches_a_column && self.arriving.contains(&frame.position);
                let withheld = if is_drawn_later { std::mem::take(&mut details) } else { Vec::new() };
                let original = self.pass_through_buffers(frame, message, withheld);
                if is_drawn_later {
                    return;
                }
                if let Some(original) = &original
                    && reaches_a_column
                    && self.arrived.insert(original.position)
                {
                    // A timer that the sender has started runs from then, and not from this row.
                    let when =
                        if original.time == frame.time { String::new() } else { format!("at {}, ", original.time) };
                    details.splice(0..0, original.details.iter().map(|detail| format!("{when}{detail}")));
                }
                self.draw_message(frame, message, original)
            }
            None if details.is_empty() => (self.mark_at(starter), self.timeline.instances[starter].clone()),
            None => (self.mark_at(starter), String::new()),
        };
        let touches_no_column = matches!(&drawing, Drawing::Mark(columns) if columns.is_empty());
        if !touches_no_column {
            let steps = frame.step..=frame.step;
            self.rows.push_back(ChartRow { steps, time: frame.time, drawing, caption, details });
        }
    }

    /// Takes the message out of a folded sender, and puts it into the folded receivers.
    /// If it comes out of a buffer, the result is how it first went into one.
    fn pass_through_buffers(&mut self, frame: &Frame, message: &str, details: Vec<String>) -> Option<Sending> {
        let sender = frame.actors[0].instance;
        let original = self.buffers[sender].take(message);
        let sending =
            original.clone().unwrap_or(Sending { sender, position: frame.position, time: frame.time, details });
        for receiver in frame.actors[1..].iter().filter(|receiver| self.roles[receiver.instance] == Role::Folded) {
            self.buffers[receiver.instance].put(message, sending.clone());
        }
        original
    }

    /// The drawing and its caption.
    fn draw_message(&self, frame: &Frame, message: &str, original: Option<Sending>) -> (Drawing, String) {
        let names = &self.timeline.instances;
        let starter = frame.actors[0].instance;
        let receivers = &frame.actors[1..];
        let to: Vec<usize> = receivers.iter().filter_map(|actor| self.column_of(actor.instance)).collect();
        if to.is_empty() {
            let receivers: Vec<&str> = receivers.iter().map(|actor| names[actor.instance].as_str()).collect();
            return (self.mark_at(starter), format!("{message} to {}", receivers.join(", ")));
        }
        let (sender, via) = match original {
            Some(Sending { sender, time, .. }) => (sender, format!(", sent at {time} via {}", names[starter])),
            None => (starter, String::new()),
        };
        match self.column_of(sender) {
            Some(from) => (Drawing::Arrow { from, to }, format!("{message}{via}")),
            None => (Drawing::Mark(to), format!("{message} from {}{via}", names[sender])),
        }
    }

    /// As in "sender.retry: → waiting, tries = 2". `None` if there is neither a transition's name nor a change.
    fn detail(&self, instance: usize, transition: Option<&str>, changes: &[Change]) -> Option<String> {
        let mut effects = Vec::new();
        for change in changes.iter().filter(|change| change.instance == instance) {
            let (name, _) = &self.timeline.first[instance][change.slot];
            match name.as_str() {
                PARKED if change.value.is_empty() => {}
                PARKED => effects.push("parks".to_string()),
                "state" => effects.push(format!("→ {}", change.value)),
                _ => effects.push(format!("{name} = {}", change.value)),
            }
        }
        if transition.is_none() && effects.is_empty() {
            return None;
        }
        let mut detail = self.timeline.instances[instance].clone();
        if let Some(transition) = transition {
            detail += &format!(".{transition}");
        }
        if !effects.is_empty() {
            detail += &format!(": {}", effects.join(", "));
        }
        Some(detail)
    }
}
