"""Legal jobs that ask for hours of work, on a cpu worker with no broker that would end it."""
import itertools
import resource
import select

import numpy as np

from drivers.worker import Worker
from support.machine import SANITIZED
from support.processes import kib_of, processor_seconds

EDGE = 1 << 20
# Size, scale, and the factors that enlarge it first. All but the first end at the largest scale there is.
SHAPES = {
    "plain": ((2048, 2048), 0.25, [4]),
    "photo": ((2048, 2048), 16, [4]),
    "wide": ((2, EDGE // 16), 16, [4]),
    "tall": ((EDGE // 16, 2), 16, [4]),
    "vast": ((1, 1), 1 / 4096, [64, 64, 64]),
}


def extreme_settings(declaration, each_alone):
    """Every number at its least, and at its most; perhaps each of them alone; then each length or count at its most."""
    numbers = [each for each in declaration["parameters"] if "min" in each]
    together = [",".join(f"{each['name']}={each[end]}" for each in numbers if each["default"] != "auto"
                         or each["type"] == "pixels") for end in ("min", "max")]
    alone = [f"{each['name']}={each['max']}" for each in numbers if each["type"] in ("pixels", "integer")]
    others = [f"{each['name']}={each[end]}" for each in numbers for end in ("min", "max") if each_alone]
    return list(dict.fromkeys(["", *together, *(each for each in others if each not in alone), *alone]))


class StrainedWorker(Worker):
    def __init__(self, machine):
        self.modules, self._planning = {}, 0
        super().__init__(machine, "gpucompute-cpu", machine.cache)
        if not SANITIZED:  # a fault must not take the machine's memory
            resource.prlimit(self.pid, resource.RLIMIT_DATA, (6 << 30, 6 << 30))
        self._inputs = {name: self.image(np.full((*size, 1), 90, np.uint8)) for name, (size, _, _) in SHAPES.items()}
        self._cube = self.image(np.zeros((4, 2, 3), np.uint8))
        self._output = self.image(np.zeros((EDGE, 8, 3), np.uint8))
        self._task_ids = itertools.count(1 << 20)

    def next(self):
        if (message := super().next())["type"] == "module":
            self.modules[message["module"]["name"]] = message["module"]
        return message

    def heavy_job(self, shape, steps):
        """`steps` are (module, parameters). The output is as much of the result as fits 8 MP."""
        _, scale, factors = SHAPES[shape]
        nodes = [{"module": "resize", "parameters": f"scale={factor}"} for factor in factors]
        for module, parameters in steps:
            if self.modules[module]["takes"] == "mosaic":
                required = {"input": len(factors)}
            else:
                required = {each["name"]: self._cube if each["kind"] == "cube" else len(factors)
                            for each in self.modules[module]["inputs"] if each["required"]}
            nodes.append({"module": module, "parameters": parameters, "inputs": required})
        return {"nodes": nodes, "input": {**self._inputs[shape], "scale": scale}}

    def with_output(self, job):
        """None if the job is refused. Notes how long its planning takes."""
        start, result = processor_seconds(self.pid), self.task("measure", job=job)
        self._planning = processor_seconds(self.pid) - start
        if result["type"] == "failed":
            return None
        width = min(result["canvas_width"], max(4096, 8 * EDGE // result["canvas_height"]))
        height = min(result["canvas_height"], 8 * EDGE // width)
        return {**job, "output": {**self._output, "x": 0, "width": width, "height": height}}

    def _answer_within(self, seconds):
        until = processor_seconds(self.pid) + seconds
        while processor_seconds(self.pid) < until:
            if select.select([self._channel], [], [], 0.005)[0] and (message := self.next())["type"] != "progress":
                return message
        return None

    def cancel_after(self, job, seconds, patience):
        """Runs the job that was measured last, and cancels it that much processor time after its planning.
        Gives the answer, or None if none came; the processor time from the cancel to it; and the most memory."""
        with open(f"/proc/{self.pid}/clear_refs", "w") as peaks:
            peaks.write("5")
        task = next(self._task_ids)
        self._send({"type": "run", "task": task, "job": job})
        answer, cancelled_at = self._answer_within(self._planning + seconds), processor_seconds(self.pid)
        if not answer:
            self._send({"type": "cancel", "task": task})
            answer = self._answer_within(patience)
        return answer, processor_seconds(self.pid) - cancelled_at, kib_of(self.pid, "VmHWM") // 1024
