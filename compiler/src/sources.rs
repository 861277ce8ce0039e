//! The texts that spans point into.

use codespan_reporting::files::{Files, SimpleFiles};
use rendez_runtime::bytecode::Span;
use std::fmt;
use std::ops::Range;

#[derive(Clone, Default)]
pub struct Sources {
    pub(crate) files: SimpleFiles<String, String>,
    /// Where each file starts among all of them.
    bases: Vec<u32>,
    end: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Position<'s> {
    pub file: &'s str,
    pub line: usize,
    /// What stands before it on its line.
    before: &'s str,
}

impl Position<'_> {
    /// Counted only on demand, since a generated file may be one long line.
    pub fn column(&self) -> usize {
        self.before.chars().count() + 1
    }
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl Sources {
    /// Returns the offset at which the text starts.
    pub fn add(&mut self, name: String, text: String) -> u32 {
        let base = self.end;
        self.end += text.len() as u32 + 1;
        self.bases.push(base);
        self.files.add(name, text);
        base
    }

    /// The file that a span lies in, and its bytes there.
    pub(crate) fn locate(&self, span: Span) -> (usize, Range<usize>) {
        let file = self.bases.partition_point(|&base| base <= span.start) - 1;
        (file, (span.start - self.bases[file]) as usize..(span.end - self.bases[file]) as usize)
    }

    /// Each file's name and text.
    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        (0..self.bases.len()).map(|file| self.file(file))
    }

    fn file(&self, file: usize) -> (&str, &str) {
        let file = self.files.get(file).expect("a file that was added");
        (file.name(), file.source())
    }

    pub fn text(&self, span: Span) -> &str {
        let (file, range) = self.locate(span);
        &self.file(file).1[range]
    }

    /// The whole line on which a span starts.
    pub fn line(&self, span: Span) -> &str {
        let (file, _) = self.locate(span);
        let range = self.files.line_range(file, self.position(span).line - 1).expect("a line of its file");
        &self.file(file).1[range]
    }

    /// The code of a span on one line, without comments.
    pub fn quote(&self, span: Span) -> String {
        rendez_syntax::lexer::on_one_line(self.text(span))
    }

    pub fn position(&self, span: Span) -> Position<'_> {
        let (file, range) = self.locate(span);
        let line = self.files.line_index(file, range.start).expect("a span inside its file");
        let line_start = self.files.line_range(file, line).expect("a line of its file").start;
        let (name, text) = self.file(file);
        Position { file: name, line: line + 1, before: &text[line_start..text.floor_char_boundary(range.start)] }
    }
}
