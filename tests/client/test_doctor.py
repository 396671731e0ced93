"""gpuctl doctor on staged machines: real ICD files and drivers, and a made-up /sys and /dev."""
import json
import os
import shutil

import pytest

from client.reading import words
from drivers.faults import MB
from support import BUILD

AMD, INTEL, NVIDIA, VIRTIO = 0x1002, 0x8086, 0x10de, 0x1af4


def stage(machine, release="ID=debian", gpus=(), nodes=(), available_kb=8 << 20):
    root = machine.folder / "root[1]"
    files = {"etc/os-release": release, "proc/meminfo": f"MemFree: 1 kB\nMemAvailable: {available_kb} kB"}
    for slot, (vendor, _) in enumerate(gpus):
        for name, value in {"class": "0x030000", "vendor": f"{vendor:#06x}", "device": "0x73ff"}.items():
            files[f"sys/bus/pci/devices/0000:0{slot}:00.0/{name}"] = value
    for name, text in {**files, **{f"dev/{node}": "" for node in nodes}}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    for slot, (_, driver) in enumerate(gpus):
        if driver:
            (root / f"sys/bus/pci/devices/0000:0{slot}:00.0/driver").symlink_to(f"../../drivers/{driver}")
    return root


def doctor(machine, status, env=None, **hardware):
    return words(machine.gpuctl("doctor", "--quick", "--root", stage(machine, **hardware), status=status, env=env))


def test_a_machine_with_no_gpu_and_no_driver_is_all_clear(machine):
    text = doctor(machine, 0, gpus=[(VIRTIO, "virtio-pci"), (NVIDIA, "vfio-pci")])
    assert "No OpenCL driver is installed" in text and text.endswith("All clear. There is no GPU, so jobs run on cpu.")


def test_a_working_gpu_gets_a_short_all_clear(gpu_machine):
    gpu_machine.faults.pose(vendor="Advanced Micro Devices, Inc.")
    text = doctor(gpu_machine, 0, gpus=[(AMD, "amdgpu")], nodes=["dri/renderD128", "kfd"])
    assert text == "ok pocl-0 (Dedicated GPU) compiles and runs kernels. All clear."


def test_a_second_gpu_without_a_driver_is_only_a_note(gpu_machine):
    gpu_machine.faults.pose(vendor="NVIDIA Corporation")
    text = doctor(gpu_machine, 0, gpus=[(INTEL, "i915"), (NVIDIA, "nvidia")])
    assert "note No OpenCL driver offers the Intel GPU" in text and "NVIDIA" not in text


@pytest.mark.parametrize("release, gpu, cure", [
    ('ID=linuxmint\r\nID_LIKE="ubuntu debian"\r', (NVIDIA, "nouveau"), "`sudo ubuntu-drivers install`"),
    ("ID=debian", (AMD, "amdgpu"), "`sudo apt install mesa-opencl-icd`, and set `RUSTICL_ENABLE=radeonsi`"),
    ("ID=fedora", (INTEL, "i915"), "`sudo dnf install intel-compute-runtime`"),
    ("ID=manjaro\nID_LIKE=arch", (AMD, "amdgpu"), "`sudo pacman -S opencl-mesa`"),
    ("ID=unheard-of", (INTEL, "xe"), "Install Intel's compute runtime"),
    ("ID=debian", (AMD, None), "No kernel driver has taken it"),
    ("ID=debian", (NVIDIA, "nvidia"), "modprobe nvidia_uvm")])
def test_a_gpu_without_a_driver_gets_the_cure_for_its_distribution(machine, release, gpu, cure):
    text = doctor(machine, 1, release=release, gpus=[gpu])
    assert "FAULT No OpenCL driver offers the" in text and "at 0000:00:00.0" in text and cure in text


def test_rusticl_without_its_variable_is_a_fault_only_where_it_would_have_a_gpu(make_machine):
    machine = make_machine(drivers=["rusticl"], env={"RUSTICL_ENABLE": None, "LP_CL": None})
    assert "rusticl.icd offers no device. To use it, set RUSTICL_ENABLE" in doctor(machine, 0)
    assert "only with `RUSTICL_ENABLE=iris`" in doctor(machine, 1, gpus=[(INTEL, "i915")])


def test_a_driver_with_no_platform_is_blamed_nowhere(machine):
    source, library = machine.folder / "idle.c", machine.folder / "idle.so"
    source.write_text("int clIcdGetPlatformIDsKHR(unsigned room, void *found, unsigned *count) { return -1001; }")
    machine.run("cc", "-shared", "-fPIC", source, "-o", library)
    machine.add_icd("idle.icd", library)
    assert "idle.icd offers no platform. That does no harm" in doctor(machine, 0)
    (driver,) = json.loads(machine.gpuctl("status", "--json").stdout)["drivers"]
    assert driver["state"] == "no-device" and "message" not in driver
    assert "fault" not in machine.gpuctl("verify", "--device", "nvidia", status=1).stderr


def test_a_broken_driver_is_named_for_an_unknown_device_but_not_for_an_ambiguous_one(pocl_machine):
    pocl_machine.add_icd("gone.icd", "libgone.so.1")
    unknown, ambiguous = (pocl_machine.gpuctl("verify", "--device", name, status=1).stderr for name in ("nvidia", "p"))
    assert "gone.icd is at fault" in unknown
    assert "fits several devices" in ambiguous and "gone.icd" not in ambiguous


def test_a_node_that_may_not_be_opened_is_named_with_the_way_in(machine):
    root = stage(machine, gpus=[(AMD, "amdgpu")], nodes=["dri/renderD128", "kfd"])
    (root / "dev/kfd").chmod(0)
    as_a_user = []
    if os.getuid() == 0:
        shutil.chown(root / "dev/kfd", group="video")
        as_a_user = ["setpriv", "--bounding-set=-dac_override"]
    text = words(machine.run(*as_a_user, BUILD / "bin/gpuctl", "doctor", "--root", root, status=1))
    assert "You may not use /dev/kfd: Permission denied" in text and "usermod -aG" in text and "renderD128" not in text


def test_broken_and_duplicate_icd_files_are_each_named_and_the_good_one_works(pocl_machine):
    machine = pocl_machine
    (machine.folder / "junk.so").write_text("not a library" * 20)
    libraries = {"gone": "libgone.so.1", "junk": machine.folder / "junk.so", "empty": "", "other": "libm.so.6"}
    for name, library in libraries.items():
        machine.add_icd(f"{name}.icd", library)
    shutil.copy(machine.vendors / "pocl.icd", machine.vendors / "twin.icd")
    report = json.loads(machine.gpuctl("doctor", "--quick", "--json", "--root", stage(machine), status=1).stdout)
    causes = [finding["cause"] for finding in report["findings"] if finding["level"] == "fault" and finding["cure"]]
    for file, cause in {"gone": "libgone.so.1: cannot open shared object", "junk": "invalid ELF header",
                        "empty": "names no library", "other": "not an OpenCL driver", "twin": "duplicate"}.items():
        assert any(f"{file}.icd" in text and cause in text for text in causes), (file, causes)
    assert report["faults"] == 5
    assert "gone.icd names a library that does not load" in words(machine.gpuctl("status"))


@pytest.mark.parametrize("fault, cause", [("crash", "the driver crashed"), ("hang", "the driver hung")])
def test_a_driver_that_dies_or_hangs_while_listing_is_named(gpu_machine, fault, cause):
    gpu_machine.faults.add(fault, at="devices")
    env = {"GPUCOMPUTE_HANG_SECONDS": "1"} if fault == "hang" else None
    assert f"pocl.icd: {cause}" in doctor(gpu_machine, 1, env=env)


def test_a_full_gpu_is_not_blamed_on_its_driver(gpu_machine):
    gpu_machine.faults.add("fail", at="context", status=-5)
    text = doctor(gpu_machine, 1)
    assert "lacks the memory for a trivial kernel" in text and "reinstall" not in text


def test_a_compiler_that_fails_on_everything_is_blamed_and_quoted(gpu_machine):
    gpu_machine.faults.add("fail", at="build", status=-11, log="fatal error: cannot open libclc \x1b[2J")
    text = words(gpu_machine.gpuctl("doctor", "--root", stage(gpu_machine), status=1))
    assert "trivial kernel, so the driver is at fault" in text and "| fatal error: cannot open libclc ?[2J" in text
    assert "CL_BUILD_PROGRAM_FAILURE" in text and text.endswith("1 fault found.")


def test_doctor_finds_a_module_that_does_not_build_before_any_job_has_used_it(gpu_machine):
    gpu_machine.faults.add("fail", at="build", module="blendop", status=-11, log="lld: error: undefined hidden symbol")
    for module in gpu_machine.gpuctl_json("modules"):
        if module["name"] != "blendop":
            gpu_machine.gpuctl("disable", module["name"])
    text = words(gpu_machine.gpuctl("doctor", "--root", stage(gpu_machine), status=1))
    assert "blendop is quarantined on pocl-0: build-failed" in text and "| lld: error: undefined hidden symbol" in text
    assert "A trivial kernel works there" in text and "`gpuctl log blendop`" in text


def test_little_memory_is_a_note(gpu_machine):
    gpu_machine.faults.pose(memory=512 * MB, max_allocation=128 * MB)
    text = doctor(gpu_machine, 0, available_kb=300 << 10)
    assert "little memory: 512 MiB, and 128 MiB an allocation" in text and "main memory is available: 300 MiB" in text
