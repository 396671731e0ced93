"""Every module and every kernel file of each darktable release at hand. A series that passes may be listed as tested in
client/layer/darktable.c."""
import functools
import re

import pytest

from layer.darktable import CLOSE, PREFIXES, Darktable, demosaic
from layer.running import mishap
from support import Machine

pytestmark = pytest.mark.full

ALWAYS_ON = ["rawprepare", "temperature", "highlights", "demosaic", "colorin", "colorout", "finalscale"]
# Parts of the darkroom's display, and a module that stays off without a file of masks.
NOT_IN_EXPORTS = {"overexposed", "rawoverexposed", "mask_manager", "rasterfile"}
# darktable offers no blending for these, and some read past their buffers if a history asks for it.
NEVER_BLENDED = {"ashift", "borders", "clipping", "crop", "flip", "invert", "lens"}
X_TRANS = "ggrggbggbggrbrgrbgggbggrggrggbrbgbrg"
DEMOSAICS = {"vng": (2, "rggb"), "rcd": (5, "rggb"), "dual": (2048 + 5, "rggb"), "markesteijn": (1025, X_TRANS)}
KINDS = {"plain": {}, "blended": {}, "tiled": {"env": mishap(max_image=256)}, "small": {"size": ("--width", "100")}}
# darktable 4.2's own tiling changes these photos, with or without the layer.
CHANGED_BY_OLD_TILING = {"flip", "invert"}


class Sweep:
    """A photo for each module, named after it."""

    def __init__(self, machine, prefix, kind):
        self.machine, self.darktable, self.options = machine, Darktable(machine, prefix), KINDS[kind]
        self.ops = [op for op in self.darktable.opencl_modules if op not in {*ALWAYS_ON, *NOT_IN_EXPORTS}]
        scale = 2 if kind == "tiled" else 1
        for op in self.ops:
            blended = [op] * (kind == "blended" and op not in NEVER_BLENDED)
            self.darktable.add_photo(op, name=op, blended=blended, scale=scale)
        for name, (method, pattern) in DEMOSAICS.items():
            self.darktable.add_photo(name=name, demosaic=demosaic(method), pattern=pattern, scale=scale)
        self.darktable.add_photo("exposure", "hazeremoval", "velvia", blended=["exposure", "velvia"], scale=scale)
        self.on_cpu = self.darktable.export_on_cpu(size=self.options.get("size", ()))
        machine.start_service()
        self.export(["photo"])  # a release that is not on the path is learned from use

    @functools.cached_property
    def healthy(self):
        self.darktable.keep_photos(self.on_cpu.pictures)
        return self.darktable.export_alone(**self.options)

    def export(self, photos, disabled=(), broken=(), **options):
        self.darktable.keep_photos(photos)
        self.machine.gpuctl("enable", "all")
        for op in disabled:
            self.machine.gpuctl("disable", op)
        arguments = self.darktable.break_kernels(*broken) if broken else ()
        export = self.darktable.export(*arguments, **self.options, **options)
        assert set(export.pictures) == set(photos) and "only observed" not in export.stderr, export.stderr
        return export


@pytest.fixture(scope="module", params=PREFIXES)
def sweeps(request, tmp_path_factory):
    machines = []

    @functools.cache
    def of(kind):
        machines.append(Machine(tmp_path_factory.mktemp(kind), drivers=["rusticl"]))
        return Sweep(machines[-1], request.param, kind)

    yield of
    for machine in machines:
        machine.stop()


def faults(export, sweep, limit=lambda name: CLOSE):
    distances = {name: export.distance(sweep.on_cpu, name) for name in export.pictures}
    return {name: distance for name, distance in distances.items() if distance > limit(name)}


@pytest.mark.parametrize("kind", KINDS)
def test_each_disabled_module_runs_on_the_cpu_and_gives_the_cpus_picture(sweeps, kind):
    sweep = sweeps(kind)
    export = sweep.export(sweep.ops, disabled=sweep.ops)
    print("largest distance", max(export.distance(sweep.on_cpu, op) for op in sweep.ops))
    if doubtful := faults(export, sweep):
        assert kind == "tiled" and sweep.darktable.is_old and set(doubtful) <= CHANGED_BY_OLD_TILING, doubtful
        sweep.darktable.keep_photos(doubtful)
        alone = sweep.darktable.export_alone(**sweep.options)
        assert [op for op in doubtful if doubtful[op] > alone.distance(sweep.on_cpu, op) + CLOSE] == []
    assert [op for op in sweep.ops if op not in export.on("CPU", op)] == []
    assert [op for op in sweep.ops if not {"rawprepare", "colorin", "colorout"} <= export.on("GPU", op)] == []


@pytest.mark.parametrize("kind", ["plain", "tiled"])
@pytest.mark.parametrize("ops", [ALWAYS_ON[0::2], ALWAYS_ON[1::2]], ids="+".join)
def test_so_do_the_modules_that_every_raw_file_passes(sweeps, kind, ops):
    sweep = sweeps(kind)
    export = sweep.export(["exposure", *(DEMOSAICS if "demosaic" in ops else [])], disabled=ops)
    healthy = sweep.export(["exposure"])
    assert faults(export, sweep) == {}
    assert export.on("GPU") & set(ops) <= {"finalscale"}  # at full size it only copies
    assert export.on("GPU", "exposure") - {"finalscale"} == healthy.on("GPU") - {*ops, "finalscale"} != set()


def test_so_does_the_final_scaling(sweeps):
    sweep = sweeps("plain")
    smaller = {"size": ("--width", "100", "--hq", "1")}
    export = sweep.export(["exposure"], disabled=["finalscale"], **smaller)
    assert "finalscale" in export.on("CPU") and "colorout" in export.on("GPU")
    assert export.distance(sweep.darktable.export_on_cpu(**smaller), "exposure") < CLOSE


@pytest.mark.parametrize("kind", ["plain", "blended"])
def test_a_kernel_file_that_does_not_build_costs_only_the_modules_that_use_it(sweeps, kind):
    """Files that no photo has in common fail in one run, so that each failure meets a module on its own."""
    sweep = sweeps(kind)
    if kind == "blended":
        healthy = sweep.export(["photo"])
        assert any(kernel.startswith("guided_filter") for kernel in healthy.kernels["photo"])
        assert "blendop_rgb_jzczhz" in healthy.kernels["photo"]
    else:
        healthy = sweep.healthy
    runs = []
    for path in sorted(sweep.darktable.data.glob("kernels/*.cl")):
        if path.name == "colorspaces.cl":  # test_darktable.py has it
            continue
        kernels = set(re.findall(r"kernel\s+void\s+(\w+)", path.read_text()))
        photos = {name for name, used in healthy.kernels.items() if used & kernels}
        run = next((run for run in runs if not run[1] & photos), None)
        if run is None:
            runs.append(run := ([], set()))
        run[0].append(path.name)
        run[1].update(photos)

    found = {}
    for files, photos in runs:
        export = sweep.export(photos or ["photo"], broken=files)
        assert re.search(r"FINALLY: opencl.* is AVAILABLE", export.log)
        assert [name for name in photos if export.on("CPU", name) == healthy.on("CPU", name)] == [], files
        found[" ".join(files)] = faults(export, sweep, lambda name: healthy.distance(sweep.on_cpu, name) + CLOSE)
    assert {files: wrong for files, wrong in found.items() if wrong} == {}
