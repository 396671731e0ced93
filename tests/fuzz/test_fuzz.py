"""Each harness on this build, for a moment. Without coverage this only varies the seeds; ./run here searches."""
import os
import subprocess

import pytest

from fuzz.harnesses import NAMES, OPTIONS, environment, scratch_folder, write_seeds
from support import BUILD

RUNS = {"answer": 60, "bus": 150, "state": 60, "spec": 300, "request": 300, "recipe": 300}


@pytest.fixture(params=NAMES)
def name(request):
    if not (BUILD / "fuzz").exists() and "CI" not in os.environ:
        pytest.skip("the build found no libFuzzer; it comes with clang")
    return request.param


def fuzz(name, folder, *arguments):
    """Gives how many inputs the product took as good, and how many there were."""
    with scratch_folder() as scratch:
        result = subprocess.run([BUILD / "fuzz" / name, *OPTIONS, *arguments], env=environment(scratch), cwd=folder,
                                capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stderr[-8000:]
    _, accepted, _, tried = result.stdout.split()
    return int(accepted), int(tried)


def test_every_seed_is_good_input_whatever_came_before(name, tmp_path):
    seeds = write_seeds(name, tmp_path / "corpus")
    assert fuzz(name, tmp_path, *seeds, *seeds[::-1]) == (2 * len(seeds), 2 * len(seeds))


def test_changed_seeds_are_taken_or_refused_and_break_nothing(name, tmp_path):
    write_seeds(name, tmp_path / "corpus")
    accepted, tried = fuzz(name, tmp_path, "-seed=1", "-keep_seed=1", f"-runs={RUNS.get(name, 2000)}", "corpus")
    assert 0 < accepted < tried
