//! Standard output and error. Colour is dropped where it is not wanted, and a closed pipe is no failure.

use crate::{Outcome, Refused};
use anstyle::{AnsiColor, Style};
use rendez_compiler::{Diagnostic, Diagnostics, Sources};
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use thousands::Separable;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const OPEN: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

macro_rules! say {
    ($($argument:tt)*) => { $crate::console::write_line(&format!($($argument)*)) };
}

static IS_MUTE: AtomicBool = AtomicBool::new(false);

/// Drops all lines and diagnostics from here on, since another process gives the report.
pub fn mute() {
    IS_MUTE.store(true, Relaxed);
}

pub fn write_line(text: &str) {
    if !IS_MUTE.load(Relaxed) {
        note_failure(writeln!(anstream::stdout(), "{text}"));
    }
}

/// For output that is too long to go line by line, and has no colour.
pub fn write_stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let mut out = io::BufWriter::new(io::stdout().lock());
    note_failure(write(&mut out).and_then(|()| out.flush()));
}

/// The first reason why output was lost, such as a full disk.
static FAILURE: OnceLock<io::Error> = OnceLock::new();

fn note_failure(written: io::Result<()>) {
    if let Some(error) = written.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        FAILURE.get_or_init(|| error);
    }
}

/// A truncated result must not pass for a whole one.
pub fn require_written() -> Outcome<()> {
    FAILURE.get().map_or(Ok(()), |error| Err(refuse(format!("cannot write to standard output: {error}"))))
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Text from a model or a file, with nothing in it that a terminal would act on.
pub fn inert(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

/// "1 state", "12,345 states".
pub fn counted(count: impl Separable, noun: &str) -> String {
    let count = count.separate_with_commas();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

pub fn show_diagnostics(diagnostics: &mut Diagnostics, sources: &Sources) {
    for diagnostic in diagnostics.take().iter() {
        show_diagnostic(diagnostic, sources);
    }
}

fn show_diagnostic(diagnostic: &Diagnostic, sources: &Sources) {
    if !IS_MUTE.load(Relaxed) {
        let _ = write!(anstream::stderr(), "{}", diagnostic.render(sources));
    }
}

pub fn refuse(message: impl Into<String>) -> Refused {
    refuse_with(message, None)
}

pub fn refuse_with(message: impl Into<String>, help: Option<String>) -> Refused {
    show_diagnostic(&Diagnostic::general(inert(&message.into())).help(help), &Sources::default());
    Refused
}

pub fn warn(message: impl Into<String>) {
    show_diagnostic(&Diagnostic { is_error: false, ..Diagnostic::general(message) }, &Sources::default());
}
