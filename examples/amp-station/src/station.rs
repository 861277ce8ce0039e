//! What the entities of a station share: its gate, its view and its timers.

use crate::frames::{Body, Frame, Id, Ids, Notice, Request, SENDERS, STATIONS, View, slot};
use crate::membership::Monitor;
use crate::queue::ReceiveQueue;
use crate::transmission::Emission;

pub const ME: Id = 2;
/// So many omissions in one phase are tolerated.
pub const K: u8 = 1;

/// In ticks: for the answers to one round, for a sender's decision, and for any sign of a monitor.
const TIMEOUT: u32 = 12;
const DECISION_TIMEOUT: u32 = TIMEOUT;
const PATIENCE: u32 = 36;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gate {
    #[default]
    Closed,
    Joining,
    Open,
    Leaving,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Traffic {
    #[default]
    Flowing,
    Frozen,
    /// It has a monitor's decision, and waits until all have.
    Receiving,
}

/// It counts for as long as there is something to wait for.
#[derive(Clone, Copy, Default)]
pub struct Timer {
    elapsed: Option<u32>,
}

impl Timer {
    fn run_while(&mut self, is_waiting: bool) {
        self.elapsed = is_waiting.then(|| self.elapsed.unwrap_or(0));
    }

    pub fn restart(&mut self) {
        self.elapsed = None;
    }

    fn expires(&mut self, timeout: u32) -> bool {
        self.elapsed.take_if(|elapsed| *elapsed >= timeout).is_some()
    }
}

#[derive(Default)]
pub struct Timers {
    responses: Timer,
    pub decisions: [Timer; SENDERS as usize],
    answers: Timer,
    pub patience: Timer,
}

pub enum Output {
    ToUser(Notice),
    ToNetwork(Frame),
}

#[derive(Default)]
pub struct Station {
    has_crashed: bool,
    pub gate: Gate,
    pub is_inaccessible: bool,
    pub view: View,
    /// The view, and whoever is on the way in or out.
    pub party: Ids,
    pub traffic: Traffic,
    pub queue: ReceiveQueue,
    pub emission: Option<Emission>,
    /// By sender: how often it has waited in vain for a decision.
    pub asks: [u8; SENDERS as usize],
    pub monitor: Option<Monitor>,
    /// Whether it knows of work for a monitor, and whether it expects somebody else to do that.
    pub is_alarmed: bool,
    pub is_following: bool,
    pub timers: Timers,
    outputs: Vec<Output>,
}

pub fn everybody() -> Ids {
    (1..=STATIONS).collect()
}

impl Station {
    /// It starts as a member of a group of all stations.
    pub fn new() -> Self {
        let view = View { number: 1, members: everybody() };
        Station { gate: Gate::Open, view, party: everybody(), ..Station::default() }
    }

    pub fn is_member(&self) -> bool {
        self.gate == Gate::Open || self.gate == Gate::Leaving
    }

    pub fn tell(&mut self, notice: Notice) {
        self.outputs.push(Output::ToUser(notice));
    }

    pub fn broadcast(&mut self, body: Body) {
        self.outputs.push(Output::ToNetwork(Frame { source: ME, body }));
    }

    pub fn take_outputs(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.outputs)
    }

    pub fn crash(&mut self) {
        *self = Station { has_crashed: true, ..Station::default() };
    }

    pub fn request(&mut self, request: Request) {
        match request {
            Request::Join => self.gate = Gate::Joining,
            Request::Leave => self.gate = Gate::Leaving,
            Request::Send { m } => self.emission = Some(Emission::of(m)),
            Request::Accessible { yes } => self.is_inaccessible = !yes,
        }
        self.catch_up();
    }

    pub fn receive(&mut self, Frame { source, body }: Frame) {
        if self.has_crashed {
            return;
        }
        match body {
            Body::Data { message, round } => self.hear_data(source, message, round),
            Body::Response { message, round, willing } => self.count_response(source, message, round, willing),
            Body::Accept { message } => self.hear_accept(source, message),
            Body::Reject { message } => self.hear_reject(source, message),
            Body::RejectAck { message } => self.hear_reject_ack(source, message),
            Body::Ask { message } => self.hear_ask(source, message),
            Body::Knock => self.hear_knock(source),
            Body::Wait { joiner } => self.hear_wait(joiner),
            Body::Claim { asked } => self.hear_claim(source, &asked),
            Body::Probe { asked, party } => self.hear_probe(source, &asked, party),
            Body::Install { asked, view, accepted } => self.hear_install(source, &asked, view, accepted),
            Body::Resume { asked } => self.hear_resume(source, &asked),
            Body::Vote { monitor, .. }
            | Body::Report { monitor, .. }
            | Body::InstallAck { monitor, .. }
            | Body::ResumeAck { monitor } => {
                if monitor == ME {
                    self.hear_answer(source, body);
                }
            }
        }
        self.catch_up();
    }

    pub fn tick(&mut self) {
        let Timers { responses, decisions, answers, patience } = &mut self.timers;
        for timer in [responses, answers, patience].into_iter().chain(decisions) {
            timer.elapsed = timer.elapsed.map(|elapsed| elapsed + 1);
        }
        self.catch_up();
    }

    /// Does all that needs no further event.
    fn catch_up(&mut self) {
        loop {
            self.set_timers();
            if !self.advance_emission() && !self.advance_monitor() && !self.handle_a_timeout() {
                return;
            }
        }
    }

    fn set_timers(&mut self) {
        self.timers.responses.run_while(self.emission.as_ref().is_some_and(Emission::awaits_answers));
        self.timers.answers.run_while(self.monitor.as_ref().is_some_and(Monitor::awaits_answers));
        self.timers.patience.run_while(self.is_following);
        for sender in 1..=SENDERS {
            let is_waiting = self.awaited_decision(sender).is_some();
            self.timers.decisions[slot(sender)].run_while(is_waiting);
        }
    }

    fn handle_a_timeout(&mut self) -> bool {
        if self.timers.responses.expires(TIMEOUT) {
            self.retransmit();
        } else if self.timers.answers.expires(TIMEOUT) {
            self.repeat_phase();
        } else if self.timers.patience.expires(PATIENCE) {
            self.is_following = false;
            self.is_alarmed = self.is_member();
        } else {
            let expires = |&sender: &Id| self.timers.decisions[slot(sender)].expires(DECISION_TIMEOUT);
            let Some(sender) = (1..=SENDERS).find(expires) else { return false };
            self.ask_for_decision(sender);
        }
        true
    }
}
