//! Ties the translation to its source. Generated text carries marks that say where in the source it comes from;
//! they place the comments, and lead from an error in the translation back to its cause.

use crate::lexer::Token;
use crate::problem::Span;
use std::collections::BTreeMap;

const OPEN: char = '\u{1}';
const CLOSE: char = '\u{2}';

pub fn mark(span: Span) -> String {
    format!("{OPEN}{}{CLOSE}", span.start)
}

/// The names that `text` uses, other than as fields.
pub fn names_in(text: &str) -> impl Iterator<Item = &str> {
    use logos::Logos;
    use rendez_syntax::lexer::Token::{self, Dot, Name};
    let mut before = None;
    Token::lexer(text).flatten().filter_map(move |token| match (before.replace(token), token) {
        (before, Name(name)) if before != Some(Dot) => Some(name),
        _ => None,
    })
}

pub struct Comment {
    at: usize,
    /// Whether it ends a line of code.
    is_trailing: bool,
    is_remark: bool,
    lines: Vec<String>,
}

impl Comment {
    /// A remark of the translator's own, to stand above what comes from `span`.
    pub fn remark(span: Span, text: &str) -> Self {
        Comment { at: span.start, is_trailing: false, is_remark: true, lines: vec![text.into()] }
    }

    pub fn from_source(token: &Token, source: &str) -> Self {
        let inside = token.commentary();
        let clean = |line: &str| line.replace(char::is_control, " ").trim().to_string();
        let lines: Vec<String> = inside.trim().replace("\r\n", "\n").split(['\n', '\r']).map(clean).collect();
        let before = source[..token.span.start].trim_end_matches([' ', '\t', '\u{feff}']);
        let is_trailing = lines.len() == 1 && !before.is_empty() && !before.ends_with(['\n', '\r']);
        Comment { at: token.span.start, is_trailing, is_remark: false, lines }
    }
}

#[derive(Default)]
struct Line {
    above: Vec<String>,
    code: String,
    after: Vec<String>,
    origin: Option<usize>,
}

pub struct Listing {
    pub text: String,
    /// Offsets into `text`, ascending, with the offsets into the source that they come from.
    origins: Vec<(usize, usize)>,
}

impl Listing {
    pub fn new(marked: &str, mut comments: Vec<Comment>) -> Self {
        let (mut lines, mut places) = (Vec::new(), BTreeMap::new());
        for text in marked.lines() {
            let mut line = Line::default();
            for (position, part) in text.split([OPEN, CLOSE]).enumerate() {
                if position % 2 == 0 {
                    line.code += part;
                } else {
                    let origin: usize = part.parse().expect("an offset between the marks");
                    line.origin.get_or_insert(origin);
                    places.entry(origin).or_insert(lines.len());
                }
            }
            lines.push(line);
        }
        lines.push(Line::default());
        comments.sort_by_key(|comment| comment.at);
        for comment in comments {
            match places.range(..=comment.at).next_back() {
                Some((_, &line)) if comment.is_trailing => lines[line].after.extend(comment.lines),
                Some((_, &line)) if comment.is_remark => lines[line].above.extend(comment.lines),
                _ => {
                    let line = places.range(comment.at..).next().map_or(lines.len() - 1, |(_, &line)| line);
                    lines[line].above.extend(comment.lines);
                }
            }
        }
        let mut listing = Listing { text: String::new(), origins: Vec::new() };
        lines.iter().for_each(|line| listing.write(line));
        listing
    }

    fn write(&mut self, line: &Line) {
        for comment in &line.above {
            self.text += format!("// {comment}").trim_end();
            self.text.push('\n');
        }
        self.origins.extend(line.origin.map(|origin| (self.text.len(), origin)));
        self.text += &line.code;
        if !line.after.is_empty() {
            self.text += &format!(" // {}", line.after.join("; "));
        }
        self.text.push('\n');
    }

    /// Where in the source the text at `offset` comes from.
    pub fn origin(&self, offset: usize) -> usize {
        let passed = self.origins.partition_point(|&(start, _)| start <= offset);
        self.origins[..passed].last().map_or(0, |&(_, origin)| origin)
    }
}
