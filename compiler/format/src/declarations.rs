//! The layout of a file and its declarations.

use crate::printer::{Gap, Printer, STEP};
use rendez_syntax::lexer::Token::{self, *};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    File,
    /// A module or an observer.
    Automaton,
    /// A system or a scenario.
    System,
    Channel,
}

impl Printer<'_> {
    pub fn file(&mut self) {
        self.declarations(Place::File);
    }

    fn declarations(&mut self, place: Place) {
        let mut gap = Gap::Break;
        while self.peek().is_some_and(|next| next != End) {
            self.gap(std::mem::replace(&mut gap, Gap::BreakOrBlank));
            self.declaration(place);
        }
        self.comments(0);
    }

    fn declaration(&mut self, place: Place) {
        match self.peek() {
            // A scenario's settings read as one statement.
            Some(Const | Modvar) if place == Place::System => return self.section(Gap::LineOrBlank),
            Some(Const | Type | Var | Ip | Modvar) => return self.section(Gap::BreakOrBlank),
            Some(By) => return self.messages(),
            Some(Module | Observer) => self.container(Place::Automaton),
            Some(Replace) if self.ahead(1) == Some(In) => self.container(Place::Automaton),
            Some(System | Scenario) => self.container(Place::System),
            Some(Channel) => self.container(Place::Channel),
            Some(Function | Procedure) => self.routine(),
            Some(Trans | Initialize) => self.group(Self::transition),
            Some(State) => self.states(),
            Some(Connect | Attach | For) => self.statement(),
            Some(Property | Measure) => self.claim(),
            Some(Vary | Expect) => self.vary_or_expect(),
            _ => {
                self.token();
                self.spaced_list();
                self.phrase(By);
            }
        }
        self.token();
    }

    /// A keyword and an expression, if that keyword comes next.
    pub fn phrase(&mut self, keyword: Token) {
        if self.at(keyword) {
            self.indent(STEP, |printer| printer.fill(Self::keyword_and_expression));
        }
    }

    fn keyword_and_expression(&mut self) {
        self.token();
        self.spaced_expression();
    }

    fn container(&mut self, place: Place) {
        self.token();
        self.optional(Gap::Space, In);
        self.spaced_list();
        self.phrase(Of);
        self.token();
        self.indent(STEP, |printer| printer.declarations(place));
        self.token_after(Gap::Break);
    }

    /// The entries that follow a keyword stand below each other.
    fn section(&mut self, between: Gap) {
        let (keyword, width) = (self.peek(), self.next_text().len());
        let has_entry = |printer: &Self| matches!(printer.peek(), Some(Name(_) | From | To));
        self.token();
        let (columns, mut gap) = if self.has_comment_ahead() { (STEP, Gap::Break) } else { (width + 1, Gap::Space) };
        let entries = |printer: &mut Self| {
            while has_entry(printer) {
                printer.gap(std::mem::replace(&mut gap, between));
                let is_family = printer.ahead(1) == Some(LeftBracket);
                if matches!(keyword, Some(Const | Type)) {
                    printer.definition()
                } else {
                    printer.typed_names()
                }
                printer.token();
                if is_family {
                    printer.break_groups();
                }
            }
            printer.break_before_remark();
        };
        self.group(|printer| printer.indent(columns, entries));
    }

    fn definition(&mut self) {
        self.token();
        self.annotation();
        self.token_after(Gap::Space);
        self.spaced_expression();
    }

    fn typed_names(&mut self) {
        self.list();
        self.phrase(Out);
        self.phrase(Becomes);
    }

    fn messages(&mut self) {
        self.token();
        while !self.optional(Gap::Nothing, Colon) {
            self.token_after(if self.at(Comma) { Gap::Nothing } else { Gap::Space });
        }
        let messages = |printer: &mut Self| {
            let mut count = 0;
            while matches!(printer.peek(), Some(Name(_))) {
                printer.gap(if count == 0 { Gap::Line } else { Gap::LineOrBlank });
                printer.expression();
                printer.token();
                count += 1;
            }
            if count > 1 {
                printer.break_before_remark();
            }
        };
        self.group(|printer| printer.indent(STEP, messages));
    }

    fn states(&mut self) {
        let state = |printer: &mut Self| {
            printer.token();
            if printer.at(LeftParen) {
                printer.gap(Gap::Space);
                printer.brackets();
            }
        };
        let columns = self.next_text().len() + 1;
        self.token();
        self.gap(Gap::Space);
        self.indent(columns, |printer| {
            state(printer);
            while printer.optional(Gap::Nothing, Comma) {
                printer.fill(state);
            }
        });
    }

    fn routine(&mut self) {
        self.token();
        self.spaced_list();
        self.token();
        self.body(Gap::Break);
    }

    fn body(&mut self, mut gap: Gap) {
        while self.at(Var) {
            gap = Gap::Break;
            self.gap(gap);
            self.section(Gap::BreakOrBlank);
        }
        if self.at(Begin) {
            self.gap(gap);
            self.begin_end();
        }
    }

    fn transition(&mut self) {
        self.token();
        self.indent(STEP, |printer| {
            if matches!(printer.peek(), Some(Name(_))) {
                printer.token_after(Gap::Space);
                printer.token();
            } else if printer.has_clause_ahead() {
                printer.gap(Gap::Space);
                printer.clause();
            }
            while printer.has_clause_ahead() {
                printer.fill(Self::clause);
            }
            printer.body(Gap::Line);
        });
    }

    fn has_clause_ahead(&self) -> bool {
        !matches!(self.peek(), Some(Var | Begin | Semicolon))
    }

    fn clause(&mut self) {
        let keyword = self.peek();
        self.token();
        match keyword {
            Some(Fair | Preempt) => {}
            Some(Strong) => self.token_after(Gap::Space),
            Some(Delay) => self.brackets(),
            Some(From) => self.spaced_list(),
            Some(Any) => {
                self.spaced_list();
                self.indent(STEP, Self::more_lists);
                self.token_after(Gap::Space);
            }
            _ => self.spaced_expression(),
        }
    }

    fn claim(&mut self) {
        self.keyword_and_expression();
        self.token();
        let is_stopwatch = self.at(From);
        if !is_stopwatch {
            return self.spaced_expression();
        }
        let parts = |printer: &mut Self| {
            while !printer.at(Semicolon) {
                printer.gap(Gap::Line);
                printer.keyword_and_expression();
            }
        };
        self.group(|printer| printer.indent(STEP, parts));
    }

    fn vary_or_expect(&mut self) {
        self.token();
        self.gap(Gap::Space);
        self.ty();
        self.token_after(Gap::Space);
        if !self.at(Semicolon) {
            self.spaced_expression();
        }
        self.phrase(Provided);
    }
}
