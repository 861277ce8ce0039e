//! What the heading of format 1 depends on, as it was then.

/// Its digest of a model includes each library file that is imported, on one line and without comments. `None` for a
/// file that the library did not have.
pub fn library_text(file: &str) -> Option<String> {
    let line = include_str!("library.txt").lines().find_map(|line| line.strip_prefix(file)?.strip_prefix(' '))?;
    Some(line.into())
}

/// It wrote `--reduce auto` for every list that has the partial-order reduction.
pub fn is_spelt_auto(reductions: &[&str]) -> bool {
    reductions.contains(&"por")
}
