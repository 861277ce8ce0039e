//! The sentences that explain a run.

use super::wording::assignments;
use rendez_runtime::bytecode::Span;
use rendez_runtime::model::{FaultId, System};

/// A sentence, and the code that it is about.
#[derive(Clone)]
pub struct Remark {
    pub text: String,
    pub span: Option<Span>,
    /// The step of the run that it points at.
    pub step: Option<u64>,
}

impl Remark {
    pub fn plain(text: impl Into<String>) -> Self {
        Remark { text: text.into(), span: None, step: None }
    }

    pub fn at(span: Span, text: impl Into<String>) -> Self {
        Remark { text: text.into(), span: Some(span), step: None }
    }

    pub fn about_step(self, step: u64) -> Self {
        Remark { step: Some(step), ..self }
    }

    /// `lead`, then the message of a run-time error and the local names at the place where it happened.
    pub fn of_fault(system: &System, lead: &str, fault: FaultId) -> Self {
        let fault = system.fault(fault);
        let mut text = format!("{lead}: {}", fault.message);
        if !fault.locals.is_empty() {
            text += &format!(", with {}", assignments(&fault.locals));
        }
        text.push('.');
        Remark::at(fault.span, text)
    }
}
