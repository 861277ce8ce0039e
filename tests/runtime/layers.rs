//! Each of the runtime's modules imports only from the layers below its own.

use std::path::{Path, PathBuf};

/// From the bottom. The modules of one layer do not know each other.
const LAYERS: &[&[&str]] = &[
    &["budget", "bytecode"],
    &["store"],
    &["vm"],
    &["model"],
    &["claims"],
    &["space"],
    &["reduce"],
    &["graph"],
    &["ledger"],
    &["engine"],
    &["checkpoint"],
    &["verify"],
    &["lts", "simulation", "testing"],
    &["api"],
];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// How a file breaks the rule. `path` is relative to the crate's `src`.
fn offences(path: &Path, source: &str) -> Vec<String> {
    let mut modules: Vec<String> = path.with_extension("").iter().map(|part| part.to_str().unwrap().into()).collect();
    modules.retain(|module| module != "mod");
    let own = &modules[0];
    let Some(own_layer) = layer_of(own) else { return vec![format!("`{own}` is in no layer")] };

    // Test modules stand last in their files, one level further down.
    let (outside_tests, _) = source.split_once("#[cfg(test)]\nmod tests {").unwrap_or((source, ""));
    let mut offences = Vec::new();
    if outside_tests.contains(&"super::".repeat(modules.len())) {
        offences.push("it leaves its module by `super`".into());
    }

    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    for after in code.flat_map(|line| line.split("crate::").skip(1)) {
        let imported: String = after.chars().take_while(|&letter| letter.is_alphanumeric() || letter == '_').collect();
        if imported != *own && layer_of(&imported).is_none_or(|layer| layer >= own_layer) {
            offences.push(format!("`{own}` imports `crate::{imported}`"));
        }
    }
    offences
}

#[test]
fn imports_point_down() {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("runtime/src");
    let mut files = 0;
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let relative = path.strip_prefix(&root).unwrap();
        if path.is_file() && relative != "lib.rs" {
            assert_eq!(
                offences(relative, &std::fs::read_to_string(&path).unwrap()),
                [""; 0],
                "in {}",
                relative.display()
            );
            files += 1;
        }
    }
    assert!(files > 100);
}

#[test]
fn each_way_to_import_upwards_is_noticed() {
    for (path, source) in [
        ("model/system.rs", "use crate::reduce::Plan;"),
        ("model/system.rs", "let plan = crate::reduce::Plan::default();"),
        ("model/system.rs", "use crate::{budget::Stop, reduce::Plan};"),
        ("model/system.rs", "use super::super::reduce::Plan;"),
        ("model/mod.rs", "use super::reduce::Plan;"),
        ("store/layout.rs", "use crate::vm::Vm;"),
        ("zones/mod.rs", ""),
    ] {
        assert_eq!(offences(path.as_ref(), source).len(), 1, "{path}: {source}");
    }
}
