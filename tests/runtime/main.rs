//! The runtime's seams, each by itself.

mod checkpoints;
mod engines;
mod graphs;
mod layers;
mod ledger;
mod local_model;
mod pruning;
mod rules;
mod support;
mod waits;
