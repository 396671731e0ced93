"""The pixels of every module do not depend on how the work is cut up or on what does it."""
import bisect
import contextlib
import platform

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from modules.subject import NAMES, Subject, assert_close, run_on, scene
from support import Machine
from support.client import ServiceError
from support.processes import kib_of


def test_the_tile_size_changes_nothing(subject, device):
    picture = subject.picture(45, 70)
    for case, inputs in subject.variants(45, 70, choices=False):
        whole = subject.run(picture, case, inputs, device)
        subject.assert_close(subject.run(picture, case, inputs, device, tile=37), whole, case)


@pytest.mark.full
@pytest.mark.parametrize("tile", [1, 7, 16, 64])
def test_tiny_tiles_change_nothing(subject, device, tile):
    size = (tile + 4, 3 * tile + 2)
    for case, inputs in subject.variants(*size, choices=False):
        subject.assert_right(subject.picture(*size), case, inputs, [device], tile=tile)


PROCESSORS = {
    "1 thread": {"OMP_NUM_THREADS": 1},
    "7 threads": {"OMP_NUM_THREADS": 7},
    "no AVX-512": {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F"},
    "no AVX2": {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-AVX512F"},
}


@pytest.fixture(scope="module", params=PROCESSORS)
def other_processor(request, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("processor"), env=PROCESSORS[request.param]) as machine:
        client = machine.connect()
        cpu = client.devices()[0]
        if threads := PROCESSORS[request.param].get("OMP_NUM_THREADS"):
            assert cpu["threads"] == threads
        elif platform.machine() == "x86_64":
            assert cpu["instruction_set"] in (["baseline"] if request.param == "no AVX2" else ["baseline", "avx2"])
        yield client


def test_threads_and_instruction_sets_change_nothing(subject, other_processor):
    picture = subject.picture(41, 90)
    for case, inputs in subject.variants(41, 90, choices=False):
        subject.assert_close(subject.run(picture, case, inputs, client=other_processor, tile=48),
                             subject.run(picture, case, inputs), case)


@pytest.mark.parametrize("name, case", [("gaussian", "sigma=1"), ("gaussian", "sigma=12"),
                                        ("liquify", "x=99.3,dx=57.3,radius=190"), ("liquify", "brush=grow,radius=190")])
@pytest.mark.parametrize("other_processor", ["no AVX2"], indirect=True)
def test_dividing_by_the_alpha_of_a_cut_out_does_not_magnify_rounding(client, other_processor, device, name, case):
    subject, picture, case = Subject(client, name), scene(200, 260), f"{case},alpha=weighted"
    picture[..., 3] = np.random.default_rng(0).random((200, 260)) < np.linspace(-0.5, 1, 260)
    subject.assert_close(subject.run(picture, case, device=device), subject.run(picture, case, client=other_processor))


@pytest.mark.parametrize("chain", [["atrous:scales=6"], ["gaussian:sigma=40", "resize:scale=0.3"]], ids=" ".join)
@pytest.mark.parametrize("other_processor", ["1 thread", "7 threads"], indirect=True)
def test_threads_that_share_a_tile_with_wide_margins_change_nothing(client, other_processor, chain):
    picture = scene(150, 170)
    assert_close(run_on(other_processor, "cpu", picture, chain), run_on(client, "cpu", picture, chain), 1e-6, 1e-6)


def test_a_strong_reduction_does_not_make_the_modules_before_it_hold_more_rows(machine):
    def peak_kib(scale):
        service = machine.start_service()
        client = machine.connect()
        client.run(np.zeros((1500, 1500), np.uint8), ["capture:iterations=3", f"resize:scale={scale}"], device="cpu")
        peak = kib_of(service.workers("gpucompute-cpu")[0], "VmHWM")
        service.stop()
        return peak

    assert peak_kib(0.004) < peak_kib(0.5) + 20 * 1024


class App:
    """Holds only tiles: it asks what each needs, and hands over no more than that."""

    def __init__(self, subject, images, stack, case=""):
        self.subject, self.client, self.images, self.stack, self.case = subject, subject.client, images, stack, case
        self.whole = {name: self.share(values) for name, values in images.items()}
        self.statistics = self.client.analyse(*self.job(self.whole))
        result = self.client.measure(*self.job(self.whole))
        self.width, self.height = result["canvas_width"], result["canvas_height"]

    def share(self, values, **keys):
        image = self.client.image(values, **keys)
        self.stack.callback(self.client.release, image)
        return image

    def job(self, images):
        return images["input"], self.subject.node(self.case, {k: v for k, v in images.items() if k != "input"})

    def needs(self, region):
        tile = dict(zip(("x", "y", "width", "height"), region), format="rgba_f32")
        measured = self.client.measure(*self.job(self.whole), tile, statistics=self.statistics)
        return {need["name"]: need for need in measured["needs"]}

    def crop(self, name, x, y, width, height, **_):
        values = self.images[name]
        return self.share(values[y:y + height, x:x + width], x=x, y=y, canvas_width=values.shape[1],
                          canvas_height=values.shape[0])

    def run(self, region, needs, device="cpu", **keys):
        parts = {**self.whole, **{name: self.crop(**need) for name, need in needs.items()}}
        return run_on(self.client, device, *self.job(parts), region=region, **{"statistics": self.statistics, **keys})


@pytest.fixture
def make_app(subject):
    with contextlib.ExitStack() as stack:
        yield lambda picture, inputs, case="": App(subject, {"input": picture, **inputs}, stack, case)


@pytest.mark.parametrize("subject", [pytest.param(name, marks=[pytest.mark.full] * (name == "atrous"))
                                     for name in NAMES], indirect=True)  # its wide margins take minutes under ASan
@pytest.mark.parametrize("size", [(14, 701), (701, 14)], ids=["wide", "tall"])
def test_an_app_that_holds_only_tiles_stitches_the_whole_result(subject, make_app, device, size):
    picture = subject.picture(*size)
    for inputs in subject.input_sets(*size):
        app = make_app(picture, inputs)
        columns, rows = (np.unique([0, length // 3 | 1, length * 2 // 3, length]) for length in (app.width, app.height))
        stitched = np.full_like(whole := subject.run(picture, "", inputs), np.nan)
        for x0, x1 in zip(columns, columns[1:]):
            for y0, y1 in zip(rows, rows[1:]):
                region = (x0, y0, x1 - x0, y1 - y0)
                stitched[y0:y1, x0:x1] = app.run(region, app.needs(region), device)
        subject.assert_close(stitched, whole, list(inputs))


def test_a_tile_without_its_margin_or_statistics_is_refused(subject, make_app):
    app = make_app(subject.picture(12, 900), subject.input_sets(12, 900)[0])
    region = (app.width // 2, 0, 8, app.height)
    needs = app.needs(region)
    short = {**needs, "input": {**needs["input"], "width": needs["input"]["width"] - 1}}
    with pytest.raises(ServiceError, match="MissingMargin"):
        app.run(region, short)
    if subject.declaration["statistics"]:
        with pytest.raises(ServiceError, match="MissingStatistics"):
            app.run(region, needs, statistics=None)


@pytest.mark.parametrize("axis", ["x", "y"])
def test_a_nan_or_infinity_stays_within_the_footprint(subject, make_app, device, axis):
    size, spot = ((6, 600), (3, 150)) if axis == "x" else ((600, 6), (150, 3))
    picture, inputs = subject.picture(*size), subject.input_sets(*size)[0]
    app = make_app(picture, inputs)
    length, extent = (app.width, "width") if axis == "x" else (app.height, "height")

    def need(line):
        return app.needs((line, 0, 1, app.height) if axis == "x" else (0, line, app.width, 1))["input"]

    first = bisect.bisect(range(length), 150, key=lambda line: need(line)[axis] + need(line)[extent])
    end = bisect.bisect(range(length), 150, key=lambda line: need(line)[axis])
    clean = subject.run(picture, "", inputs, device)
    for poison in np.nan, np.inf, -np.inf:
        picture[spot] = poison
        result = subject.run(picture, "", inputs, device, statistics=app.statistics)
        outside = [np.delete(each, np.s_[first:end], axis=int(axis == "x")) for each in (result, clean)]
        assert np.array_equal(*outside), poison
        assert np.isfinite(result).mean() > 0.5, poison


def test_a_nan_or_infinity_does_not_spoil_statistics(subject, make_app):
    picture, inputs = subject.picture(120, 160), subject.input_sets(120, 160)[0]
    clean = make_app(picture, inputs).statistics
    assert bool(clean[0]) == subject.declaration["statistics"]
    picture[10, 10], picture[60, 90], picture[100, 30] = np.nan, np.inf, -np.inf
    np.testing.assert_allclose(make_app(picture, inputs).statistics, clean, rtol=0.01)


def halved(values):
    return values.reshape(values.shape[0] // 2, 2, -1, 2, values.shape[2]).mean(axis=(1, 3))


def preview_errors(subject, case=""):
    """How far from the halved export are: the preview, a preview that ignores its scale, and one with no effect."""
    picture, inputs = subject.picture(192, 256, noise=0), subject.input_sets(192, 256)[-1]
    kinds = {each["name"]: each["kind"] for each in subject.declaration["inputs"]}
    small = {name: values if kinds[name] == "cube" else halved(values) for name, values in inputs.items()}
    export, untouched = halved(subject.run(picture, case, inputs)), halved(picture)
    previews = [subject.run(untouched, case, small, scale=scale) for scale in (0.5, 1.0)]
    if export.shape == untouched.shape:
        return [np.abs(each - export).mean() for each in (*previews, untouched)]
    # A result of another size has been through a better filter than halved(), and differs in its finest detail.
    return [*(np.abs(gaussian_filter(each - export, (2, 2, 0))).mean() for each in previews), np.inf]


def test_a_preview_looks_like_the_export(subject):
    if subject.takes_mosaic:  # a smaller mosaic still has a colour filter on each pixel
        picture = subject.picture(16, 16)
        subject.assert_close(subject.run(picture, scale=0.5), subject.run(picture))
        return
    error, unscaled, untouched = preview_errors(subject)
    assert error < min(1 / 255, untouched)
    assert error <= unscaled
    # A faint effect stays within 1/255 whatever is done to it, so the scale must also be seen to help.
    if any(parameter["type"] == "pixels" for parameter in subject.declaration["parameters"]) or error != unscaled:
        errors = [preview_errors(subject, case) for case in subject.declaration["cases"]]
        error, unscaled, _ = np.sum([(error, unscaled, untouched), *errors], axis=0)
        assert error < unscaled / 2


def test_a_chain_equals_its_nodes_one_by_one(client, device):
    """Each module follows a blur and comes before a warp, so that it is asked for margins and gives them."""
    for name in NAMES:
        subject = Subject(client, name)
        picture = subject.picture(40, 61)
        chain = ["gaussian:sigma=1", subject.node("", subject.input_sets(40, 61)[0]), "liquify"]
        stepwise = picture
        for node in chain:
            stepwise = run_on(client, device, stepwise, node)
        subject.assert_close(run_on(client, device, picture, chain, tile=32), stepwise)


def test_two_modules_with_statistics_in_one_chain_each_see_their_own_input(client, device):
    chain = ["colorin", "hazeremoval", "exposure", "hazeremoval:strength=-0.4", "sharpen", "colorout"]
    stepwise = picture = scene(90, 150)
    for node in chain:
        stepwise = run_on(client, device, stepwise, node)
    assert_close(run_on(client, device, picture, chain, tile=64), stepwise, 1e-4, 1e-4)
    assert_close(client.run_in_tiles(picture, chain, 64, device=device, strict=True), stepwise, 1e-4, 1e-4)
