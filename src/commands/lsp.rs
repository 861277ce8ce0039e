//! `rendez lsp`

use crate::console::refuse;
use crate::{Outcome, Status, args};

pub fn run(_: &args::Lsp) -> Outcome {
    let is_shut_down = rendez_lsp::serve().map_err(|error| refuse(format!("the language server stopped: {error}")))?;
    // The protocol asks for exit code 1 if `shutdown` did not come first.
    Ok(if is_shut_down { Status::AsExpected } else { Status::Unexpected })
}
