"""An unmodified darktable under `gpuctl run`. Each start of it on rusticl takes seconds, so CI has only a few."""
import re
import signal
from pathlib import Path

import pytest

from layer.darktable import CLOSE, PREFIXES, Darktable, Export
from layer.running import Running, last_run, mishap, words
from support import Machine

full = pytest.mark.full
EDITS = "hazeremoval", "liquify", "exposure", "velvia"
# They change the pipe's white level, so they leave the device whenever their blending might have to.
ONLY_ONCE = ["highlights", "exposure"]


@pytest.fixture(scope="module", params=[PREFIXES[0], *(pytest.param(prefix, marks=full) for prefix in PREFIXES[1:])])
def installed(request, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("darktable"), drivers=["rusticl"]) as machine:
        darktable = Darktable(machine, request.param)
        darktable.add_photo(*EDITS, blended=["exposure"])
        darktable.add_photo("hazeremoval", "exposure", "velvia", name="unwarped", blended=["exposure"])
        darktable.add_photo("highlights", "exposure", "velvia", name="blown", blended=["highlights", "velvia"], gain=4)
        darktable.add_photo("highlights", "exposure", name="unmasked", gain=4)
        darktable.add_photo("bilat", "velvia", name="grid")
        darktable.on_cpu = darktable.export_on_cpu()
        yield darktable


@pytest.fixture
def darktable(installed):
    """With one photo. liquify's OpenCL code is far from its CPU code on rusticl, so only its own test has it."""
    installed.keep_photos(["unwarped"])
    installed.machine.gpuctl("enable", "all")
    (installed.machine.state / "programs.json").unlink(missing_ok=True)
    return installed


def assert_right(darktable, export, on_cpu, name="unwarped"):
    assert export.on("CPU", name) == set(on_cpu) and {"colorin", "colorout"} <= export.on("GPU", name) | set(on_cpu)
    assert export.distance(darktable.on_cpu, name) < CLOSE


@pytest.mark.parametrize("disabled", [["Haze Removal", "liquify", "velvia"], pytest.param(["liquify"], marks=full)])
def test_disabled_modules_run_on_the_cpu_and_the_rest_stay(darktable, disabled):
    machine = darktable.machine
    names = [machine.gpuctl_json("disable", typed)["module"] for typed in disabled]
    darktable.keep_photos(["photo"])
    export = darktable.export()
    assert export.on("CPU") == set(names) and "gpuctl:" not in export.stderr
    assert export.on("GPU") >= {"rawprepare", "demosaic", "colorin", "colorout", *EDITS} - set(names)
    assert_right(darktable, export, names, "photo")
    assert (last_run(machine, "liquify")["device"], last_run(machine, "liquify")["reason"]) == ("cpu", "rule")
    assert last_run(machine, "demosaic_ppg")["device"] == last_run(machine, "blendop")["device"] == "rusticl-0"
    assert "In darktable-cli it last ran on rusticl-0" in words(machine.gpuctl("why", "white balance").stdout)


@pytest.mark.parametrize("file, lost", [
    ("blendop", ["exposure"]),
    pytest.param("bilateral", ["bilat"], marks=full),
    pytest.param("demosaic_ppg", ["demosaic"], marks=full),
    pytest.param("basic", ["rawprepare", "temperature", "highlights", "exposure", "colorin", "colorout"], marks=full)])
def test_a_file_that_does_not_build_costs_only_its_modules(darktable, file, lost):
    machine = darktable.machine
    # rusticl 22.3 understates the size of its work-groups, so darktable would not try the bilateral grid on it.
    photo, env = ("grid", mishap(group_size=256)) if file == "bilateral" else ("unwarped", None)
    darktable.keep_photos([photo])
    export = darktable.export(*darktable.break_kernels(f"{file}.cl"), env=env)
    assert set(lost) <= export.on("CPU") and "velvia" in export.on("GPU")
    assert export.distance(darktable.on_cpu, photo) < CLOSE
    assert f"{file}.cl does not build on rusticl-0" in export.stderr
    for name in file, f"{file}.cl", *lost[:1]:
        assert "use of undeclared identifier 'no_such_name'" in machine.gpuctl("log", name).stdout
    assert all(last_run(machine, name)["reason"] == "build-failed" for name in lost[:1])


@full
def test_darktable_is_left_to_give_up_opencl_if_its_colour_conversions_do_not_build(darktable):
    export = darktable.export(*darktable.break_kernels("colorspaces.cl"))
    alone = darktable.export_on_cpu()  # darktable 5 gives other last digits for a photo in a batch
    assert export.on("GPU") == set() and export.distance(alone, "unwarped") == 0
    assert "no_such_name" in darktable.machine.gpuctl("log", "colorspaces").stdout


@full
def test_a_file_that_builds_again_is_used_and_forgotten(darktable):
    darktable.export(*darktable.break_kernels("blendop.cl"))
    assert_right(darktable, darktable.export(*darktable.break_kernels()), [])
    assert "no_such_name" not in darktable.machine.gpuctl("log", "blendop").stdout


@full
def test_a_failed_build_is_contained_on_a_gpu_that_darktable_sees_for_the_first_time(darktable):
    command = darktable.command(*darktable.break_kernels("blendop.cl"))
    at = next(index for index, word in enumerate(command) if str(word).startswith(darktable.key))
    command[at] = "opencl=TRUE"
    (darktable.machine.folder / "darktable/darktablerc").unlink(missing_ok=True)
    result = darktable.machine.gpuctl("run", "--", *command, env=mishap(pose_as_gpu=1), timeout=3600)
    assert_right(darktable, Export(darktable, result), ONLY_ONCE)


@pytest.mark.parametrize("service", [False, pytest.param(True, marks=full)])
def test_a_rule_holds_and_ends_while_darktable_runs_even_in_the_midst_of_a_module(darktable, service):
    """The first photo meets the rule after haze removal's first kernel, and the second meets no rule."""
    machine = darktable.machine
    started = machine.start_service() if service else None
    darktable.add_photo("hazeremoval", "exposure", "velvia", name="zsecond", blended=["exposure"])
    running = Running(machine, *darktable.command(), env=mishap(hold_at="@(hazeremoval_trans*|colorout)"))
    with running.held(again=True):
        running.switch("disable", "hazeremoval")
        running.switch("disable", "velvia")
    with running.held():
        running.switch("enable", "hazeremoval")
        running.switch("enable", "velvia")
    export = Export(darktable, running.wait())
    if started:
        started.stop()
        machine.env["GPUCOMPUTE_BUS"] = "private"
    assert [export.on("CPU", name) for name in export.runs] == [{"hazeremoval", "velvia"}, set()]
    for picture in export.pictures.values():
        assert abs(picture - darktable.on_cpu.pictures["unwarped"]).max() < CLOSE


@pytest.mark.parametrize("cause", ["rule", pytest.param("build-failed", marks=full)])
def test_blown_highlights_stay_clipped_when_blending_leaves_the_device(darktable, cause):
    darktable.keep_photos(["blown"])
    if cause == "rule":
        darktable.machine.gpuctl("disable", "blendop")
    export = darktable.export(*darktable.break_kernels("blendop.cl") if cause != "rule" else ())
    assert export.distance(darktable.on_cpu, "blown") < CLOSE
    assert export.on("CPU") == {*ONLY_ONCE, "velvia"}
    for name in "highlights", "velvia":
        last = last_run(darktable.machine, name)
        assert last["reason"] == cause and "blendop" in last["detail"]


@full
def test_so_they_do_if_that_rule_comes_between_the_module_and_its_blending(darktable):
    if darktable.is_old:
        pytest.skip("darktable 4.2 cannot blend raw data on a device")
    darktable.keep_photos(["blown"])
    running = Running(darktable.machine, *darktable.command(), env=mishap(hold_at="highlights_1f_clip"))
    with running.held():
        running.switch("disable", "blendop")
    assert_right(darktable, Export(darktable, running.wait()), ["exposure", "velvia"], "blown")


@full
@pytest.mark.parametrize("disabled", [["rawprepare", "highlights"], ["temperature", "demosaic", "exposure"]],
                         ids="+".join)
def test_or_if_a_module_that_sets_or_reads_the_white_level_is_disabled(darktable, disabled):
    darktable.keep_photos(["unmasked"])
    for name in disabled:
        darktable.machine.gpuctl("disable", name)
    assert_right(darktable, darktable.export(), disabled, "unmasked")


@full
def test_a_rule_for_another_device_does_not_hold(darktable):
    machine = darktable.machine
    both = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors"}
    machine.gpuctl("disable", "velvia", "--device", "pocl", env=both)
    machine.gpuctl("disable", "exposure", "--device", "rusticl")
    assert_right(darktable, darktable.export(), ["exposure"])


def test_the_asynchronous_mode_is_only_observed(darktable):
    darktable.machine.gpuctl("disable", "hazeremoval")
    export = darktable.export(asynchronous=1)
    assert_right(darktable, export, [])
    assert "darktable is only observed" in export.stderr and darktable.key in export.stderr
    assert "asynchronous" in last_run(darktable.machine, "hazeremoval")["detail"]


@pytest.fixture
def from_the_future(darktable):
    """The environment in which Debian's darktable states a release that nobody has tested."""
    if darktable.cli.parent != Path("/usr/bin"):
        pytest.skip("this release's launcher chooses its library")
    library = (darktable.plugins.parent / "libdarktable.so").read_bytes()
    release = re.search(r"\d+\.\d+\.\d+", darktable.machine.run(darktable.cli, "--version", status=None).stdout)[0]
    folder = darktable.machine.folder / "future"
    folder.mkdir(exist_ok=True)
    (folder / "libdarktable.so").write_bytes(library.replace(f"{release}\0".encode(), f"9{release[1:]}\0".encode()))
    return {"LD_LIBRARY_PATH": folder}


@full
def test_so_is_a_release_that_has_not_been_tested(darktable, from_the_future):
    darktable.machine.gpuctl("disable", "hazeremoval")
    export = darktable.export(env=from_the_future)
    assert_right(darktable, export, [])
    assert re.search(r"darktable is only observed.* release 9\S+ has not been tested", words(export.stderr))


@full
def test_unless_it_has_a_list_of_its_own(darktable, from_the_future):
    """This one ignores the list, so the photo does not use the module."""
    darktable.machine.gpuctl("disable", "liquify")
    export = darktable.export("--conf", "cldevice_v9_any_nocl=", env=from_the_future)
    assert "gets the rules in its own _nocl setting" in export.stderr and "only observed" not in export.stderr
    last = last_run(darktable.machine, "liquify")
    assert last["device"] == "cpu" and "_nocl" in last["detail"]


@full
def test_no_rule_is_offered_for_a_crash_that_comes_before_any_launch(darktable):
    stderr = darktable.export(env=mishap(crash_making="velvia"), status=-signal.SIGSEGV).stderr
    assert "died in the driver's clCreateKernel, in the module velvia" in stderr and "gpuctl disable" not in stderr


@full
def test_a_crash_in_the_driver_is_laid_to_its_module_and_the_offered_rule_cures_it(darktable):
    env = mishap(crash_in="velvia")
    stderr = darktable.export(env=env, status=-signal.SIGSEGV).stderr
    assert "darktable-cli died in the driver's clFinish, in the module velvia on rusticl-0" in stderr
    assert "`gpuctl disable velvia`" in stderr and last_run(darktable.machine, "velvia")["reason"] == "crashed"
    darktable.machine.gpuctl("disable", "velvia")
    assert_right(darktable, darktable.export(env=env), ["velvia"])


@full
def test_so_is_a_crash_of_the_compiler(darktable):
    options, env = darktable.break_kernels("extended.cl"), mishap(crash_building="no_such_name")
    stderr = darktable.export(*options, env=env, status=-signal.SIGSEGV).stderr
    assert "building extended.cl on rusticl-0" in stderr and "`gpuctl disable extended`" in stderr
    darktable.machine.gpuctl("disable", "extended")
    assert_right(darktable, darktable.export(*options, env=env), ["velvia"])
