//! What we write for other tools, read by those tools. `.ci/run` installs them.

use crate::charts::HOSTILE;
use crate::page::document_after_loading;
use crate::reader_limits::with_transitions;
use crate::support::{ABP, Done, WorkDir, project_file};
use crate::{diagrams, itf_readers};
use std::process::Command;

fn tool(dir: &WorkDir, program: &str, arguments: &[&str]) -> Done {
    let output = Command::new(program).args(arguments).current_dir(dir.path("")).output();
    output.unwrap_or_else(|error| panic!("cannot run {program}: {error}")).into()
}

/// The picture that Graphviz makes of what the command prints.
fn graphviz(dir: &WorkDir, line: &str) -> Done {
    dir.write("graph.dot", dir.run(line).exits(0).out);
    tool(dir, "dot", &["-Tsvg", "graph.dot"]).exits(0)
}

/// The picture that Mermaid makes of what the command prints, or else its complaint.
fn mermaid(dir: &WorkDir, line: &str) -> String {
    let text = dir.run(&format!("{line} --format mermaid")).exits(0).out;
    let text = serde_json::json!(text).to_string().replace('<', "\\u003c");
    let library = project_file(".ci/node_modules/mermaid/dist/mermaid.min.js");
    std::fs::copy(library, dir.path("mermaid.js")).unwrap();
    dir.write(
        "page.html",
        format!(
            r#"<meta charset="utf-8"><body><script src="mermaid.js"></script><script>
            mermaid.render("picture", {text}).then(
              (picture) => (document.body.innerHTML = picture.svg),
              (error) => (document.body.textContent = `refused: ${{error}}`));
            </script>"#
        ),
    );
    let document = document_after_loading(dir, "page.html");
    assert!(!document.contains("mermaid.render"), "{document:.2000}");
    document
}

#[test]
#[ignore = "needs Graphviz"]
fn graphviz_draws_diagrams_and_graphs() {
    let dir = WorkDir::with(diagrams::MODEL);
    graphviz(&dir, "diagram model.scn").says(">host[2]<");
    graphviz(&dir, "diagram model.scn --module Core").says(">broken<");
    graphviz(&dir, "explore model.scn --dot -").says("log");

    let dir = with_transitions(500, |number| format!("a_transition_with_quite_a_long_name_{number}: from s0 to last"));
    graphviz(&dir, "diagram model.scn --module M").says("more lines");
}

#[test]
#[ignore = "needs Chromium and Mermaid"]
fn mermaid_draws_diagrams_and_charts() {
    let dir = WorkDir::with(diagrams::MODEL);
    assert!(mermaid(&dir, "diagram model.scn").contains("host[2]"));
    assert!(mermaid(&dir, "diagram model.scn --module Core").contains("broken"));

    let dir = WorkDir::with(HOSTILE);
    let picture = mermaid(&dir, &format!("replay {}", dir.trace("", "no_error")));
    assert!(picture.contains("<svg") && picture.contains("&lt;img src=x"), "{picture:.2000}");
}

#[test]
#[ignore = "needs Chromium and Mermaid"]
fn mermaid_refuses_a_text_that_draws_our_warning() {
    let dir = with_transitions(400, |number| format!("{}{number}: from s{number} to last", "t".repeat(120)));
    dir.run("diagram model.scn --module M --format mermaid").says("maxTextSize");
    let picture = mermaid(&dir, "diagram model.scn --module M");
    assert!(picture.contains("refused:") && picture.contains("maxTextSize"), "{picture:.2000}");
}

#[test]
#[ignore = "needs Python's itf-py"]
fn itf_py_loads_a_trace() {
    let dir = WorkDir::with(itf_readers::MODEL);
    dir.write("run.json", dir.run(&format!("replay {} --format itf", dir.trace("", "p"))).exits(0).out);
    let script = "import itf_py, json; print(itf_py.trace_from_json(json.load(open('run.json'))).states[-1].values)";
    tool(&dir, "python3", &["-c", script]).exits(0).says("'m.n': 1").says("pass_").says("tag_=0");
}

#[test]
#[ignore = "needs Python's junitparser"]
fn junitparser_tells_a_pass_from_a_failure() {
    let dir = WorkDir::with(ABP);
    dir.run("verify model.scn --scenario hasty --junit passed.xml").exits(0);
    tool(&dir, "junitparser", &["verify", "passed.xml"]).exits(0);

    dir.write("model.scn", HOSTILE);
    dir.run("verify model.scn --junit failed.xml").exits(1);
    assert_eq!(tool(&dir, "junitparser", &["verify", "failed.xml"]).exits(1).err, "");
}
