//! Comments that are orders to a compiler. Of those of PEW, the Protocol Engineering Workbench, `{$R95}` is kept: it
//! makes the next `output` in the text 95% reliable.

use super::Parser;
use crate::ast::Delivery;
use crate::lexer::Token;
use crate::problem::Span;

/// A `$R` that waits for its `output`.
pub(super) struct Reliability {
    span: Span,
    percent: u8,
}

impl Parser<'_, '_> {
    pub(super) fn read_directives(&mut self, comments: &[Token]) {
        for comment in comments.iter().filter(|comment| comment.is_pascal_comment()) {
            let commentary = comment.commentary();
            // PEW obeys a `$` anywhere in a comment, but in running text most are only signs.
            let is_directive = commentary.trim_start().starts_with('$');
            for order in commentary.split('$').skip(1) {
                if let Some(percent) = percent_in(order) {
                    self.reliabilities.push_back(Reliability { span: comment.span, percent });
                } else if is_directive && order.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
                    let word: String = order.chars().take_while(char::is_ascii_graphic).take(20).collect();
                    self.warn(comment.span, format!("the compiler directive `${word}` is ignored"));
                }
            }
        }
    }

    /// Of the `output` at this place. The last of the directives since the previous `output` decides.
    pub(super) fn delivery(&mut self, output: Span) -> Delivery {
        let passed = self.reliabilities.partition_point(|reliability| reliability.span < output);
        let last = self.reliabilities.drain(..passed).next_back();
        match last {
            Some(Reliability { percent: percent @ ..100, .. }) => {
                self.warn(output, format!("`$R{percent}` lets this output be lost; how often is not kept"));
                Delivery::Lossy
            }
            _ => Delivery::Certain,
        }
    }

    pub(super) fn warn_of_unused_directives(&mut self) {
        for Reliability { span, percent } in std::mem::take(&mut self.reliabilities) {
            self.warn(span, format!("the compiler directive `$R{percent}` is ignored: no `output` follows it"));
        }
    }
}

/// The number of `R95`, if it is one that PEW accepts.
fn percent_in(order: &str) -> Option<u8> {
    let rest = order.strip_prefix(['R', 'r'])?;
    let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    digits.parse().ok().filter(|percent| (1..=100).contains(percent))
}
