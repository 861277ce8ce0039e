//! The message sequence charts of `rendez replay`, in each format.

use crate::support::{ABP, WorkDir};

pub const HOSTILE: &str =
    "module M; trans begin assert false, \"</script><img src=x onerror=alert(1)>;%%#\u{1b}[31m\" end; end;
    scenario s; modvar m: M; end;";

fn chart(options: &str) -> String {
    let dir = WorkDir::with(ABP);
    let trace = dir.trace("--scenario ignores_the_bit --threads 1 --reduce none", "ExactlyOnce");
    dir.run(&format!("replay {trace} {options}")).exits(0).out
}

#[test]
fn text() {
    insta::assert_snapshot!(chart(""));
}

#[test]
fn folded_and_filtered() {
    insta::assert_snapshot!(chart("--fold forth,back --only sender,receiver"));
}

#[test]
fn mermaid() {
    insta::assert_snapshot!(chart("--format mermaid --fold forth,back"));
}

#[test]
fn svg_has_an_arrow_for_each_message() {
    assert_eq!(chart("--format svg").matches("marker-end").count(), 8);
}

#[test]
fn text_from_the_model_stays_text() {
    let dir = WorkDir::with(HOSTILE);
    let trace = dir.trace("", "no_error");
    let show = |format: &str| {
        let output = dir
            .command(&format!("replay {trace} --format {format}"))
            .env_remove("NO_COLOR")
            .env("CLICOLOR_FORCE", "1")
            .output();
        crate::support::Done::from(output.unwrap()).exits(0).says("onerror").out
    };
    assert!(!show("text").contains("#\u{1b}"));
    for format in ["mermaid", "svg", "html"] {
        assert!(!show(format).contains("<img") && !show(format).contains('\u{1b}'), "{format}");
    }
    assert!(!show("mermaid").contains("%%"));
    dir.run(&format!("replay {trace} --only n")).exits(2).says("no instance named `n`");
}
