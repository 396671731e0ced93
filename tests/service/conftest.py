import contextlib
import os
import signal
from pathlib import Path

import numpy as np
import pytest

from drivers.conftest import admission, make_stage  # noqa: F401
from support import ServiceError, wait_until


@pytest.fixture
def picture():
    return np.random.default_rng(1).random((20, 30, 4), np.float32)


@pytest.fixture
def refused():
    """`with refused("BadBuffer", "words of the message"):`"""
    @contextlib.contextmanager
    def expect(name, words=""):
        with pytest.raises(ServiceError) as caught:
            yield
        assert caught.value.name == name and words in caught.value.message, caught.value

    return expect


@pytest.fixture
def stalled():
    """`with stalled(service) as pid:` holds up the cpu worker, so that jobs stay open however fast the machine is."""
    @contextlib.contextmanager
    def stall(service):
        [worker] = service.workers("gpucompute-cpu")
        os.kill(worker, signal.SIGSTOP)
        wait_until(lambda: all("\tT (stopped)" in path.read_text()  # each thread stops when it next runs
                               for path in Path(f"/proc/{worker}/task").glob("*/status")))
        try:
            yield worker
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker, signal.SIGCONT)

    return stall
