//! Files as people save them, and input past the limits.

use crate::support::{ABP, WorkDir};

#[test]
fn saved_differently_is_the_same_model() {
    let states = |dir: &WorkDir, file: &str| {
        dir.run(&format!("explore '{file}' --json --scenario hasty")).exits(0).first_run()["states"].clone()
    };
    let accented = ABP.replace("held", "reçu").replacen("reçu", "rec\u{327}u", 1);
    for text in [
        format!("\u{feff}{ABP}"),
        ABP.replace('\n', "\r\n"),
        ABP.replace('\n', "\r"),
        ABP.replace("  ", "\t"),
        ABP.replace(" = ", "\u{a0}= "),
        accented,
    ] {
        let dir = WorkDir::with("");
        dir.write("my models/é t.scn", text);
        assert_eq!(states(&dir, "my models/é t.scn"), 1172);
    }
}

#[test]
fn saved_differently_is_the_same_log() {
    let dir = WorkDir::with(ABP);
    let log = "{\"in\": \"up\", \"message\": \"request(1)\"}\n{\"out\": \"tx\", \"message\": \"data(0, 1)\"}\n\
               {\"tick\": 1}\n{\"out\": \"tx\", \"message\": \"data(0, 1)\"}\n";
    let conform = |text: String| {
        dir.write("log.jsonl", text);
        dir.run("conform model.scn --scenario hasty --of sender log.jsonl")
    };
    for text in [
        format!("\u{feff}{log}"),
        log.replace('\n', "\r\n"),
        log.replace(": ", ":\t"),
        log.replace("\"tx\"", "\" tx \""),
        log.replace(": 1}", ": 1.0}"),
        log.trim_end().into(),
    ] {
        conform(text).exits(1).says("log.jsonl:4: the log departs at time 1");
    }
    for text in
        [log.replace('\n', "\r"), format!("[{}]", log.trim_end().replace('\n', ",")), "[1, null, null, null]".into()]
    {
        conform(text).exits(2).says("each line is one JSON object");
    }
    for ticks in ["1.5", "-1", "\"1\"", "1e30"] {
        conform(format!("{{\"tick\": {ticks}}}")).exits(2).says("`tick` must be a whole number");
    }
}

#[test]
fn wrong_files_exit_2_with_the_cause() {
    let dir = WorkDir::with("import \"lib/a.rdz\";");
    dir.run("verify absent.scn").exits(2).says("cannot read absent.scn");
    dir.run("check model.scn").exits(2).says("cannot read lib/a.rdz");
    dir.write("lib/a.rdz", "import \"../model.scn\";");
    dir.run("check model.scn").exits(2).says("import cycle: model.scn imports lib/a.rdz imports model.scn");
    dir.write("lib/a.rdz", b"// fine\n// caf\xe9");
    dir.run("check model.scn").exits(2).says("not UTF-8 text (line 2)");
    dir.write("lib/a.rdz", "import bufers;");
    dir.run("check model.scn").exits(2).says("did you mean `buffers`?").says("it has: buffers, ");
    dir.write("lib/a.rdz", "");
    dir.run("check model.scn").exits(0);
    dir.run("verify model.scn").exits(2).says("no scenario");
    assert_eq!(dir.run("verify lib --json").exits(2).says("no scenario").out, "");
}

#[test]
fn a_system_without_a_first_state_is_wrong_input() {
    let dir = WorkDir::with("module M; initialize provided false; end; scenario s; modvar m: M; end;");
    dir.run("verify model.scn").exits(2).says("no first state");
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (1..40).map(|n| format!("module M{n}; modvar a, b: M{}; end;", n - 1)).collect();
    let types: String = (1..100).map(|n| format!("type T{n} = array [1..1] of T{};", n - 1)).collect();
    let cases = [
        format!("const C = {}1{};", "-(".repeat(100_000), ")".repeat(100_000)),
        format!("const C = 1{};", " + 1".repeat(100_000)),
        format!("procedure p; begin {}{} end;", "if true then ".repeat(50_000), " end".repeat(50_000)),
        " ".repeat(17 << 20),
        format!("type T0 = boolean; {types}"),
        "module M; var a: array [1..1000000000] of integer; end; scenario s; modvar m: M; end;".into(),
        "module M; var s: set of integer; end; scenario s; modvar m: M; end;".into(),
        "module M; var a, b, c: array [1..30000] of boolean; end; scenario s; modvar m: M; end;".into(),
        "module M; trans any i, j: integer do; end; scenario s; modvar m: M; end;".into(),
        "module M; end; scenario s; modvar m[i: integer]: M; end;".into(),
        "module M; end; scenario s; vary A in integer; modvar m: M; end;".into(),
        "module M; end; scenario s; modvar m: M; property p: forall i: integer | eventually(true); end;".into(),
        format!("module M0; end; {doubling} scenario s; modvar m: M39; end;"),
    ];
    for case in cases {
        assert!(WorkDir::with(&case).run("check model.scn").exits(2).says("limit").err.len() < 20_000, "{case:.80}");
    }
}

#[test]
fn large_input_below_the_limits_works() {
    let constants: String = (1..5000).rev().map(|n| format!("const C{n} = C{} + 1;", n - 1)).collect();
    let calls: String = (1..60)
        .map(|n| format!("procedure p{n}(b: boolean); begin if b then p{0}(b) else p{0}(b) end end;", n - 1))
        .collect();
    let model = format!(
        "{constants} const C0 = {}0{}; procedure p0(b: boolean); begin assert b end; {calls}
         module M; state s (final); trans provided C4999 = 4999{} begin p59(true) end; end; scenario s; modvar m[i: 1..500]: M; end;",
        "(".repeat(50_000),
        ")".repeat(50_000),
        " + 0".repeat(1900)
    );
    assert_eq!(WorkDir::with(&model).run("verify model.scn --json").exits(0).first_run()["transitions"], 500);
}
