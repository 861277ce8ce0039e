//! Runs the `rendez` command in a temporary folder, and checks what it answers.

use serde_json::Value;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// The alternating bit protocol with timers, and scenarios in which it fails.
pub const ABP: &str = include_str!("../conformance/abp.scn");

/// A folder to work in.
pub struct WorkDir(tempfile::TempDir);

/// How a command ended: its exit code, standard output and standard error.
#[derive(Debug)]
pub struct Done {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub fn project_file(relative: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(relative)
}

impl WorkDir {
    /// With `model.scn` in it.
    pub fn with(model: &str) -> Self {
        let dir = WorkDir(tempfile::tempdir().unwrap());
        dir.write("model.scn", model);
        dir
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Replaces the first occurrence, which must exist.
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old), "{name} has no `{old}`");
        self.write(name, self.read(name).replacen(old, new, 1));
    }

    /// `line` has the arguments of `rendez`, quoted as for a shell.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rendez"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path()).env("NO_COLOR", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Done {
        self.run_typing(line, "")
    }

    /// With `input` on standard input.
    pub fn run_typing(&self, line: &str, input: &str) -> Done {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        Done::from(child.wait_with_output().unwrap())
    }

    /// Verifies, and gives the file of the claim's trace in the first run.
    pub fn trace(&self, arguments: &str, claim: &str) -> String {
        let run = self.run(&format!("verify model.scn --json {arguments}")).first_run();
        named(&run["claims"], claim)["trace"].as_str().unwrap().into()
    }
}

impl From<std::process::Output> for Done {
    fn from(output: std::process::Output) -> Self {
        let out = String::from_utf8(output.stdout).unwrap();
        let err = String::from_utf8(output.stderr).unwrap();
        assert!(!err.contains("panicked"), "{err}");
        let code = output.status.code().unwrap_or_else(|| panic!("killed: {err}"));
        Done { code, out, err }
    }
}

impl Done {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    /// On standard output or on standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no `{text}` in:\n{}{}", self.out, self.err);
        self
    }

    /// Those of the `--json` document.
    #[track_caller]
    pub fn runs(&self) -> Vec<Value> {
        let document: Value = serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"));
        document["runs"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn first_run(&self) -> Value {
        self.runs().remove(0)
    }
}

/// The entry of a JSON list that has this `name`.
#[track_caller]
pub fn named<'v>(list: &'v Value, name: &str) -> &'v Value {
    list.as_array().unwrap().iter().find(|entry| entry["name"] == name).unwrap_or_else(|| panic!("no {name} in {list}"))
}
