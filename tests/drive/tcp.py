"""How TCP opens and closes a connection, as `tcp.py RTO MSL2 [FAULT]`."""

import json
import sys

RTO, MSL2 = int(sys.argv[1]), int(sys.argv[2])
FAULT = sys.argv[3] if len(sys.argv) > 3 else None


def out(ip: str, message: object) -> None:
    print(json.dumps({"out": ip, "message": message}))


def segment(flags: str, seq: int, ack: int) -> None:
    out("tx", {"flags": flags.split(), "seq": seq, "ack": ack})


class Tcp:
    def __init__(self) -> None:
        self.state = "FRESH"
        self.nxt = self.rcv = self.waited = 0

    def enter(self, state: str) -> None:
        # The FIN's timer runs on when the FINs have crossed.
        if state != "CLOSING":
            self.waited = 0
        self.state = state

    def close(self, notice: str) -> None:
        self.nxt = self.rcv = 0
        self.enter("CLOSED")
        out("app", notice)

    def send_unacknowledged(self) -> None:
        if self.state == "SYN_SENT":
            segment("SYN", 0, 0)
        elif self.state == "SYN_RCVD":
            segment("SYN ACK", 0, self.rcv)
        elif self.state in ("FIN_WAIT_1", "CLOSING", "LAST_ACK"):
            segment("FIN ACK", 1, self.rcv)

    def call(self, request: str) -> None:
        if request == "listen":
            return self.enter("LISTEN")
        self.nxt += 1
        self.enter({"FRESH": "SYN_SENT", "ESTABLISHED": "FIN_WAIT_1", "CLOSE_WAIT": "LAST_ACK"}[self.state])
        self.send_unacknowledged()

    def tick(self) -> None:
        self.waited += 1
        if self.state == "TIME_WAIT":
            if self.waited == MSL2:
                self.close("closed")
        elif self.waited == RTO:
            self.waited = 0
            if FAULT != "never_retransmits" and (FAULT, self.state) != ("silent_in_closing", "CLOSING"):
                self.send_unacknowledged()

    def receive(self, flags: set[str], seq: int, ack: int) -> None:
        if self.state not in ("FRESH", "CLOSED", "LISTEN", "SYN_SENT"):
            self.receive_synchronized(flags, seq, ack)
        elif self.state == "SYN_SENT" and {"RST", "ACK"} <= flags and ack == 1:
            self.close("aborted")
        elif self.state == "SYN_SENT" and flags == {"SYN", "ACK"} and ack == 1:
            self.rcv = 1
            self.enter("ESTABLISHED")
            segment("ACK", self.nxt, self.rcv)
            out("app", "connected")
        elif self.state in ("LISTEN", "SYN_SENT") and flags == {"SYN"}:
            self.rcv = self.nxt = 1
            self.enter("SYN_RCVD")
            self.send_unacknowledged()
        elif self.state == "SYN_SENT" or "RST" in flags:
            pass
        elif "ACK" in flags:
            segment("RST", ack, 0)
        elif self.state != "LISTEN":
            segment("RST ACK", 0, seq + 1)

    def receive_synchronized(self, flags: set[str], seq: int, ack: int) -> None:
        if "RST" in flags:
            if seq == self.rcv or FAULT == "takes_any_reset":
                self.close("aborted")
        elif seq != self.rcv:
            if self.state == "TIME_WAIT" and "FIN" in flags and FAULT != "keeps_old_timer":
                self.waited = 0
            segment("ACK", self.nxt, self.rcv)
        elif "ACK" in flags and "SYN" not in flags and ack <= self.nxt:
            self.receive_acceptable("FIN" in flags, ack == self.nxt)

    def receive_acceptable(self, has_fin: bool, acknowledges_all: bool) -> None:
        notices = []
        if acknowledges_all and self.state == "LAST_ACK":
            return self.close("closed")
        if acknowledges_all and self.state in ("SYN_RCVD", "FIN_WAIT_1", "CLOSING"):
            notices += ["connected"] if self.state == "SYN_RCVD" else []
            self.enter({"SYN_RCVD": "ESTABLISHED", "FIN_WAIT_1": "FIN_WAIT_2", "CLOSING": "TIME_WAIT"}[self.state])
        if has_fin and self.state in ("ESTABLISHED", "FIN_WAIT_1", "FIN_WAIT_2"):
            self.enter({"ESTABLISHED": "CLOSE_WAIT", "FIN_WAIT_1": "CLOSING", "FIN_WAIT_2": "TIME_WAIT"}[self.state])
            self.rcv = 2
            segment("ACK", self.nxt, 1 if (FAULT, self.state) == ("wrong_ack_when_crossed", "CLOSING") else 2)
            notices.append("eof")
        for notice in notices:
            out("app", notice)


for line in map(json.loads, sys.stdin):
    if "reset" in line:
        tcp = Tcp()
    elif "tick" in line:
        tcp.tick()
    elif line["in"] == "app":
        tcp.call(line["message"])
    else:
        tcp.receive(set(line["message"]["flags"]), line["message"]["seq"], line["message"]["ack"])
    print('{"done": true}', flush=True)
