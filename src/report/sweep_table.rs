//! A sweep as a table: a row for each run, and below them what the runs have in common.

use super::findings::Finding;
use super::text::{families, line, list_line, names, readings_text, roughly_counted, unit_of};
use super::wording::expected_readings_text;
use crate::Status;
use crate::console::{BAD, FAINT, GOOD, OPEN, counted, inert, paint, write_lines};
use crate::inputs::{Job, family_name};
use indexmap::{IndexMap, IndexSet};
use rendez_runtime::engine::SearchSummary;
use rendez_runtime::ledger::{EngineKind, Verdict};
use thousands::Separable;
use unicode_width::UnicodeWidthStr;

const STATES_WIDTH: usize = 12;
const TIME_WIDTH: usize = 9;

/// What is worth more than a cell when a sweep first meets it.
#[derive(PartialEq, Eq, Hash)]
pub enum News {
    /// Of a family of claims.
    Surprise(String),
    ExpectedFailure(String),
    Unknown,
    Stop,
}

pub fn news_of(finding: &Finding) -> Option<News> {
    let family = family_name(&finding.claim.name).into();
    match (finding.status(), finding.verdict) {
        (Status::Unexpected, _) => Some(News::Surprise(family)),
        (Status::AsExpected, Verdict::Fails) => Some(News::ExpectedFailure(family)),
        _ => None,
    }
}

#[derive(Default)]
pub struct SweepTable {
    /// Constants, each with the width of its column.
    columns: Vec<(String, usize)>,
    rows: usize,
    /// By family of claims: in how many runs all its members hold.
    holding: IndexMap<String, usize>,
    told: IndexSet<News>,
    /// The lines that follow the table.
    pub notes: IndexSet<String>,
    pub details: Vec<String>,
}

impl SweepTable {
    pub fn begin(job: &Job) -> Self {
        let columns = job.sweep.columns().map(|(name, widest)| (name.to_string(), widest.max(name.width())));
        let table = SweepTable { columns: columns.collect(), ..SweepTable::default() };
        say!("{}", paint(FAINT, format!("{}  result", table.cells(|name| name.into(), "states", "time"))));
        table
    }

    fn cells(&self, value_of: impl Fn(&str) -> String, states: &str, time: &str) -> String {
        let mut cells = String::new();
        for (name, width) in &self.columns {
            let value = value_of(name);
            cells += &format!("  {value}{}", " ".repeat(width.saturating_sub(value.width())));
        }
        format!("{cells} {states:>STATES_WIDTH$} {time:>TIME_WIDTH$}")
    }

    pub fn add_row(&mut self, job: &Job, search: &SearchSummary, seconds: f64, findings: &[Finding]) {
        let value_of = |name: &str| {
            let setting = job.constants.iter().find(|setting| setting.name == name);
            setting.map_or(String::new(), |setting| inert(&setting.value.to_string()))
        };
        let states = match search.engine {
            EngineKind::Explicit => search.counts.states.separate_with_commas(),
            EngineKind::Zones | EngineKind::Diagrams => roughly_counted(&search.exact_counts().states, unit_of(search)),
        };
        let cells = self.cells(value_of, states.trim_end_matches(" states"), &format!("{seconds:.2} s"));
        say!("{cells}  {}", result(findings));

        self.rows += 1;
        for members in families(findings).filter(|members| !members[0].is_measure()) {
            let runs = self.holding.entry(family_name(&members[0].claim.name).into()).or_default();
            *runs += usize::from(members.iter().all(|member| member.verdict == Verdict::Holds));
        }
    }

    /// True the first time that it is asked about this.
    pub fn is_new(&mut self, news: News) -> bool {
        self.told.insert(news)
    }

    /// `earlier` has the claims of the last table that listed them, so that a long list is not given twice in a row.
    pub fn end(self, earlier: &mut Vec<String>) {
        let holding_in = |is_wanted: &dyn Fn(usize) -> bool| -> Vec<String> {
            self.holding.iter().filter(|&(_, &runs)| is_wanted(runs)).map(|(name, _)| name.clone()).collect()
        };
        let everywhere = holding_in(&|runs| runs == self.rows);
        let elsewhere = holding_in(&|runs| 0 < runs && runs < self.rows);

        if everywhere == *earlier && everywhere.len() > FEW_CLAIMS {
            line(
                GOOD,
                "holds",
                &format!("in every run: the {} of the table above", counted(everywhere.len(), "claim")),
            );
        } else {
            show_list("in every run", &everywhere);
        }
        show_list("in the other runs", &elsewhere);
        *earlier = everywhere;

        write_lines(&self.notes);
        write_lines(&self.details);
    }
}

/// So many names are no longer than a reference to them.
const FEW_CLAIMS: usize = 6;

fn show_list(lead: &str, claims: &[String]) {
    if !claims.is_empty() {
        list_line(GOOD, "holds", &format!("{lead}: {}", claims.join(", ")));
    }
}

/// All that a run has besides claims that hold as expected.
fn result(findings: &[Finding]) -> String {
    let kinds = [
        (Verdict::Fails, Status::Unexpected, BAD, "FAILS"),
        (Verdict::Holds, Status::Unexpected, BAD, "HOLDS, but should fail:"),
        (Verdict::Fails, Status::AsExpected, GOOD, "fails as expected:"),
        (Verdict::Unknown, Status::Inconclusive, OPEN, "unknown:"),
        (Verdict::Unknown, Status::AsExpected, FAINT, "not decided:"),
    ];
    let mut parts = Vec::new();
    for (verdict, status, style, word) in kinds {
        let is_of_kind = |one: &&Finding| one.verdict == verdict && one.status() == status && one.bounds.is_none();
        let claims: Vec<&Finding> = findings.iter().filter(is_of_kind).collect();
        match claims.len() {
            0 => {}
            count if count > FEW_CLAIMS / 2 && verdict == Verdict::Unknown => {
                parts.push(format!("{} {}", paint(style, word), counted(count, "claim")));
            }
            _ => parts.push(format!("{} {}", paint(style, word), names(&claims))),
        }
    }
    if findings.iter().all(|finding| finding.verdict == Verdict::Holds && finding.status() == Status::AsExpected) {
        parts.push(paint(GOOD, "holds"));
    }
    parts.extend(families(findings).flat_map(readings));
    parts.join("; ")
}

/// Members that all read the same stand as their family.
fn readings(members: &[Finding]) -> Vec<String> {
    let text = |member: &Finding, name: &str| {
        let readings = format!("{name} = {}", readings_text(member)?);
        Some(match expected_readings_text(member.claim.expected).filter(|_| member.verdict == Verdict::Fails) {
            Some(expected) => format!("{} {readings}, but {expected} was expected", paint(BAD, "FAILS")),
            None => readings,
        })
    };
    let as_family: IndexSet<_> = members.iter().map(|member| text(member, family_name(&member.claim.name))).collect();
    if members.len() > 1 && as_family.len() == 1 {
        return as_family.into_iter().flatten().collect();
    }
    members.iter().filter_map(|member| text(member, &member.claim.name)).collect()
}
