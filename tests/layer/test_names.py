"""Rules for modules that only darktable has."""
import re
import subprocess
from pathlib import Path

import pytest

from drivers.faults import Faults
from layer.running import words
from support import ServiceError

[PLUGINS] = Path("/usr/lib").glob("*/darktable/plugins")


@pytest.mark.parametrize("typed, name", [
    ("colorzones", "colorzones"), ("Color Zones", "colorzones"), ("denoise (profiled)", "denoiseprofile"),
    ("white balance", "temperature"), ("filmic", "filmic"), ("tone equalizer", "toneequal"),
    ("bilat", "locallaplacian"), ("local contrast", "locallaplacian"), ("demosaic", "demosaic_ppg"),
    ("equalizer", "atrous")])
def test_a_module_of_the_installed_darktable_is_known_before_any_use(machine, typed, name):
    assert machine.gpuctl_json("disable", typed)["module"] == name
    assert machine.gpuctl_json("enable", typed)["lifted"] == 1


@pytest.mark.full
def test_every_module_is_known_by_its_op(machine):
    machine.start_service()
    for path in PLUGINS.glob("lib*.so"):
        machine.gpuctl("disable", path.stem[3:])
    assert len(machine.gpuctl_json("status")["rules"]) > 80


@pytest.mark.full
def test_titles_are_known_in_the_users_language(machine):
    subprocess.run(["localedef", "-i", "uk_UA", "-f", "UTF-8", machine.folder / "uk_UA.UTF-8"], check=True)
    env = {"LOCPATH": machine.folder, "LANG": "uk_UA.UTF-8"}
    title = machine.gpuctl_json("why", "color zones", env=env)["programs"][0]["title"]
    assert not re.search("[a-z]", title)
    assert machine.gpuctl_json("disable", title.upper(), env=env)["module"] == "colorzones"
    machine.gpuctl("disable", title + "ж", env=env, status=1)


@pytest.mark.parametrize("typed, advice", [("colorzonez", "did you mean 'colorzones'"),
                                           ("darktable:nonsense", "`gpuctl modules` lists them")])
def test_a_typo_is_still_refused(machine, typed, advice):
    assert advice in machine.gpuctl("disable", typed, status=1).stderr
    assert machine.gpuctl_json("status")["rules"] == []


def test_a_module_without_opencl_code_says_so(machine):
    assert "has no OpenCL code" in words(machine.gpuctl("disable", "watermark").stdout)


def test_a_rule_outlives_darktable_and_can_be_lifted(machine):
    machine.gpuctl("disable", "white balance")
    gone = {"PATH": "/nonexistent"}
    assert [rule["program"] for rule in machine.gpuctl_json("why", "temperature", env=gone)["rules"]] == ["darktable"]
    assert machine.gpuctl_json("enable", "temperature", env=gone)["lifted"] == 1
    machine.gpuctl("disable", "colorzones", env=gone, status=1)


def test_the_service_takes_such_a_name_only_with_its_program(machine):
    client = machine.connect()
    assert client.disable("darktable:velvia")["undo"] == "gpuctl enable velvia"
    for name in "velvia", "darktable:", "darktable:all", "darktable:a b", "darktable:é", "darktable:" + "x" * 200:
        with pytest.raises(ServiceError, match="unknown module"):
            client.disable(name)


def test_enable_tells_of_a_rule_that_still_holds(machine):
    machine.gpuctl("disable", "velvia")
    machine.gpuctl("disable", "all")
    assert [rule["module"] for rule in machine.gpuctl_json("enable", "velvia")["rules"]] == ["all"]


def test_a_new_driver_brings_a_reminder_or_ends_the_rule(make_machine):
    machine = make_machine(drivers=["pocl"], shared_cache=False)
    faults = Faults(machine)
    machine.gpuctl("disable", "velvia")
    machine.gpuctl("disable", "colorzones", "--until-change")
    assert machine.gpuctl_json("status")["review"] == []

    faults.pose(driver="pocl", driver_version="99.0")
    status = machine.gpuctl_json("status")
    assert [rule["module"] for rule in status["review"]] == [rule["module"] for rule in status["rules"]] == ["velvia"]
    text = words(machine.gpuctl("status").stdout)
    assert all(part in text for part in ("99.0", "only trying", "gpuctl enable velvia"))


def test_completion_offers_darktables_modules_and_programs(machine):
    def offers(*typed):
        return [line.split("\t")[0] for line in machine.gpuctl("complete", *typed).stdout.splitlines()]

    assert offers("disable", "colorz") == ["colorzones"] and offers("why", "liqu") == ["liquify"]
    assert offers("apply", "-m", "colorz") == []
    assert "darktable-cli" in offers("run", "--", "darktable-c") and offers("run", "darktable", "") == [":files"]
