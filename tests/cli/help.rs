//! `--help`, and the scripts of `rendez completions`.

use crate::support::Desk;

#[test]
fn every_shell_gets_the_commands_and_their_flags() {
    let desk = Desk::with("");
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        desk.run(&format!("completions {shell}")).exits(0).says("explore").says("minimize");
    }
    desk.run("completions csh").exits(2).says("bash");
}

#[test]
fn the_examples_in_the_help_are_accepted() {
    let desk = Desk::with("");
    for command in "new check verify explore diagram replay simulate tests conform disasm completions".split(' ') {
        let help = desk.run(&format!("{command} --help")).exits(0).says(&format!("Examples:\n  rendez {command} ")).out;
        for example in help.lines().filter_map(|line| line.strip_prefix("  rendez ")) {
            let arguments = example.split("  ").next().unwrap().split(['|', '>']).next().unwrap();
            let done = desk.run(arguments);
            assert!(done.code == 0 || done.err.contains("cannot read"), "{example}: {}", done.err);
        }
    }
}
