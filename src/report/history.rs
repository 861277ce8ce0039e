//! What checkpoints add to the report of a run.

use super::json::Object;
use super::text::line;
use crate::checkpoint::History;
use crate::console::{FAINT, OPEN, counted, inert};
use serde_json::json;

impl History {
    pub fn show(&self) {
        match self.resumed {
            Some(resumed) if resumed.was_finished => line(FAINT, "resumed", "this run was finished already"),
            Some(resumed) => line(FAINT, "resumed", &format!("at {}", counted(resumed.states, "state"))),
            None => {}
        }
        if let Some(folder) = &self.saved_in {
            let folder = inert(&folder.display().to_string());
            line(OPEN, "saved", &format!("--resume {} goes on", shlex::try_quote(&folder).unwrap_or_default()));
        }
    }

    pub fn add_to(&self, run: &mut Object) {
        if let Some(resumed) = self.resumed {
            run.insert("resumed".into(), json!({"states": resumed.states, "finished": resumed.was_finished}));
        }
        if let Some(folder) = &self.saved_in {
            run.insert("checkpoint".into(), folder.display().to_string().into());
        }
    }
}
