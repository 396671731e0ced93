"""No job is so heavy that it cannot be cancelled. ./extremes goes through every module, and gives the times."""
import pytest

from soak.strain import StrainedWorker

STUCK_SECONDS = 60  # of processor time


@pytest.mark.parametrize("shape, steps", [
    ("tall", [("capture", "iterations=50,sigma=4")] * 60),
    ("photo", [("capture", "iterations=4"), ("resize", "scale=0.01")]),
    ("photo", [("nlmeans", "search=15"), ("hazeremoval", "")]),
], ids=["many passes down many rows", "long steps before a reduction", "statistics"])
def test_a_heavy_job_ends_when_it_is_cancelled(machine, shape, steps):
    worker = StrainedWorker(machine)
    job = worker.with_output(worker.heavy_job(shape, steps))
    answer, _, _ = worker.cancel_after(job, 0.3, STUCK_SECONDS)
    assert answer and answer["error"] == "Cancelled", answer
