//! Standard output and error. Colour is dropped where it is not wanted, and a closed pipe is no failure.

use crate::{Outcome, Refused};
use anstyle::{AnsiColor, Style};
use rendez_compiler::{Diagnostic, Diagnostics, Sources};
use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use thousands::Separable;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
/// For what is neither: an unknown verdict, a warning.
pub const OPEN: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// Like `println!`, but a failure to write is noted for the end, and is no panic.
macro_rules! say {
    ($($argument:tt)*) => { $crate::console::write_line(&format!($($argument)*)) };
}

static IS_MUTE: AtomicBool = AtomicBool::new(false);
/// The first reason why output was lost, such as a full disk.
static FIRST_FAILURE: OnceLock<io::Error> = OnceLock::new();

thread_local! {
    /// Set while lines are collected in place of being written.
    static HELD_LINES: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Gives the lines that `show` says, unwritten, for a report that may turn out not to be wanted.
pub fn holding_lines<T>(show: impl FnOnce() -> T) -> (T, Vec<String>) {
    let outer = HELD_LINES.replace(Some(Vec::new()));
    let result = show();
    (result, HELD_LINES.replace(outer).unwrap_or_default())
}

/// Drops all lines and diagnostics from here on, since another process gives the report.
pub fn mute() {
    IS_MUTE.store(true, Relaxed);
}

pub fn write_line(text: &str) {
    write_lines([text]);
}

/// Asks for no further lines once they can no longer be written.
pub fn write_lines(lines: impl IntoIterator<Item = impl AsRef<str>>) {
    for line in lines {
        let text = line.as_ref();
        let is_held = HELD_LINES.with_borrow_mut(|held| held.as_mut().map(|lines| lines.push(text.into())).is_some());
        if is_held || IS_MUTE.load(Relaxed) {
            continue;
        }
        let written = writeln!(anstream::stdout(), "{text}");
        if written.is_err() {
            return note_failure(written);
        }
    }
}

/// For output that is too long to go line by line, and has no colour.
pub fn write_stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = write(&mut out).and_then(|()| out.flush());
    note_failure(written);
}

/// A reader that has gone away, as `head` does, has had all that it wanted.
fn note_failure(written: io::Result<()>) {
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        FIRST_FAILURE.get_or_init(|| error);
    }
}

/// A truncated result must not pass for a whole one.
pub fn require_written() -> Outcome<()> {
    match FIRST_FAILURE.get() {
        Some(error) => Err(refuse(format!("cannot write to standard output: {error}"))),
        None => Ok(()),
    }
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Text from a model or a file, with nothing in it that a terminal would act on.
pub fn inert(text: &str) -> String {
    escaping(text, |letter| letter.is_control() || rearranges_text(letter))
}

/// Unicode's `Bidi_Control` characters, and its separators of lines and paragraphs.
fn rearranges_text(letter: char) -> bool {
    matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escaping(text: &str, is_unsafe: impl Fn(char) -> bool) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if is_unsafe(letter) {
            escaped.extend(letter.escape_default());
        } else {
            escaped.push(letter);
        }
    }
    escaped
}

/// The path as one argument of a command that the user may copy into a shell.
pub fn path_argument(path: &str) -> String {
    // Quotes alone would not keep it from being read as a flag.
    let prefix = if path.starts_with('-') { "./" } else { "" };
    shlex::try_quote(&format!("{prefix}{path}")).unwrap_or_default().into()
}

/// "1 state", "12,345 states".
pub fn counted(count: impl Separable, noun: &str) -> String {
    let count = count.separate_with_commas();
    let plural = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// The lines of a list. An item that is wider than a line stays whole.
pub fn break_at_commas(list: &str, width: usize) -> Vec<Cow<'_, str>> {
    let after_commas =
        textwrap::WordSeparator::Custom(|list| Box::new(list.split_inclusive(", ").map(textwrap::core::Word::from)));
    textwrap::wrap(list, textwrap::Options::new(width).word_separator(after_commas).break_words(false))
}

pub fn show_diagnostics(diagnostics: &mut Diagnostics, sources: &Sources) {
    for diagnostic in diagnostics.take().iter() {
        show_diagnostic(diagnostic, sources);
    }
}

pub fn show_diagnostic(diagnostic: &Diagnostic, sources: &Sources) {
    if !IS_MUTE.load(Relaxed) {
        // If standard error cannot be written, there is nowhere left to say so.
        let _ = write!(anstream::stderr(), "{}", escaping(&diagnostic.render(sources), rearranges_text));
    }
}

/// Tells the user what is wrong with the input. The caller returns the result as its error.
pub fn refuse(message: impl Into<String>) -> Refused {
    refuse_with(message, None)
}

pub fn refuse_with(message: impl Into<String>, help: Option<String>) -> Refused {
    let error = Diagnostic::general(inert(&message.into())).help(help);
    show_diagnostic(&error, &Sources::default());
    Refused
}

pub fn warn(message: impl Into<String>) {
    let warning = Diagnostic { is_error: false, ..Diagnostic::general(inert(&message.into())) };
    show_diagnostic(&warning, &Sources::default());
}
