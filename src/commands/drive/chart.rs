//! A departure as a chart of two lifelines.

use crate::chart::{ChartRow, Drawing, text};
use crate::console::{FAINT, counted, paint};
use crate::log::Lines;
use rendez_runtime::bytecode::Value;
use rendez_runtime::testing::{Departure, Exchange, Mistake, Observation};

/// A longer chart shows only its end.
const MOST_ROWS: usize = 60;

const ENVIRONMENT: usize = 0;
const SUBJECT: usize = 1;

fn draw(lines: Lines, observation: &Observation) -> (Drawing, String) {
    let inwards = Drawing::Arrow { from: ENVIRONMENT, to: vec![SUBJECT] };
    let at = |ports: &[u32], message: Value| format!("{}: {message}", lines.port_names(ports).join(", "));
    match observation {
        Observation::Tick => (Drawing::Ticks, String::new()),
        Observation::Input { port, message } => (inwards, at(&[*port], lines.received(*port, message))),
        Observation::Output(output) => {
            (Drawing::Arrow { from: SUBJECT, to: vec![ENVIRONMENT] }, at(&output.ports, lines.sent(output)))
        }
        Observation::Do(participant) => {
            let (name, values) = lines.action(*participant);
            let values: Vec<String> = values.iter().map(Value::to_string).collect();
            let values = if values.is_empty() { String::new() } else { format!("({})", values.join(", ")) };
            (Drawing::Mark(vec![SUBJECT]), format!("do {name}{values}"))
        }
    }
}

pub fn show(lines: Lines, departure: &Departure) {
    let mut rows: Vec<ChartRow> = Vec::new();
    let mut step = 0;
    let mut time = 0;
    for ticks_or_one in departure
        .run
        .chunk_by(|one, next| one.observation == Observation::Tick && next.observation == Observation::Tick)
    {
        let Exchange { observation, beginners } = &ticks_or_one[0];
        let count = ticks_or_one.len() as u64;
        let (drawing, mut caption) = draw(lines, observation);
        if *observation == Observation::Tick {
            time += count;
            caption = counted(count, "tick");
        }
        // An output belongs to the step that it answers.
        if !matches!(observation, Observation::Output(_)) {
            step += count;
        }
        let named = beginners.iter().filter(|&&one| *observation != Observation::Do(one));
        let details = named.filter_map(|&one| lines.system.variant_name(one)).collect();
        rows.push(ChartRow { steps: step..=step, time, drawing, caption, details });
    }

    if let Mistake::Sends(output) = &departure.mistake {
        let (drawing, caption) = draw(lines, &Observation::Output(output.clone()));
        let details = vec!["not in the model".into()];
        rows.push(ChartRow { steps: step..=step, time, drawing, caption, details });
    }

    let left_out = rows.len().saturating_sub(MOST_ROWS);
    if left_out > 0 {
        say!("{}", paint(FAINT, format!("({} before these; the log has all)", counted(left_out, "row"))));
    }
    if !rows.is_empty() {
        text::show_lifelines(&["environment", &lines.subject.name], &rows[left_out..]);
        say!("");
    }
}
