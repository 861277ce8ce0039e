//! Guesses which of the messages that went into an instance is the one that comes out.

use std::collections::VecDeque;

/// A buffer remembers so many of the messages that went into it.
const MOST_REMEMBERED: usize = 256;

/// Each message has an `Origin`, which says where it came from.
#[derive(Clone)]
pub struct Buffer<Origin>(VecDeque<Buffered<Origin>>);

#[derive(Clone)]
struct Buffered<Origin> {
    message: String,
    origin: Origin,
    has_left: bool,
}

impl<Origin: Clone> Buffer<Origin> {
    pub fn new() -> Self {
        Buffer(VecDeque::new())
    }

    pub fn put(&mut self, message: &str, origin: Origin) {
        if self.0.len() == MOST_REMEMBERED {
            self.0.pop_front();
        }
        self.0.push_back(Buffered { message: message.into(), origin, has_left: false });
    }

    /// An equal message is best; failing that, one that wraps it or is wrapped in it, since a buffer may add or strip a
    /// header.
    pub fn take(&mut self, message: &str) -> Option<Origin> {
        let is_equal = |inside: &str| inside == message;
        let is_wrapped = |inside: &str| message.contains(inside) || inside.contains(message);
        let position = self.find(is_equal).or_else(|| self.find(is_wrapped))?;
        self.0[position].has_left = true;
        Some(self.0[position].origin.clone())
    }

    /// The oldest match that has not left yet. If all have left, the buffer has duplicated one, and the latest is taken.
    fn find(&self, is_match: impl Fn(&str) -> bool) -> Option<usize> {
        let waiting = self.0.iter().position(|entry| !entry.has_left && is_match(&entry.message));
        waiting.or_else(|| self.0.iter().rposition(|entry| is_match(&entry.message)))
    }
}
