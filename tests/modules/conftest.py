"""A test that takes `subject` runs for every folder in kernels/, and one that takes `device` on both back ends."""
import pytest

from modules.subject import DEVICES, NAMES, Subject
from support import Machine


@pytest.fixture(scope="package")
def client(tmp_path_factory):
    settings = {"GPUCOMPUTE_WORKER_IDLE_SECONDS": 900}
    with Machine(tmp_path_factory.mktemp("modules"), drivers=["pocl"], env=settings) as machine:
        yield machine.connect()


@pytest.fixture(params=NAMES)
def subject(request, client):
    return Subject(client, request.param)


@pytest.fixture(params=DEVICES)
def device(request):
    return request.param
