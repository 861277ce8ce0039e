//! The HTML page, driven in headless Chromium.

use crate::support::{ABP, WorkDir, named, project_file};
use serde_json::Value;

/// What `page_driver.js` saw after each action.
fn drive(dir: &WorkDir, trace: &str, actions: &[&str]) -> Vec<Value> {
    drive_at(dir, trace, "", 1440, actions)
}

fn drive_at(dir: &WorkDir, trace: &str, fragment: &str, width: u32, actions: &[&str]) -> Vec<Value> {
    let page = dir.run(&format!("replay {trace} --format html")).exits(0).out;
    let driver = include_str!("page_driver.js");
    let script = format!("<script type=\"module\">{driver}\ndrive({});</script>", serde_json::json!(actions));
    dir.write("page.html", page.replace("</body>", &format!("{script}</body>")));

    let document = document_at(dir, "page.html", fragment, width);
    let Some((_, rest)) = document.split_once("<pre id=\"seen\">") else { panic!("{document:.2000}") };
    let (seen, _) = rest.split_once("</pre>").unwrap();
    serde_json::from_str(&html_escape::decode_html_entities(seen)).unwrap()
}

#[track_caller]
fn assert_shows(seen: &Value, part: &str, text: &str) {
    assert!(seen[part].as_str().unwrap().contains(text), "no `{text}` in {part}: {seen:#}");
}

pub fn document_after_loading(dir: &WorkDir, page: &str) -> String {
    document_at(dir, page, "", 1440)
}

fn document_at(dir: &WorkDir, page: &str, fragment: &str, width: u32) -> String {
    let mut chromium = std::process::Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--no-first-run", "--dump-dom"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    // Lets the page's promises settle before it is dumped. The clock is the page's own, and stands still for work.
    chromium.arg("--virtual-time-budget=10000");
    // Chromium will not start its sandbox as root.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&dir.path(page).metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", dir.path("profile").display()));
    chromium.arg(format!("--window-size={width},900"));
    chromium.arg(format!("file://{}{fragment}", dir.path(page).display()));
    let output = chromium.output().expect("`chromium` on the PATH");
    String::from_utf8(output.stdout).unwrap()
}

fn failing_abp() -> (WorkDir, String) {
    let dir = WorkDir::with(ABP);
    let trace = dir.trace("--scenario ignores_the_bit --threads 1", "ExactlyOnce");
    (dir, trace)
}

#[test]
#[ignore = "needs Chromium"]
fn keys_step_through_chart_state_and_source() {
    let (dir, trace) = failing_abp();
    let seen = drive(&dir, &trace, &["ArrowRight", "ArrowRight", "ArrowRight", "End", "Home", "ArrowDown"]);
    assert_eq!(seen[0]["position"], "step 1 of 14, time 0");
    assert_shows(&seen[0], "row", "request(");
    assert_shows(&seen[0], "changed", "alice.state = blocked");
    assert_shows(&seen[0], "source", "when up.request(v)");
    assert_shows(&seen[2], "row", "tick");
    assert_eq!(seen[2]["changed"], "");
    assert_shows(&seen[3], "position", "step 14 of 14");
    assert_ne!(seen[0]["observer"], seen[4]["observer"]);
    assert_eq!(seen[5], seen[0], "going back restores the state");
}

#[test]
#[ignore = "needs Chromium"]
fn the_explanation_leads_to_the_marked_step_and_a_selection_stays() {
    let (dir, trace) = failing_abp();
    let seen = drive(&dir, &trace, &["click #headline a[href]", "select .step .caption", "ArrowLeft", "back"]);
    assert_eq!(seen[0]["links"], "fails at step 14");
    assert_shows(&seen[0], "position", "step 14 of 14");
    assert_shows(&seen[0], "failure", "fails here");
    assert_shows(&seen[0], "source", "bad");
    assert_shows(&seen[2], "selection", "request(");
    assert_shows(&seen[3], "position", "step 0 of 14");
}

#[test]
#[ignore = "needs Chromium"]
fn the_address_keeps_the_step_the_instances_and_the_pins() {
    let (dir, trace) = failing_abp();
    let actions = [
        "click [title='Pin sender.state']",
        "click [title='Next change of sender.state']",
        "click [title='Hide receiver']",
        "click [title='Move sender left']",
    ];
    let seen = drive(&dir, &trace, &actions);
    assert_eq!(seen[1]["pinned"], "sender.state = waiting");
    assert_shows(&seen[1], "names", "receiver");
    assert!(!format!("{} {}", seen[2]["names"], seen[2]["state"]).contains("receiver"), "{}", seen[2]);
    assert_ne!(seen[3]["names"], seen[2]["names"]);

    let reopened = drive_at(&dir, &trace, seen[3]["address"].as_str().unwrap(), 1440, &["Shift"]);
    assert_eq!(reopened[0], seen[3]);
}

fn amp_trace(dir: &WorkDir, file: &str, scenario: &str, claim: &str) -> String {
    let file = project_file("scenarios/amp").join(file);
    let run = dir.run(&format!("verify '{}' --scenario {scenario} --threads 1 --json", file.display())).first_run();
    named(&run["claims"], claim)["trace"].as_str().unwrap().into()
}

#[test]
#[ignore = "needs Chromium"]
fn nothing_of_an_amp_trace_is_cut_at_any_width() {
    let dir = WorkDir::with("");
    let trace = amp_trace(&dir, "transmission.scn", "keeps_first_copy", "causal_order");
    for width in [1440, 1024, 700] {
        let seen =
            drive_at(&dir, &trace, "#step=21", width, &["click summary", "click [title='Only station']", "Escape"]);
        assert_eq!([&seen[1]["isChoosing"], &seen[2]["isChoosing"]], [true, false]);
        assert_eq!(seen[0]["cut"], 0, "at {width} px");
        assert_eq!(seen[1]["names"], "station[1]|station[2]");
        assert!(seen[1]["rows"].as_u64() < seen[0]["rows"].as_u64());
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_end_of_a_loop_says_where_it_goes_back_to() {
    let dir = WorkDir::with(
        "module M; var n: 0..2; trans begin n := n mod 2 + 1 end; end;
         scenario s; modvar m: M; property back: eventually(always(m.n = 0)); end;",
    );
    let seen = drive(&dir, &dir.trace("", "back"), &["End", "click .loop-end button"]);
    assert_shows(&seen[0], "row", "goes back to step 2");
    assert_shows(&seen[1], "position", "step 2 of 3");
}

#[test]
#[ignore = "needs Chromium"]
fn a_long_run_has_all_its_rows_for_searching_and_printing() {
    let dir = WorkDir::with(
        "module M; var n: 0..10000; trans provided n < 10000 begin n := n + 1 end; end; scenario s; modvar m: M; end;",
    );
    let seen = drive(&dir, &dir.trace("", "no_deadlock"), &["End", "PageUp"]);
    assert_eq!(seen[0]["changed"], "m.n = 10000");
    assert_eq!(seen[1]["changed"], "m.n = 9980");
    assert_shows(&seen[1], "row", "n = 9980");
    assert_eq!(seen[1]["rows"], 10_001);
}

#[test]
#[ignore = "needs Chromium"]
fn an_error_has_its_step_and_markup_in_it_is_shown_as_text() {
    let dir = WorkDir::with(crate::charts::HOSTILE);
    let seen = drive(&dir, &dir.trace("", "no_error"), &["End"]);
    assert_shows(&seen[0], "ending", "</script><img src=x");
    assert_shows(&seen[0], "failure", "error: ");
    assert_eq!(seen[0]["images"], 0);
}

#[test]
#[ignore = "needs Chromium"]
fn one_key_passes_a_wait() {
    let seen = drive(&crate::waits::alarm(), crate::waits::TRACE, &["ArrowRight", "ArrowRight", "End", "Home"]);
    assert_eq!(seen[1]["position"], "step 1000001 of 1000002, time 1000000");
    assert_shows(&seen[1], "changed", "age = 1000000");
    assert_shows(&seen[1], "row", "1,000,000 ticks");
    assert_shows(&seen[2], "changed", "state = ringing");
    assert_eq!(seen[3]["position"], "step 0 of 1000002, time 0");
}

const RELAY: &str = "import buffers;
    module Talker; ip o: out boolean; state fresh, done (final); trans from fresh to done begin output o(true) end; end;
    module Hearer; ip i: in boolean; state deaf, told; trans hear: from deaf to told when i; end;
    scenario s;
      modvar talker: Talker; link: Fifo(boolean, 1); hearer: Hearer;
      connect talker.o to link.put;
      connect link.get to hearer.i;
    end;";

#[test]
#[ignore = "needs Chromium"]
fn a_deadlock_is_explained_above_its_chart_and_own_source_comes_before_the_librarys() {
    let dir = WorkDir::with(RELAY);
    let seen = drive(&dir, &dir.trace("", "no_deadlock"), &["Shift", "click #headline a"]);
    assert_shows(&seen[0], "opening", "hearer (in told)");
    assert_shows(&seen[1], "actors", "hearer.hear|link.deliver");
}

#[test]
#[ignore = "needs Chromium"]
fn the_sending_of_a_folded_message_marks_the_row_of_its_arrival() {
    let dir = WorkDir::with(RELAY);
    let seen = drive_at(&dir, &dir.trace("", "no_deadlock"), "#step=1&roles=sfs", 1440, &["Shift"]);
    assert_shows(&seen[0], "row", "sent in step 1 via link");
}
