//! Logs as files.

use super::{Line, Lines, Parsed};
use crate::Outcome;
use crate::args::MessageNotation;
use crate::console::refuse;
use rendez_runtime::model::System;
use rendez_runtime::testing::{LogEntry, Subject};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

pub const LONGEST_LINE: usize = 1 << 20;

/// Of the lines that `is_wanted` accepts. The transitions that they name become controlled ones of the subject.
pub fn read_log<'s>(
    system: &'s System<'s>,
    subject: &mut Subject,
    path: &Path,
    is_wanted: impl Fn(&Line) -> bool,
) -> Outcome<Vec<LogEntry>> {
    let name = path.display();
    let file = File::open(path).map_err(|error| refuse(format!("cannot read {name}: {error}")))?;
    // Either notation is read.
    let lines = Lines { system, subject, notation: MessageNotation::Text };
    let mut entries = Vec::new();
    let count = for_each_line(&name.to_string(), BufReader::new(file), |number, line| {
        if is_wanted(&line)
            && let Parsed::Event(event) = lines.parse(&line)?
        {
            entries.push(LogEntry { line: number, event });
        }
        Ok(())
    })?;
    if count == 0 {
        return Err(refuse(format!("{name} is empty, so there is nothing to check")));
    }

    subject.control_all_in(&entries);
    Ok(entries)
}

/// Gives `take` each line that is not blank, after its number, and says how many there were.
pub fn for_each_line(
    name: &str,
    mut reader: impl BufRead,
    mut take: impl FnMut(usize, Line) -> Result<(), String>,
) -> Outcome<usize> {
    if reader.fill_buf().is_ok_and(starts_as_utf16) {
        return Err(refuse(format!("{name} is UTF-16 text; save it as UTF-8")));
    }

    let mut count = 0;
    let mut line = String::new();
    for number in 1.. {
        let refuse_line = |reason: String| refuse(format!("{name}:{number}: {reason}"));
        line.clear();
        let read = reader.by_ref().take(LONGEST_LINE as u64).read_line(&mut line);
        match read.map_err(|error| refuse_line(error.to_string()))? {
            0 => break,
            LONGEST_LINE => return Err(refuse_line("this line is longer than the limit of 1 MiB".into())),
            _ => {}
        }

        let text = line.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() {
            Line::new(text).and_then(|line| take(number, line)).map_err(refuse_line)?;
            count += 1;
        }
    }
    Ok(count)
}

/// With a byte order mark, or with the zero byte that UTF-16 has beside each ASCII letter.
fn starts_as_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, ..] | [1..=0x7f, 0, _, 0, ..])
}
