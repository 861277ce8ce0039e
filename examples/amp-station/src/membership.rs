//! Joins, leaves and recovery: a monitor is elected, investigates, installs a view, and lets the traffic resume.

use crate::frames::{Accepted, Body, Id, Ids, Notice, View};
use crate::station::{Gate, K, ME, Station, Traffic, everybody};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Knocking,
    Competing,
    Investigating,
    Installing,
    Resuming,
}

/// What a monitor has learnt from the reports.
#[derive(Default)]
struct Findings {
    newest: View,
    /// Who has installed that view, and who wants to be in the next.
    informed: Ids,
    staying: Ids,
    accepted: Accepted,
}

impl Findings {
    fn add(&mut self, source: Id, view: View, accepted: Accepted, stays: bool) {
        if view.number > self.newest.number {
            self.newest = view.clone();
            self.informed.clear();
        }
        if view == self.newest {
            self.informed.insert(source);
        }
        if stays {
            self.staying.insert(source);
        }
        for (known, reported) in self.accepted.iter_mut().zip(accepted) {
            *known = reported.max(*known);
        }
    }

    /// A view that only some members have seen must be finished before any other.
    fn next_view(&self, alive: &Ids) -> View {
        let is_half_installed = !(&self.newest.members & alive).is_subset(&self.informed);
        let members = &self.staying & alive;
        if is_half_installed || members == self.newest.members {
            return self.newest.clone();
        }
        View { number: self.newest.number + 1, members }
    }
}

/// A station that knocks, competes or acts for the group. Each phase repeats one frame until all have answered.
pub struct Monitor {
    phase: Phase,
    round: u8,
    missing: Ids,
    findings: Findings,
}

impl Monitor {
    pub fn awaits_answers(&self) -> bool {
        !self.missing.is_empty()
    }
}

impl Station {
    fn phase(&self) -> Option<Phase> {
        self.monitor.as_ref().map(|monitor| monitor.phase)
    }

    fn is_active_monitor(&self) -> bool {
        matches!(self.phase(), Some(Phase::Investigating | Phase::Installing | Phase::Resuming))
    }

    /// A leaver first finishes its own transmission.
    fn is_ready_to_leave(&self) -> bool {
        self.gate == Gate::Leaving && self.emission.is_none()
    }

    /// Says whether there was anything to do.
    pub fn advance_monitor(&mut self) -> bool {
        let party = self.party.clone();
        let Some(monitor) = &mut self.monitor else { return self.start_monitor() };
        if monitor.awaits_answers() {
            return false;
        }

        let view = monitor.findings.next_view(&party);
        match monitor.phase {
            Phase::Knocking => self.found_a_group(),
            Phase::Competing => self.start_phase(Phase::Investigating, party),
            Phase::Installing if view == monitor.findings.newest => self.start_phase(Phase::Resuming, party),
            Phase::Investigating | Phase::Installing => {
                monitor.findings.newest = view;
                monitor.findings.informed = everybody();
                self.start_phase(Phase::Installing, party);
            }
            Phase::Resuming => self.monitor = None,
        }
        true
    }

    fn start_monitor(&mut self) -> bool {
        if self.is_following {
            return false;
        }
        if self.gate == Gate::Joining {
            self.start_phase(Phase::Knocking, everybody());
        } else if self.is_member() && (self.is_alarmed || self.is_ready_to_leave()) {
            let mut voters = self.party.clone();
            voters.remove(&ME);
            self.start_phase(Phase::Competing, voters);
        }
        self.monitor.is_some()
    }

    fn start_phase(&mut self, phase: Phase, asked: Ids) {
        let findings = self.monitor.take().map(|monitor| monitor.findings).unwrap_or_default();
        self.monitor = Some(Monitor { phase, round: 0, missing: asked, findings });
        self.send_phase_frame();
    }

    fn send_phase_frame(&mut self) {
        let Some(Monitor { phase, missing, findings, .. }) = &self.monitor else { return };
        let asked = missing.clone();
        self.broadcast(match phase {
            Phase::Knocking => Body::Knock,
            Phase::Competing => Body::Claim { asked },
            Phase::Investigating => Body::Probe { asked, party: self.party.clone() },
            Phase::Installing => Body::Install { asked, view: findings.newest.clone(), accepted: findings.accepted },
            Phase::Resuming => Body::Resume { asked },
        });
    }

    /// Whoever is silent in all rounds has failed.
    pub fn repeat_phase(&mut self) {
        let Some(monitor) = &mut self.monitor else { return };
        if monitor.round < K {
            monitor.round += 1;
            self.send_phase_frame();
        } else {
            self.party = &self.party - &monitor.missing;
            monitor.missing.clear();
        }
    }

    pub fn hear_answer(&mut self, source: Id, answer: Body) {
        match answer {
            Body::Vote { granted: false, .. } if self.phase() == Some(Phase::Competing) => self.follow(),
            _ => self.count_answer(source, answer),
        }
    }

    fn count_answer(&mut self, source: Id, answer: Body) {
        let Some(monitor) = &mut self.monitor else { return };
        let is_expected = match &answer {
            Body::Vote { .. } => monitor.phase == Phase::Competing,
            Body::Report { .. } => monitor.phase == Phase::Investigating,
            Body::InstallAck { number, .. } => {
                monitor.phase == Phase::Installing && *number == monitor.findings.newest.number
            }
            _ => monitor.phase == Phase::Resuming,
        };
        if is_expected
            && monitor.missing.remove(&source)
            && let Body::Report { view, accepted, stays, .. } = answer
        {
            monitor.findings.add(source, view, accepted, stays);
        }
    }

    /// A monitor obeys its own frames when they come back, but answers them directly.
    fn answer(&mut self, monitor: Id, answer: Body) {
        if monitor == ME { self.count_answer(ME, answer) } else { self.broadcast(answer) }
    }

    /// Resigns, unless it is at work, and watches over whoever is.
    fn follow(&mut self) {
        if !self.is_active_monitor() {
            self.monitor = None;
            self.is_following = self.gate != Gate::Closed;
            self.timers.patience.restart();
        }
    }

    /// The lower number wins a competition, but nobody unseats an active monitor.
    pub fn hear_claim(&mut self, rival: Id, asked: &Ids) {
        if rival == ME {
            return;
        }
        let granted = !self.is_active_monitor() && (self.phase() != Some(Phase::Competing) || rival < ME);
        if granted {
            self.follow();
        }
        if asked.contains(&ME) {
            self.answer(rival, Body::Vote { monitor: rival, granted });
        }
    }

    pub fn hear_probe(&mut self, monitor: Id, asked: &Ids, party: Ids) {
        if monitor != ME {
            self.follow();
        }
        if asked.contains(&ME) {
            self.party = party;
            self.traffic = Traffic::Frozen;
            self.asks = Default::default();
            self.is_alarmed = false;
            self.interrupt_emission();

            let stays = self.gate != Gate::Closed && !self.is_ready_to_leave();
            let view = self.view.clone();
            self.answer(monitor, Body::Report { monitor, view, accepted: self.queue.accepted, stays });
        }
    }

    pub fn hear_install(&mut self, monitor: Id, asked: &Ids, view: View, accepted: Accepted) {
        if monitor != ME {
            self.follow();
        }
        if asked.contains(&ME) {
            self.queue.settle(accepted);
            self.deliver();
            let number = view.number;
            if number > self.view.number {
                self.adopt(view);
            }
            self.traffic = Traffic::Receiving;
            self.answer(monitor, Body::InstallAck { monitor, number });
        }
    }

    fn adopt(&mut self, view: View) {
        self.view = view.clone();
        if view.members.contains(&ME) {
            if self.gate == Gate::Joining {
                self.gate = Gate::Open;
            }
            self.tell(Notice::NewView { v: view });
        } else if self.is_member() {
            self.gate = Gate::Closed;
            self.is_following = false;
            self.is_alarmed = false;
            self.tell(Notice::Left);
        }
    }

    pub fn hear_resume(&mut self, monitor: Id, asked: &Ids) {
        self.is_following = false;
        if asked.contains(&ME) {
            self.traffic = Traffic::Flowing;
            self.party.clear();
            if self.is_member() {
                self.party.extend(&self.view.members);
                // A monitor that has left is still at work, and the next one must ask for its vote.
                self.party.insert(monitor);
            }
            self.answer(monitor, Body::ResumeAck { monitor });
        }
    }

    pub fn hear_knock(&mut self, joiner: Id) {
        if joiner == ME || self.gate == Gate::Closed && !self.is_active_monitor() {
            return;
        }
        if self.is_member() && self.traffic == Traffic::Flowing && !self.is_active_monitor() {
            self.party.insert(joiner);
            self.is_alarmed = true;
        }
        // Of two joiners that find no group, the lower number founds it.
        if self.is_member() || self.is_active_monitor() || ME < joiner {
            self.broadcast(Body::Wait { joiner });
        } else {
            self.follow();
        }
    }

    pub fn hear_wait(&mut self, joiner: Id) {
        if joiner == ME && self.phase() == Some(Phase::Knocking) {
            self.follow();
        }
    }

    fn found_a_group(&mut self) {
        self.monitor = None;
        self.party = Ids::from([ME]);
        self.traffic = Traffic::Flowing;
        self.adopt(View { number: self.view.number + 1, members: Ids::from([ME]) });
    }
}
