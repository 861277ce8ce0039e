//! The HTML page, driven by keys in headless Chromium.

use crate::support::{ABP, WorkDir};
use serde_json::Value;

/// What `page_driver.js` saw after each key.
fn drive(dir: &WorkDir, trace: &str, keys: &[&str]) -> Vec<Value> {
    let page = dir.run(&format!("replay {trace} --format html")).exits(0).out;
    let driver = include_str!("page_driver.js").replace("export ", "");
    let script = format!("<script type=\"module\">{driver}\ndrive({});</script>", serde_json::json!(keys));
    dir.write("page.html", page.replace("</body>", &format!("{script}</body>")));

    let document = document_after_loading(dir, "page.html");
    let Some((_, rest)) = document.split_once("<pre id=\"seen\">") else { panic!("{document:.2000}") };
    let (seen, _) = rest.split_once("</pre>").unwrap();
    serde_json::from_str(&html_escape::decode_html_entities(seen)).unwrap()
}

pub fn document_after_loading(dir: &WorkDir, page: &str) -> String {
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
    chromium.arg(dir.path(page));
    let output = chromium.output().expect("`chromium` on the PATH");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn keys_step_through_chart_state_and_source() {
    let dir = WorkDir::with(ABP);
    let trace = dir.trace("--scenario ignores_the_bit --threads 1", "ExactlyOnce");
    let seen = drive(&dir, &trace, &["ArrowRight", "ArrowRight", "ArrowRight", "End", "Home", "ArrowDown"]);
    let field = |at: usize, name: &str| seen[at][name].as_str().unwrap();
    assert_eq!(field(0, "position"), "step 1 of 14, time 0");
    assert!(field(0, "row").contains("request(") && field(0, "changed").contains("state = blocked"), "{}", seen[0]);
    assert!(field(0, "source").contains("when up.request(v)"));
    assert!(field(2, "row").contains("tick") && field(2, "changed").is_empty());
    assert!(field(3, "position").starts_with("step 14 of 14"));
    assert_eq!(seen[5], seen[0], "going back restores the state");
}

#[test]
#[ignore = "needs Chromium"]
fn a_long_run_keeps_the_document_small() {
    let dir = WorkDir::with(
        "module M; var n: 0..10000; trans provided n < 10000 begin n := n + 1 end; end; scenario s; modvar m: M; end;",
    );
    let seen = drive(&dir, &dir.trace("", "no_deadlock"), &["End", "PageUp"]);
    assert_eq!(seen[0]["changed"], "n = 10000");
    assert_eq!(seen[1]["changed"], "n = 9980");
    assert!(seen[1]["row"].as_str().unwrap().contains("n = 9980") && seen[1]["elements"].as_u64().unwrap() < 1000);
}

#[test]
#[ignore = "needs Chromium"]
fn markup_in_the_model_is_shown_as_text() {
    let dir = WorkDir::with(crate::charts::HOSTILE);
    let seen = drive(&dir, &dir.trace("", "no_error"), &["End"]);
    assert!(seen[0]["ending"].as_str().unwrap().contains("</script><img src=x"));
    assert_eq!(seen[0]["images"], 0);
}

#[test]
#[ignore = "needs Chromium"]
fn one_key_passes_a_wait() {
    let seen = drive(&crate::waits::alarm(), crate::waits::TRACE, &["ArrowRight", "ArrowRight", "End", "Home"]);
    assert_eq!(seen[1]["position"], "step 1000001 of 1000002, time 1000000");
    assert_eq!(seen[1]["changed"], "age = 1000000");
    assert!(seen[1]["row"].as_str().unwrap().contains("1,000,000 ticks"));
    assert_eq!(seen[2]["changed"], "state = ringing");
    assert_eq!(seen[3]["position"], "step 0 of 1000002, time 0");
}
