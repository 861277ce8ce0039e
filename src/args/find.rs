//! The flags of `find`.

use super::Verify;
use super::values::constant_range;
use clap::{ArgGroup, Args};

#[derive(Args)]
#[command(group = ArgGroup::new("goal").required(true))]
pub struct Find {
    /// Find the least value of this constant at which all claims hold
    #[arg(long, value_name = "NAME=LOW..HIGH", value_parser = constant_range, group = "goal")]
    least: Option<ConstantRange>,
    /// Find the greatest value of this constant at which all claims hold
    #[arg(long, value_name = "NAME=LOW..HIGH", value_parser = constant_range, group = "goal")]
    greatest: Option<ConstantRange>,
    #[command(flatten)]
    pub verify: Verify,
}

/// The values of a constant that may be tried, with both ends. There is at least one.
#[derive(Clone)]
pub struct ConstantRange {
    pub name: String,
    pub low: i64,
    pub high: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Least,
    Greatest,
}

impl Goal {
    /// Also the name of its flag.
    pub fn word(self) -> &'static str {
        match self {
            Goal::Least => "least",
            Goal::Greatest => "greatest",
        }
    }
}

impl Find {
    pub fn wanted(&self) -> (Goal, &ConstantRange) {
        match (&self.least, &self.greatest) {
            (Some(range), _) => (Goal::Least, range),
            (None, Some(range)) => (Goal::Greatest, range),
            (None, None) => unreachable!("one of the two flags is required"),
        }
    }
}
