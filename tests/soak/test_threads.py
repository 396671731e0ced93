"""Work that is large enough for all of a worker's threads, several jobs at once. ./threads is where this counts."""
import contextlib

import pytest

from modules.subject import NAMES, Subject
from support import Machine, ServiceError

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("threads"), drivers=["pocl"], env={"OMP_NUM_THREADS": 4}) as machine:
        yield machine.connect()


@pytest.mark.parametrize("name, device", [*((name, "cpu") for name in NAMES),
                                          *((name, "opencl") for name in ("gaussian", "hazeremoval", "liquify"))])
def test_jobs_side_by_side_give_the_pixels_of_one_alone(client, name, device):
    subject = Subject(client, name)
    picture, inputs = subject.picture(420, 640), subject.input_sets(420, 640)[0]
    alone = subject.run(picture, "", inputs, device)
    source, outputs = client.image(picture), [client.blank(alone.shape) for _ in range(3)]
    further = {key: client.image(values) for key, values in inputs.items()}
    corner = client.blank((100, 150, alone.shape[2]), x=0)  # for which the others make way

    jobs = [client.submit(source, subject.node("", further), output, device=device, tile=tile)
            for output, tile in zip([*outputs, corner], [None, 128, None, None])]
    for image in (source, *further.values()):
        client.release(image)
    with contextlib.suppress(ServiceError):
        client.call("Compute1.Cancel", "t", jobs[2])
        client.wait(jobs[2])
    for job, output in zip([*jobs[:2], jobs[3]], [*outputs[:2], corner]):
        client.wait(job)
        subject.assert_close(output.pixels, alone[:output.pixels.shape[0], :output.pixels.shape[1]])
