"""Finding and waiting for the processes that a test started."""
import contextlib
import os
import re
import time
from pathlib import Path


def wait_until(condition, timeout=120):
    """Polls until `condition()` is true, and returns that value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {timeout} s"
        time.sleep(0.02)
    return value


def _strings(pid, name):
    """Empty for a process that has ended or is another user's."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace").split("\0")[:-1]
    except OSError:
        return []


def children(pid):
    """The command line of each living child, by pid."""
    pids = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return {int(child): command for child in pids if (command := _strings(child, "cmdline"))}


def with_environment(name, value):
    """The command line of each process that inherited this variable, by pid."""
    pids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
    heirs = (pid for pid in pids if f"{name}={value}" in _strings(pid, "environ"))
    return {pid: command for pid in heirs if (command := _strings(pid, "cmdline"))}


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def kib_of(pid, field):
    """A figure of /proc/PID/status, such as RssAnon or VmHWM."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def holdings(pid):
    """What a process holds: open files, mappings, memfds among both, and memory of its own."""
    files = []
    for entry in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            files.append(os.readlink(entry))
    mappings = Path(f"/proc/{pid}/maps").read_text().splitlines()
    return {"fds": len(files), "mappings": len(mappings), "kib": kib_of(pid, "RssAnon"),
            "memfds": sum("/memfd:" in name for name in files + mappings)}
