import functools

import pytest

from drivers.faults import DEDICATED_GPU, INTEGRATED_GPU
from drivers.stage import BYSTANDER, CULPRIT, Stage, admit


@pytest.fixture(scope="session")
def admission(tmp_path_factory):
    """Tests each module once for all stages."""
    @functools.cache
    def of(dedicated, *modules):
        return admit(tmp_path_factory.mktemp("admitted"), DEDICATED_GPU if dedicated else INTEGRATED_GPU, modules[-1:],
                     of(dedicated, *modules[:-1])) if modules else None

    return of


@pytest.fixture
def make_stage(make_machine, admission):
    """Makes a `Stage` that has yet to `start`."""
    def make(admitted=(BYSTANDER, CULPRIT), drivers=(), gpu=DEDICATED_GPU, **env):
        stage = Stage(make_machine(drivers=["pocl", *drivers], shared_cache=False, env=env), gpu)
        if admitted:
            stage.inherit(admission(gpu is DEDICATED_GPU, *admitted))
        return stage

    return make


@pytest.fixture
def stage(make_stage):
    return make_stage().start()
