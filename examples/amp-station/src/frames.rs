//! What stations say to each other and to their users. Serde's usual JSON for these is what `rendez drive` speaks.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub const STATIONS: u8 = 3;
/// Stations 1 to this may send.
pub const SENDERS: u8 = 2;

pub type Id = u8;
pub type Ids = BTreeSet<Id>;

/// For each sender, the number of its latest message that is known to be accepted, or 0.
pub type Accepted = [u8; SENDERS as usize];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub sender: Id,
    pub number: u8,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub number: u8,
    pub members: Ids,
}

#[derive(Serialize, Deserialize)]
pub struct Frame {
    pub source: Id,
    pub body: Body,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    Data { message: Message, round: u8 },
    Response { message: Message, round: u8, willing: bool },
    Accept { message: Message },
    Reject { message: Message },
    RejectAck { message: Message },
    Ask { message: Message },

    Knock,
    Wait { joiner: Id },

    Claim { asked: Ids },
    Vote { monitor: Id, granted: bool },
    Probe { asked: Ids, party: Ids },
    Report { monitor: Id, view: View, accepted: Accepted, stays: bool },
    Install { asked: Ids, view: View, accepted: Accepted },
    InstallAck { monitor: Id, number: u8 },
    Resume { asked: Ids },
    ResumeAck { monitor: Id },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Join,
    Leave,
    #[serde(rename = "request")]
    Send {
        m: Message,
    },
    Accessible {
        yes: bool,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Notice {
    Indication { m: Message },
    Confirm { m: Message, accepted: bool },
    NewView { v: View },
    Left,
}

/// The position of a sender in a table by sender.
pub fn slot(sender: Id) -> usize {
    usize::from(sender) - 1
}
