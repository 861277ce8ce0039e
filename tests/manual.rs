//! Runs the manual. The words after a code fence in `docs/*.md` say what is done with the block:
//!
//! | fence | meaning |
//! |---|---|
//! | `rendez` | a complete file: it must verify, or only compile if it has no scenario |
//! | `rendez fragment` | nothing |
//! | `rendez file=NAME`, `rendez append=NAME` | in the tutorial: written to that file |
//! | `python file=NAME` | in the tutorial: written to that file, which must end up as the one in `examples/` |
//! | `diff file=NAME` | in the tutorial: the `-` lines of that file become the `+` lines |
//! | `console` | each `$ rendez …` is run, and must print what follows it; outside the tutorial, beside the models of the repository |
//!
//! In shown output a line `...` stands for any lines. A command must exit 0 unless `$ echo $?` shows another code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

struct Block {
    /// The page and the line of the opening fence.
    place: String,
    fence: Vec<String>,
    text: String,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn blocks(page: &Path) -> Vec<Block> {
    let source = fs::read_to_string(page).unwrap();
    let mut lines = source.lines().zip(1..);
    let mut found = Vec::new();
    while let Some((line, number)) = lines.next() {
        let Some(fence) = line.strip_prefix("```") else { continue };
        let mut text = String::new();
        for (line, _) in lines.by_ref() {
            if line == "```" {
                break;
            }
            text += line;
            text.push('\n');
        }
        let place = format!("{}:{number}", page.display());
        found.push(Block { place, fence: fence.split_whitespace().map(String::from).collect(), text });
    }
    found
}

/// The exit code, and standard output followed by standard error.
fn rendez(folder: &Path, args: &[impl AsRef<std::ffi::OsStr>]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_rendez"))
        .current_dir(folder)
        .env("NO_COLOR", "1")
        .args(args)
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// A line around its timing, as in `72 states, 88 transitions, 0.01 s; reduced by dead`, or in a row of a sweep.
fn untimed(line: &str) -> (&str, &str) {
    let line = line.trim_end();
    let around = |(end, unit): (usize, &str)| {
        let (before, seconds) = line[..end].rsplit_once(' ')?;
        let after = &line[end + unit.len()..];
        (seconds.contains('.') && seconds.parse::<f64>().is_ok()).then_some((before.trim_end(), after))
    };
    line.match_indices(" s").find_map(around).unwrap_or((line, ""))
}

/// Whether the lines that the manual shows stand for those that the command printed.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        [line, rest @ ..] => {
            printed.first().is_some_and(|first| untimed(first) == untimed(line)) && matches(rest, &printed[1..])
        }
    }
}

/// Runs a `console` block, and returns the exit codes of its commands.
fn run_session(folder: &Path, block: &Block) -> Vec<i32> {
    let place = &block.place;
    let lines: Vec<&str> = block.text.lines().collect();
    let mut commands = lines.chunk_by(|_, next| !next.starts_with("$ ")).peekable();
    let mut codes = Vec::new();
    while let Some([command, shown @ ..]) = commands.next() {
        let args = command.strip_prefix("$ rendez ").and_then(shlex::split);
        let (code, printed) = rendez(folder, &args.unwrap_or_else(|| panic!("{place}: cannot run `{command}`")));
        // A trace names its model by the real path, and not by the link to it.
        let printed = printed.replace(&format!("{}/", root().display()), "");
        let expected = commands.next_if(|next| next[0] == "$ echo $?").map_or(0, |echo| echo[1].parse().unwrap());
        assert_eq!(code, Some(expected), "{place}: `{command}` printed\n{printed}");
        assert!(matches(shown, &printed.lines().collect::<Vec<_>>()), "{place}: `{command}` now prints\n{printed}");
        codes.push(expected);
    }
    codes
}

fn apply_diff(file: &Path, block: &Block) {
    let side = |sign| block.text.lines().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>().join("\n");
    let source = fs::read_to_string(file).unwrap();
    let old = side('-');
    assert_eq!(source.matches(&old).count(), 1, "{}: the old lines must occur once", block.place);
    fs::write(file, source.replace(&old, &side('+'))).unwrap();
}

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir(root().join("docs")).unwrap().map(|file| file.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|extension| extension == "md")).collect()
}

#[test]
#[cfg(unix)]
fn every_command_prints_what_its_page_shows() {
    let mut commands = 0;
    for page in pages().iter().filter(|page| !page.ends_with("tutorial.md")) {
        let folder = tempfile::tempdir().unwrap();
        for models in ["bench", "examples", "scenarios"] {
            std::os::unix::fs::symlink(root().join(models), folder.path().join(models)).unwrap();
        }
        for block in blocks(page).iter().filter(|block| block.fence == ["console"]) {
            commands += run_session(folder.path(), block).len();
        }
    }
    assert!(commands > 0);
}

#[test]
fn every_complete_example_verifies() {
    let pages = pages();
    let folder = tempfile::tempdir().unwrap();
    let mut with_examples = Vec::new();
    for page in &pages {
        for block in blocks(page).iter().filter(|block| block.fence == ["rendez"]) {
            fs::write(folder.path().join("example.scn"), &block.text).unwrap();
            let has_scenario = block.text.lines().any(|line| line.starts_with("scenario "));
            let (code, printed) =
                rendez(folder.path(), &[if has_scenario { "verify" } else { "check" }, "example.scn"]);
            assert_eq!(code, Some(0), "{}:\n{printed}", block.place);
            with_examples.push(page);
        }
    }
    for name in ["language.md", "claims.md", "library.md"] {
        assert!(with_examples.iter().any(|page| page.ends_with(name)), "no example was found in {name}");
    }
}

#[test]
#[ignore = "needs Python"]
fn the_tutorial_goes_as_it_says() {
    let folder = tempfile::tempdir().unwrap();
    let mut codes = Vec::new();
    for block in blocks(&root().join("docs/tutorial.md")) {
        let target = block.fence.get(1).and_then(|word| word.split_once('='));
        match (block.fence.first().map(String::as_str), target.map(|(how, name)| (how, folder.path().join(name)))) {
            (Some("rendez" | "python"), Some(("file", file))) => fs::write(file, &block.text).unwrap(),
            (Some("rendez"), Some(("append", file))) => {
                fs::write(&file, fs::read_to_string(&file).unwrap() + "\n" + &block.text).unwrap();
            }
            (Some("diff"), Some(("file", file))) => apply_diff(&file, &block),
            (Some("console"), None) => {
                let session_codes = run_session(folder.path(), &block);
                codes.extend(session_codes);
            }
            _ => panic!("{}: this block would go untested", block.place),
        }
    }
    assert!(codes.contains(&1) && codes.ends_with(&[0]), "the tutorial should meet a bug and end without it");
    assert_eq!(fs::read_to_string(folder.path().join("abp.py")).unwrap(), include_str!("../examples/abp.py"));
}

#[test]
fn the_examples_and_the_library_scenarios_verify() {
    let traces = tempfile::tempdir().unwrap();
    for folder in ["examples", "scenarios/stdlib"] {
        let (code, printed) = rendez(root(), &["verify", folder, "--traces", traces.path().to_str().unwrap()]);
        assert_eq!(code, Some(0), "{folder}:\n{printed}");
    }
}

#[test]
fn shown_output_is_compared_in_all_but_timings_and_gaps() {
    assert!(matches(&["9 states, 0.01 s; reduced by dead"], &["9 states, 0.25 s; reduced by dead"]));
    assert!(!matches(&["9 states, 0.01 s; reduced by dead"], &["9 states, 0.01 s; reduced by por"]));
    assert!(matches(&["2  9   0.01 s  holds"], &["2  9  10.25 s  holds"]));
    assert!(!matches(&["2  9   0.01 s  holds"], &["2  9   0.01 s  FAILS"]));
    let printed = ["a", "9 states, 0.25 s", "b"];
    assert!(matches(&["a", "9 states, 0.01 s", "b"], &printed));
    assert!(matches(&["...", "b"], &printed));
    assert!(!matches(&["a", "8 states, 0.25 s", "b"], &printed));
    assert!(!matches(&["a"], &printed));
    assert!(!matches(&["...", "b", "...", "a"], &printed));
}
