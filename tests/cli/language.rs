//! Corners of the language. Each model in `tests/language` states its own expectations.

use crate::support::{WorkDir, project_file};

#[test]
fn every_model_comes_out_as_it_expects() {
    let line = format!("verify '{}' --json", project_file("tests/language").display());
    let done = WorkDir::with("").run(&line).exits(0);
    assert_eq!(done.err, "");
    assert!(done.runs().len() >= 15);
}
