//! What `--help` ends with.

pub const RENDEZ: &str = "\
Examples:
  rendez new demo                           write a small model to start from
  rendez verify abp.scn                     check every claim of every scenario
  rendez verify abp.scn -D Losses=3         the same, with a constant replaced
  rendez replay traces/NAME.itf.json        show a counterexample
  rendez simulate one.scn --interactive     take the steps of a single run by hand

Exit codes: 0 as expected, 1 not as expected, 2 wrong input, 3 inconclusive.";

pub const NEW: &str = "\
Examples:
  rendez new demo     write demo/protocol.rdz and demo/protocol.scn";

pub const CHECK: &str = "\
Examples:
  rendez check abp.rdz                 one file, with its imports
  rendez check models -D Losses=3      every .rdz and .scn file in a folder";

pub const VERIFY: &str = "\
Examples:
  rendez verify abp.scn                                     every claim of every scenario
  rendez verify abp.scn --claim ExactlyOnce                 one claim
  rendez verify abp.scn -D Losses=0..3                      a table, with a run for each value
  rendez verify models --timeout 10m --junit report.xml     a folder, for CI
  rendez verify big.scn --checkpoint saved                  a long run; --resume saved goes on with it";

pub const FIND: &str = "\
Examples:
  rendez find abp.scn --scenario hasty --least Timeout=1..100     the shortest timeout that is safe
  rendez find abp.scn --claim ExactlyOnce --greatest Losses=0..9  the most losses that one claim bears

It assumes a single boundary: the claims hold on one side of it, and fail on the other.
Exit codes: 0 a value was found, 1 there is none, 2 wrong input, 3 inconclusive.";

pub const EXPLORE: &str = "\
Examples:
  rendez explore abp.scn                                    count every scenario's graph
  rendez explore abp.scn --scenario hasty --aut abp.aut     write one for CADP or mCRL2
  rendez explore abp.scn --scenario hasty --keep alice,bob --minimize --dot service.dot
                                                            the service that two users get";

pub const DIAGRAM: &str = "\
Examples:
  rendez diagram abp.scn | dot -Tsvg > abp.svg                instances and links
  rendez diagram abp.scn --module Sender --format mermaid     a module's states";

pub const REPLAY: &str = "\
Examples:
  rendez replay traces/NAME.itf.json --fold forth,back             a chart without the buffers
  rendez replay traces/NAME.itf.json --format html > run.html      a page to step through
  rendez replay traces/NAME.itf.json --expect-gone                 confirm a fix
  rendez replay traces/NAME.itf.json --log-of sender > log.jsonl   a log for `conform`";

pub const SIMULATE: &str = "\
Examples:
  rendez simulate abp.scn --runs 1000 --seed 1                      random runs that can be repeated
  rendez simulate abp.scn --scenario hasty --interactive            take the steps by hand
  rendez simulate --interactive --from traces/NAME.itf.json --at 12";

pub const DRIVE: &str = "\
Examples:
  rendez drive abp.scn --scenario hasty --of sender -- python3 abp.py sender
  rendez drive raft.scn --of 's[1]' --do reboot --runs 5000 -- ./server     also make it reboot
  rendez drive abp.scn --of sender --repeat traces/NAME.jsonl -- ./sender   a saved departure, as a regression test

The command reads one line at a time, and answers with its outputs and then {\"done\": true}:
  {\"reset\": true}   {\"in\": \"rx\", \"message\": …}   {\"tick\": 1}   {\"do\": \"reboot\"}   →   {\"out\": \"tx\", \"message\": …}

Exit codes: 0 no departure, 1 a departure or a command that fails, 2 wrong input, 3 inconclusive.";

pub const ACT: &str = "\
Examples:
  rendez drive abp.scn --scenario hasty --of sender -- rendez act abp.scn --scenario patient --of sender";

pub const TESTS: &str = "\
Examples:
  rendez tests abp.scn --scenario hasty --of sender --traces tests";

pub const CONFORM: &str = "\
Examples:
  rendez conform abp.scn --scenario hasty --of sender log.jsonl";

pub const IMPORT: &str = "\
Examples:
  rendez import abp.est -o abp.rdz         translate; then `rendez verify abp.rdz`
  rendez import abp.est --queue-size 8     with longer queues, to standard output";

pub const DISASM: &str = "\
Examples:
  rendez disasm abp.scn --scenario hasty";

pub const COMPLETIONS: &str = "\
Examples:
  rendez completions bash > ~/.local/share/bash-completion/completions/rendez
  rendez completions fish > ~/.config/fish/completions/rendez.fish
  rendez completions zsh > ~/.zfunc/_rendez     with ~/.zfunc in your fpath";
