//! What a search with a lossy store may have left out.

use super::json::{Object, object};
use super::text::line;
use crate::console::{OPEN, counted};
use rendez_runtime::budget::Stop;
use rendez_runtime::engine::{Counts, Loss};
use rendez_runtime::store::LossyStore;
use serde_json::json;
use thousands::Separable;

fn store_name(loss: Loss) -> &'static str {
    match loss.swarm.store {
        LossyStore::Hash => "hash",
        LossyStore::Bitstate => "bitstate",
    }
}

fn describe_omissions(loss: Loss) -> String {
    match loss.omissions {
        0.0 => "the chance of omission is 0".into(),
        ..1.0 => format!("the chance of omission, that some state was taken for another, is {:.1e}", loss.chance()),
        omissions => format!(
            "the chance of omission is {:.2}: about {} taken for others, and what lies behind may be missed",
            loss.chance(),
            counted(omissions.round() as u64, "state")
        ),
    }
}

pub fn show(loss: Loss, counts: Counts) {
    let searches = match loss.swarm.members {
        1 => String::new(),
        members => format!(", the largest search of a swarm of {members}"),
    };
    line(OPEN, "partial", &format!("{} store{searches}, no reductions: this proves nothing", store_name(loss)));
    line(OPEN, "", &describe_omissions(loss));

    if let Some(depth) = loss.depth_limit {
        let depth = depth.separate_with_commas();
        line(OPEN, "", &format!("the search turned back at depth {depth}, so more may be missed"));
    }
    if counts.stop == Some(Stop::Memory) && loss.swarm.store == LossyStore::Hash {
        line(OPEN, "hint", "--store bitstate goes on where the fingerprints no longer fit");
    }
}

pub fn add_to(run: &mut Object, loss: Loss) {
    run.extend(object(json!({
        "store": store_name(loss),
        "swarm": loss.swarm.members,
        "omission_chance": loss.chance(),
        "expected_omissions": loss.omissions,
    })));
    if let Some(depth) = loss.depth_limit {
        run.insert("depth_limit".into(), depth.into());
    }
}
