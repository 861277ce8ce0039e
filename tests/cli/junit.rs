//! `verify --junit`

use crate::support::WorkDir;

const UNTIMED: &str = include_str!("../../examples/alternating_bit.scn");

/// Each case as "suite/name", with the tag and the message of what is in it. The totals must agree with them.
fn junit_cases(text: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(text).unwrap();
    for suite in document.descendants().filter(|node| node.tag_name().name().starts_with("testsuite")) {
        for (attribute, tag) in [("tests", "testcase"), ("failures", "failure"), ("errors", "error")] {
            let count = suite.descendants().filter(|node| node.has_tag_name(tag)).count();
            assert_eq!(suite.attribute(attribute), Some(count.to_string().as_str()), "{attribute} in {text}");
        }
    }
    document.descendants().filter(|node| node.has_tag_name("testcase")).map(case_text).collect()
}

fn case_text(case: roxmltree::Node) -> String {
    let suite = case.attribute("classname").unwrap();
    let name = case.attribute("name").unwrap();
    match case.first_element_child() {
        Some(fault) => format!("{suite}/{name} {}: {}", fault.tag_name().name(), fault.attribute("message").unwrap()),
        None => format!("{suite}/{name}"),
    }
}

#[test]
fn junit_has_a_case_for_each_claim() {
    let dir = WorkDir::with(UNTIMED);
    let cases = |flags: &str, code| {
        dir.run(&format!("verify model.scn --junit out/report.xml {flags}")).exits(code);
        junit_cases(&dir.read("out/report.xml"))
    };
    let passed = ["model.reordering/no_error", "model.reordering/InOrder"];
    assert_eq!(cases("--json", 0)[4..], passed);
    assert_eq!(cases("-D Absent=1", 2), ["rendez/verify error: the input was refused, or the command did not finish"]);
    dir.edit("model.scn", "expect InOrder fails;", "");
    let failed = cases("--scenario reordering --reduce none --threads 1", 1);
    assert!(failed[0].contains("no_error error: unknown"), "{failed:?}");
    assert_eq!(failed[1], "model.reordering/InOrder failure: fails after 14 steps");
    assert!(dir.read("out/report.xml").contains("rendez replay traces/model.reordering.InOrder.itf.json"));
    dir.run("verify --junit model.scn model.scn").exits(2).says("source file");
}

#[cfg(unix)]
#[test]
fn junit_keeps_names_as_text() {
    let dir = WorkDir::with("");
    let name = "<a>&\"\u{1}.scn";
    let model = "module M; state a, b (final); trans ring: from a to b delay(2); end;
        scenario s; modvar m: M; measure wait: from m.state = a to @m.ring; expect wait = 1..*;
        check wait, no_deadlock; expect no_deadlock fails; end;";
    dir.write(name, model);
    dir.run(&format!("verify '{name}' --junit r.xml --keep-going")).exits(1);
    let suite = "<a>&\"\\u{1}.s";
    let expected =
        ["no_deadlock failure: holds, but it was expected to fail", "wait failure: 2..2 ticks, but 1..* was expected"];
    assert_eq!(junit_cases(&dir.read("r.xml"))[1..], expected.map(|case| format!("{suite}/{case}")));
}

#[test]
fn the_file_is_the_package_and_the_run_is_the_class() {
    let dir = WorkDir::with("");
    dir.write(
        "radio/v1.2.scn",
        "module M; state a (final); end; scenario s; vary K in 1..1; modvar m: M; property p: always(K = 1); end;",
    );
    dir.run("verify ./radio/v1.2.scn --junit r.xml").exits(0);
    assert_eq!(junit_cases(&dir.read("r.xml"))[0], "radio.v1_2.s (K = 1)/no_error");
}
