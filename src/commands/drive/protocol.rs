//! A command as an implementation: one line to it, and its outputs and `done` back.

use super::process::{Failure, Process};
use crate::log::{Line, Lines, Parsed};
use rendez_runtime::testing::{Event, Implementation, Observation, Sent, Trouble};
use std::time::{Duration, Instant};
use thousands::Separable;

/// One answer may have so many lines, and so many bytes.
const MOST_LINES: usize = 10_000;
const MOST_BYTES: usize = 64 << 20;

/// So many characters of a line are quoted.
const LONGEST_QUOTE: usize = 200;

pub struct CommandUnderTest<'c> {
    pub process: Process<'c>,
    pub lines: Lines<'c>,
    pub answer_within: Duration,
}

impl CommandUnderTest<'_> {
    fn trouble(&self, failure: Failure) -> Trouble {
        Trouble::Broken(match failure {
            Failure::Stop(stop) => return Trouble::Stop(stop),
            Failure::Ended(Some(status)) => format!("has ended ({status})"),
            Failure::Ended(None) => "has closed its standard output".into(),
            Failure::LineTooLong => "has written a line longer than the limit of 1 MiB".into(),
            Failure::TimedOut => format!(
                "has not answered within {}. It must end each answer with {{\"done\": true}}, and flush its output; \
                 --answer-within gives it longer",
                humantime::format_duration(self.answer_within)
            ),
        })
    }

    /// `None` for the line that ends an answer.
    fn understand(&self, text: &str) -> Result<Option<Sent>, Trouble> {
        let stray = |reason: &str| {
            let hint =
                "Only outputs and {\"done\": true} belong on its standard output; it is free to use standard error";
            Trouble::Broken(format!("has written `{text:.LONGEST_QUOTE$}`: {reason}. {hint}"))
        };
        let line = Line::new(text).map_err(|reason| stray(&reason))?;
        match self.lines.parse(&line) {
            Ok(Parsed::Done) => Ok(None),
            Ok(Parsed::Event(Event::Observed(Observation::Output(output), _))) => Ok(Some(Sent::Output(output))),
            Err(reason) if line.is_output() => Ok(Some(Sent::Foreign { line: text.into(), reason })),
            Ok(Parsed::Event(_)) | Err(_) => Err(stray("that is no output")),
        }
    }
}

impl Implementation for CommandUnderTest<'_> {
    fn answer(&mut self, stimulus: Option<&Observation>) -> Result<Vec<Sent>, Trouble> {
        // No clock is that far from its end.
        let deadline = Instant::now() + self.answer_within.min(Duration::from_secs(u32::MAX.into()));
        let line =
            stimulus.map_or("{\"reset\":true}\n".into(), |stimulus| format!("{}\n", self.lines.line(stimulus, 1)));
        self.process.write(line.as_bytes(), deadline).map_err(|failure| self.trouble(failure))?;

        let mut answer = Vec::new();
        let mut bytes = 0;
        for _ in 0..MOST_LINES {
            let line = self.process.read_line(deadline).map_err(|failure| self.trouble(failure))?;
            bytes += line.len();
            if bytes > MOST_BYTES {
                break;
            }
            let line = String::from_utf8_lossy(&line);
            let text = line.trim_start_matches('\u{feff}').trim();
            if text.is_empty() {
                continue;
            }
            let Some(sent) = self.understand(text)? else { return Ok(answer) };
            answer.push(sent);
        }
        let limit = format!("{} lines or 64 MiB", MOST_LINES.separate_with_commas());
        Err(Trouble::Broken(format!("floods its output: it has written {limit} without {{\"done\": true}}")))
    }
}
