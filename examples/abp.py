"""The alternating bit protocol. `python3 abp.py sender` or `receiver` speaks to `rendez drive`."""

import json
import sys
from typing import Any

TIMEOUT = 3


def send(ip: str, message: object) -> None:
    print(json.dumps({"out": ip, "message": message}))


class Sender:
    def __init__(self) -> None:
        self.bit = 0
        self.held: str | None = None
        self.waited = 0

    def transmit(self) -> None:
        send("tx", {"data": {"bit": self.bit, "payload": self.held}})
        self.waited = 0

    def receive(self, ip: str, message: str | dict[str, Any]) -> None:
        if ip == "up":
            self.held = str(message)
            self.transmit()
        elif self.held and message == {"ack": {"bit": self.bit}}:
            self.bit = 1 - self.bit
            self.held = None

    def tick(self) -> None:
        if self.held:
            self.waited += 1
            if self.waited == TIMEOUT:
                self.transmit()


class Receiver:
    def __init__(self) -> None:
        self.expected = 0

    def receive(self, ip: str, message: dict[str, Any]) -> None:
        data = message["data"]
        if data["bit"] == self.expected:
            self.expected = 1 - self.expected
            send("up", data["payload"])
        send("tx", {"ack": {"bit": data["bit"]}})

    def tick(self) -> None:
        pass


# The adapter.
role = Sender if sys.argv[1] == "sender" else Receiver
for line in map(json.loads, sys.stdin):
    if "reset" in line:
        node = role()
    elif "tick" in line:
        node.tick()
    else:
        node.receive(line["in"], line["message"])
    print(json.dumps({"done": True}), flush=True)
