"""A program under `gpuctl run`, and what the test does to it meanwhile."""
import contextlib
import os
import subprocess
from pathlib import Path

from support import BUILD, wait_until

RUN = (BUILD / "bin/gpuctl", "run", "--")
NAME_BYTES = 72


def mishap(**settings):
    """The environment for mishap.c: mishap(crash_in="exposure")."""
    return {"OPENCL_LAYERS": BUILD / "tests/libmishap_layer.so",
            **{f"GPC_{name.upper()}": value for name, value in settings.items()}}


def words(text):
    return " ".join(text.split())


def last_run(machine, module):
    [use] = [use for use in machine.gpuctl_json("why", module)["programs"] if use.get("last")]
    return use["last"]


class Running:
    """With mishap(hold_at=KERNEL), `held()` is a moment at which that kernel is about to be launched."""

    def __init__(self, machine, *command, env=None):
        self.machine, self.gate = machine, machine.folder / "gate"
        os.mkfifo(self.gate)
        self.paths = [machine.folder / name for name in ("stdout", "stderr")]
        with open(self.paths[0], "w") as stdout, open(self.paths[1], "w") as stderr:
            self.process = machine.spawn(*RUN, *command, env=env, cwd=machine.folder, stdout=stdout, stderr=stderr)

    def _open_gate(self):
        assert self.process.poll() is None, self.paths[1].read_text()
        with contextlib.suppress(OSError):
            return os.open(self.gate, os.O_WRONLY | os.O_NONBLOCK)

    @contextlib.contextmanager
    def held(self, again=False):
        writer = wait_until(self._open_gate, timeout=900)
        self.gate.unlink()
        if again:
            os.mkfifo(self.gate)
        yield
        os.close(writer)

    def _is_off(self, name):
        for path in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                if "gpucompute-run" in os.readlink(path):
                    return any(path.read_bytes().partition(name.encode().ljust(NAME_BYTES, b"\0"))[2][:8])

    def switch(self, verb, module):
        """Returns once the change has reached the layer."""
        name = self.machine.gpuctl_json(verb, module)["module"]
        wait_until(lambda: self._is_off(name) == (verb == "disable"))

    def wait(self):
        status = self.process.wait(900)
        result = subprocess.CompletedProcess([], status, *(path.read_text(errors="replace") for path in self.paths))
        assert status == 0, result.stderr
        return result
