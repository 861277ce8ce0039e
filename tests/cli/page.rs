//! The HTML page, driven by keys in headless Chromium.

use crate::support::{ABP, Desk};
use serde_json::Value;

/// What `page_driver.js` saw after each key.
fn drive(desk: &Desk, trace: &str, keys: &[&str]) -> Vec<Value> {
    let page = desk.run(&format!("replay {trace} --format html")).exits(0).out;
    let driver = format!(
        "<script type=\"module\">{}\ndrive({});</script></body>",
        include_str!("page_driver.js").replace("export ", ""),
        serde_json::json!(keys)
    );
    desk.write("page.html", page.replace("</body>", &driver));
    let mut chromium = std::process::Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--dump-dom",
    ]);
    // Chromium will not start its sandbox as root.
    #[cfg(unix)]
    chromium.args(
        (std::os::unix::fs::MetadataExt::uid(&desk.path("page.html").metadata().unwrap()) == 0)
            .then_some("--no-sandbox"),
    );
    let output = chromium
        .arg(format!("--user-data-dir={}", desk.path("profile").display()))
        .arg(desk.path("page.html"))
        .output();
    let dom = String::from_utf8(output.expect("`chromium` on the PATH").stdout).unwrap();
    let seen = dom
        .split_once("<pre id=\"seen\">")
        .and_then(|(_, rest)| rest.split_once("</pre>"))
        .unwrap_or_else(|| panic!("{dom:.2000}"));
    serde_json::from_str(&html_escape::decode_html_entities(seen.0)).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn keys_step_through_chart_state_and_source() {
    let desk = Desk::with(ABP);
    let trace = desk.trace("--scenario ignores_the_bit --threads 1", "ExactlyOnce");
    let seen = drive(&desk, &trace, &["ArrowRight", "ArrowRight", "ArrowRight", "End", "Home", "ArrowDown"]);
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
    let desk = Desk::with(
        "module M; var n: 0..10000; trans provided n < 10000 begin n := n + 1 end; end; scenario s; modvar m: M; end;",
    );
    let seen = drive(&desk, &desk.trace("", "no_deadlock"), &["End", "PageUp"]);
    assert_eq!((seen[0]["changed"].as_str(), seen[1]["changed"].as_str()), (Some("n = 10000"), Some("n = 9980")));
    assert!(seen[1]["row"].as_str().unwrap().contains("n = 9980") && seen[1]["elements"].as_u64().unwrap() < 1000);
}

#[test]
#[ignore = "needs Chromium"]
fn markup_in_the_model_is_shown_as_text() {
    let desk = Desk::with(crate::charts::HOSTILE);
    let seen = drive(&desk, &desk.trace("", "no_error"), &["End"]);
    assert!(seen[0]["ending"].as_str().unwrap().contains("</script><img src=x"));
    assert_eq!(seen[0]["images"], 0);
}
