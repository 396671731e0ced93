import numpy as np
import pytest
from PIL import Image

from modules.subject import Subject, assert_close, run_on, scene
from support.client import ServiceError

PILLOW = {"lanczos": Image.LANCZOS, "bicubic": Image.BICUBIC, "bilinear": Image.BILINEAR}


@pytest.mark.parametrize("name", PILLOW)
def test_it_is_pillows_filter_away_from_the_border(client, device, name):
    picture = scene(151, 203, 1)
    for scale in 0.07, 0.25, 0.5, 0.83, 2, 2.3:
        result = run_on(client, device, picture, f"resize:scale={scale},filter={name}")[..., 0]
        expected = np.asarray(Image.fromarray(picture[..., 0]).resize(result.shape[::-1], PILLOW[name]))
        rim = int(np.ceil(3 * max(scale, 1)))
        assert_close(result[rim:-rim, rim:-rim], expected[rim:-rim, rim:-rim], 3e-6, context=scale)


def test_detail_too_fine_for_the_result_leaves_no_moire(client):
    waves = np.sin(np.arange(800) * np.linspace(1.3, np.pi, 40)[:, None])
    picture = np.repeat(waves, 32, axis=0)[..., None].astype(np.float32)
    assert np.abs(run_on(client, "cpu", picture, "resize:scale=0.25")[:, 3:-3]).max() < 0.02


@pytest.mark.parametrize("case, size", [("scale=0.5", (21, 30)), ("scale=0.001", (1, 1)), ("width=120", (82, 120)),
                                        ("height=20", (20, 29)), ("width=30,height=100", (21, 30))])
def test_the_size_is_rounded_and_keeps_the_shape(client, case, size):
    assert run_on(client, "cpu", scene(41, 60), f"resize:{case}").shape[:2] == size


def test_a_width_is_that_of_the_result_even_after_another_resize(client):
    assert run_on(client, "cpu", scene(40, 60), ["resize:scale=0.5", "resize:width=15"]).shape[:2] == (10, 15)


def test_later_modules_measure_in_the_pixels_of_the_original(client):
    picture = scene(40, 60)
    small = run_on(client, "cpu", picture, "resize:scale=0.5")
    assert_close(run_on(client, "cpu", picture, ["resize:scale=0.5", "gaussian:sigma=4"]),
                 run_on(client, "cpu", small, "gaussian:sigma=2"), 1e-6)


@pytest.mark.parametrize("scale", [0.3, 1.7])
def test_a_hidden_colour_does_not_bleed_and_opaque_stays_opaque(client, device, scale):
    picture = np.tile(np.float32([1, 0, 0, 1]), (20, 80, 1))
    picture[:, 40:] = [0, 1, 0, 0]
    result = run_on(client, device, picture, f"resize:scale={scale}")
    assert np.abs(result[..., 1] * result[..., 3]).max() < 0.002
    assert (result[:, :5, 3] == 1).all() and (result[:, -5:, 3] == 0).all()
    assert_close(result[0, -1], picture[0, -1], 1e-5)


def test_rounding_stays_within_the_tolerance_where_ringing_cancels_alpha(client):
    random = np.random.default_rng(1)
    picture = 4 * random.random((400, 400, 4), np.float32)
    picture[..., 3] = random.random((400, 400)) < 0.3
    Subject(client, "resize").assert_right(picture, "scale=1.7")


@pytest.mark.parametrize("case, cause", [("scale=2,width=5", "not both"), ("scale=64", "too large"),
                                         ("width=2", "two steps")])
def test_an_impossible_size_is_refused_with_its_cause(client, case, cause):
    with pytest.raises(ServiceError, match=cause):
        client.run(np.zeros((1, 20000, 1), np.float32), f"resize:{case}")
