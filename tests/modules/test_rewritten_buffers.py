"""A client that changes its images while a job reads them spoils that result, and nothing else."""
import contextlib
import itertools
import threading

import numpy as np
import pytest

from modules.subject import NAMES, scene

WILD = [0, np.nan, 0.5, 3e38, 0, -np.inf, 40, -1e9]
READ_TWICE = ("liquify", "lut3d", "hazeremoval")  # a field's peaks, a kept table, statistics


@contextlib.contextmanager
def scribbling(images):
    over = threading.Event()

    def scribble():
        for value in itertools.takewhile(lambda _: not over.wait(0.0003), itertools.cycle(WILD)):
            for image in images:
                image.pixels[::2] = value
                image.pixels[1::2, ::3] = -value

    scribbler = threading.Thread(target=scribble)
    scribbler.start()
    try:
        yield
    finally:
        over.set()
        scribbler.join()


@pytest.mark.parametrize("subject", [pytest.param(name, marks=[pytest.mark.full] * (name not in READ_TWICE))
                                     for name in NAMES], indirect=True)
def test_rewriting_every_image_mid_job_harms_no_other_job_and_no_verdict(client, subject, device):
    picture, inputs = subject.picture(96, 130), subject.input_sets(96, 130)[0]
    clean, crashes = subject.run(picture, "", inputs, device), [each["crashes"] for each in client.devices()]
    source, output = client.image(picture), client.image(clean)
    further = {name: client.image(values) for name, values in inputs.items()}
    other, other_output = client.image(scene(20, 30)), client.blank((20, 30, 4))

    with scribbling([source, output, *further.values()]):
        for _ in range(8):
            other_output.pixels[...] = 0
            jobs = [client.submit(source, subject.node("", further), output, device=device, tile=64),
                    client.submit(other, "exposure:ev=0", other_output, device=device)]
            assert [client.wait(job)["nodes"][0]["reason"] for job in jobs] == [None, None]
            np.testing.assert_array_equal(other_output.pixels, other.pixels)

    assert client.status()["verdicts"] == [] and [each["crashes"] for each in client.devices()] == crashes
    subject.assert_close(subject.run(picture, "", inputs, device), clean)
    for image in (source, output, other, other_output, *further.values()):
        client.release(image)
