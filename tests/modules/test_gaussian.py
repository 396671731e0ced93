import cv2
import numpy as np
import pytest
from scipy import ndimage

from modules.subject import assert_close, run_on, scene


@pytest.mark.parametrize("sigma", [1.3, 2.66, 2.67, 4, 9, 26.6, 26.7, 250])
def test_it_is_a_true_gaussian_at_any_sigma(client, device, sigma):
    picture = np.clip(scene(150, 40, 1), 0, 1)
    picture[0], picture[70:, 20:], picture[-1] = 1, 1, 0
    true = ndimage.gaussian_filter(picture.astype(float), (sigma, sigma, 0), mode="nearest", truncate=8)
    assert_close(run_on(client, device, picture, f"gaussian:sigma={sigma}"), true, 8e-5)


def test_it_agrees_with_opencv(client):
    picture = np.clip(scene(70, 90), 0, 1)
    theirs = cv2.GaussianBlur(picture, (0, 0), 4, borderType=cv2.BORDER_REPLICATE)
    assert_close(run_on(client, "cpu", picture, "gaussian:sigma=4"), theirs, 3e-5)


def test_sigma_0_changes_nothing(client, device):
    assert np.array_equal(run_on(client, device, scene(9, 9), "gaussian:sigma=0"), scene(9, 9))


@pytest.mark.parametrize("subject", ["gaussian"], indirect=True)
def test_every_radius_is_right_since_each_has_code_of_its_own(subject):
    picture = subject.picture(29, 71)
    for radius in range(1, 25):
        subject.assert_right(picture, f"sigma={radius / 4}", devices=["cpu"])
