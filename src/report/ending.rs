//! The end of a report that has no totals, as for `explore` and `simulate`.

use super::json::{self, Object};
use crate::Status;
use crate::inputs::NotStarted;

/// Prints the JSON document if there are `json_runs`, and gives the command's status. `status` is that of the runs
/// that were started.
pub fn end_report(json_runs: Option<Vec<Object>>, not_started: Option<NotStarted>, status: Status) -> Status {
    let status = if not_started.is_some() { status.max(Status::Inconclusive) } else { status };
    if let Some(runs) = json_runs {
        json::print_started_runs(runs, not_started);
    } else if let Some(not_started) = not_started {
        not_started.show();
    }
    status
}
