#!/usr/bin/python3
"""Stands in for a worker whose driver has corrupted it. $ROGUE names what it answers to a job."""
import json
import os
import socket
import sys
from pathlib import Path

FLOOD = 10000
DEEP = json.loads('{"a":' * 25 + "1" + "}" * 25)
DEVICE = {"id": os.environ.get("ROGUE_ID", "rogue-0"), "name": "\udcff\x1b[2J" * 1000, "kind": "gpu", "deep": DEEP}
if "ROGUE_DRIVER" in os.environ:
    DEVICE["fingerprint"] = Path(os.environ["ROGUE_DRIVER"]).read_text()
ANSWERS = {
    "not json": lambda task: "\0{",
    "another's task": lambda task: {"type": "done", "task": task + 1000},
    "a new module": lambda task: {"type": "module", "module": {"name": "rogue"}},
    "a foreign culprit": lambda task: {"type": "failed", "task": task, "reason": "build-failed", "module": "liquify"},
    "a rule as its reason": lambda task: {"type": "failed", "task": task, "reason": "rule", "message": DEEP},
    "an unasked cancel": lambda task: {"type": "failed", "task": task, "error": "Cancelled"},
    "a fault in a sound job": lambda task: {"type": "failed", "task": task, "error": "BadParameter", "message": "no"},
    "another driver": lambda task: {"type": "ready", "device": {**DEVICE, "fingerprint": "other"}},
    "a wild mismatch": lambda task: {"type": "failed", "task": task, "reason": "wrong-pixels",
                                     "message": "\udcff" * 9999, "mismatch": {"largest": float("nan"), "deep": DEEP}},
}


def main(channel):
    def send(message):
        channel.send(json.dumps(message, ensure_ascii=False).encode(errors="surrogateescape"))

    if sys.argv[1] == "probe":
        send({"type": "device", "device": DEVICE})
        send({"type": "probed", "platforms": [DEEP, 1]})
        return
    send({"type": "ready", "device": DEVICE})
    tasks = []
    while text := channel.recv(1 << 17):
        request = json.loads(text)
        if request["type"] == "run" and os.environ["ROGUE"] == "one of two is caught":
            tasks.append(request["task"])
            if len(tasks) == 2:
                send({"type": "failed", "task": tasks[0], "reason": "wrong-pixels", "module": "exposure"})
                send({"type": "done", "task": tasks[1]})
        elif request["type"] == "run" and os.environ["ROGUE"] == "its driver":
            send({"type": "failed", "task": request["task"], "reason": "out-of-memory",
                  "message": f"on the {DEVICE['fingerprint']} driver"})
        elif request["type"] == "run" and os.environ["ROGUE"] == "a flood":
            for step in range(FLOOD):
                send({"type": "progress", "task": request["task"], "fraction": step / FLOOD})
            send({"type": "failed", "task": request["task"], "reason": "out-of-memory"})
        elif request["type"] == "run":
            send(ANSWERS[os.environ["ROGUE"]](request["task"]))
        elif "task" in request:
            send({"type": "done", "task": request["task"]})


if __name__ == "__main__":
    main(socket.socket(fileno=3))
