//! `--help`, and the scripts of `rendez completions`.

use crate::support::WorkDir;

#[test]
fn every_shell_gets_the_commands_and_their_flags() {
    let dir = WorkDir::with("");
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        dir.run(&format!("completions {shell}")).exits(0).says("explore").says("minimize");
    }
    dir.run("completions csh").exits(2).says("bash");
}

#[test]
fn the_examples_in_the_help_are_accepted() {
    let dir = WorkDir::with("");
    for command in "new check verify find explore diagram replay simulate tests conform disasm completions".split(' ') {
        let help = dir.run(&format!("{command} --help")).exits(0).says(&format!("Examples:\n  rendez {command} ")).out;
        for example in help.lines().filter_map(|line| line.strip_prefix("  rendez ")) {
            let arguments = example.split("  ").next().unwrap().split(['|', '>']).next().unwrap();
            let done = dir.run(arguments);
            assert!(done.code == 0 || done.err.contains("cannot read"), "{example}: {}", done.err);
        }
    }
}
