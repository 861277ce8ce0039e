//! Runs outside the searches: described in the model's own names, saved, and replayed.

mod deadlock;
mod encoder;
pub mod explain;
pub mod export;
pub mod folder;
pub mod itf;
pub mod locals;

pub mod matching;
pub mod observed;
pub mod recording;
pub mod remark;
pub mod saving;
pub mod steps;
mod stream;
pub mod timeline;
pub mod why;
pub mod wording;
