//! What a search with a lossy store may have left out.

use super::json::{Object, object};
use super::text::line;
use crate::console::{OPEN, counted};
use rendez_runtime::budget::Stop;
use rendez_runtime::engine::{Loss, Swarm};
use rendez_runtime::store::Lossy;
use rendez_runtime::verify::{Counts, Report};
use serde_json::json;
use thousands::Separable;

pub struct Partial {
    swarm: Swarm,
    loss: Loss,
}

impl Partial {
    pub fn of(swarm: Swarm, (report, loss): (Report, Loss)) -> (Report, Option<Self>) {
        (report, Some(Partial { swarm, loss }))
    }

    fn store(&self) -> &'static str {
        match self.swarm.store {
            Lossy::Hash => "hash",
            Lossy::Bitstate => "bitstate",
        }
    }

    pub fn show(&self, counts: Counts) {
        let store = self.store();
        let loss = self.loss;
        let searches = match self.swarm.members {
            1 => String::new(),
            members => format!(", the largest search of a swarm of {members}"),
        };
        line(OPEN, "partial", &format!("{store} store{searches}, no reductions: this proves nothing"));
        let more = |text: String| line(OPEN, "", &text);
        more(match loss.omissions {
            0.0 => "the chance of omission is 0".into(),
            ..1.0 => format!("the chance of omission, that some state was taken for another, is {:.1e}", loss.chance()),
            omissions => format!(
                "the chance of omission is {:.2}: about {} taken for others, and what lies behind may be missed",
                loss.chance(),
                counted(omissions.round() as u64, "state")
            ),
        });
        if let Some(depth) = loss.depth_limit {
            more(format!("the search turned back at depth {}, so more may be missed", depth.separate_with_commas()));
        }
        if counts.stop == Some(Stop::Memory) && self.swarm.store == Lossy::Hash {
            line(OPEN, "hint", "--store bitstate goes on where the fingerprints no longer fit");
        }
    }

    pub fn add_to(&self, run: &mut Object) {
        run.extend(object(json!({
            "store": self.store(),
            "swarm": self.swarm.members,
            "omission_chance": self.loss.chance(),
            "expected_omissions": self.loss.omissions,
        })));
        run.extend(self.loss.depth_limit.map(|depth| ("depth_limit".into(), depth.into())));
    }
}
