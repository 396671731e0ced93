"""darktable, by its own log of an export. On an OpenCL driver the picture is on the device already, and stays there."""
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path
from struct import pack
from typing import NamedTuple

import frames
from cases import EV, Case
from peers import files
from stopwatch import THREADS, Timing, Unable, least, require_work


class Operation(NamedTuple):
    """An entry of a history, with parameters laid out as that version of the operation wants them."""
    name: str
    version: int
    title: str  # in the log
    parameters: bytes


SRGB, LINEAR_REC2020 = 1, 4
WIDEST_SHARPEN = 4.8  # sigma; it cuts a wider bell off
NODES = [node / 5 for node in range(6)]
BALANCE = Operation("temperature", 3, "white balance", pack("<4f", 2, 1, 1.5, 1))
LEVELS = Operation("rawprepare", 1, "raw black/white point", pack("<4i5H2x", 0, 0, 0, 0, *[655] * 4, 65535))
DEVELOPED_WITH = ("rawprepare", "demosaic_ppg", "hazeremoval", "exposure", "lut3d", "sharpen", "filmicrgb",
                  "locallaplacian", "colorout")


def input_profile(profile: int) -> Operation:
    return Operation("colorin", 7, "input color profile", pack("<i512x4i512x", profile, 0, 0, 0, LINEAR_REC2020))


def operations_for(case: Case) -> list[Operation]:
    if case.work == "develop":
        return [operation for work in DEVELOPED_WITH for operation in operations_for(Case(work))]
    if case.work == "rawprepare":
        return [LEVELS, BALANCE]
    radius = case.radius
    return [{
        "exposure": Operation("exposure", 6, "exposure", pack("<i4fi", 0, 0, EV, 50, -4, 0)),
        "colorin": input_profile(SRGB),
        "colorout": Operation("colorout", 5, "output color profile", pack("<i512xi", SRGB, 0)),
        "gaussian": Operation("lowpass", 4, "lowpass", pack("<i4f2i", 0, radius, 1, 0, 1, 0, 1)),
        "sharpen": Operation("sharpen", 1, "sharpen", pack("<3f", radius, 0.5, 0)),
        "resize": Operation("finalscale", 0, "scale into final size", b""),
        "lut3d": Operation("lut3d", 3, "LUT 3D", pack("<512s3i12416x", b"grade.cube", LINEAR_REC2020, 0, 0)),
        "demosaic_ppg": Operation("demosaic", 4, "demosaic", pack("<if3if", 0, 0, 0, 0, 1, 0.2)),
        "agx": Operation("sigmoid", 1, "sigmoid", pack("<4fif", 1.5, 0, 100, 0.0152, 0, 100)),
        "filmicrgb": Operation("filmicrgb", 6, "filmic rgb", pack(  # its defaults, without highlight reconstruction
            "<18f11i", 18.45, -8, 4, 0, 3, 100, 100, 0, 0, 18.45, 0.01517634, 100, 4, 0.01, 1, 0, 0, 0.2,
            3, 3, 1, 0, 1, 1, 0, 0, 0, 2, 0)),
        "hazeremoval": Operation("hazeremoval", 1, "haze removal", pack("<2f", 0.2, 0.2)),
        "locallaplacian": Operation("bilat", 3, "local contrast", pack("<i4f", 1, 0.5, 0.5, 0.25, 0.5)),
        "bilateral": Operation("bilateral", 1, "surface blur", pack("<5f", radius, radius, 0.1, 0.1, 0.1)),
        "atrous": Operation("atrous", 2, "contrast equalizer", pack(  # more luma detail at every scale
            "<i61f", 3, *NODES * 5, *[0.6] * 6, *[0.5] * 12, *[0] * 12, 1)),
        "nlmeans": Operation("nlmeans", 2, "astrophoto denoise", pack("<4f", radius, 50, 0.5, 1)),
    }[case.work]]


# These change no pixel. They touch both of the pipeline's buffers, so that the timed operation has no page faults.
WARM_UP = [BALANCE._replace(parameters=pack("<4f", 1, 1, 1, 1)), input_profile(LINEAR_REC2020)]
WARM_UP_WITHOUT_OPENCL = [Operation("highlights", 4, "", pack("<i5f2i2fif", 0, 1, 0, 0, 1e6, 0, 1, 5, 0.4, 2, 0, 0))]


def history(operations: list[Operation]) -> str:
    entries = [f'<rdf:li darktable:num="{number}" darktable:operation="{entry.name}" darktable:enabled="1" '
               f'darktable:modversion="{entry.version}" darktable:params="{entry.parameters.hex()}" '
               'darktable:multi_name="" darktable:multi_priority="0"/>'
               for number, entry in enumerate(operations) if entry.parameters]
    return ('<?xml version="1.0" encoding="UTF-8"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
            '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
            '<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="5" '
            'darktable:auto_presets_applied="1" darktable:iop_order_version="2" '
            f'darktable:history_end="{len(entries)}">'
            f'<darktable:history><rdf:Seq>{"".join(entries)}</rdf:Seq></darktable:history>'
            '</rdf:Description></rdf:RDF></x:xmpmeta>')


def output_of(*command: object) -> str:
    # Huge pages, as NumPy gives the other peers.
    environment = {**os.environ, "LC_ALL": "C", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
    return subprocess.run(list(map(str, command)), env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace", check=False).stdout


@functools.cache
def version() -> str:
    return str(re.findall(r"\d+\.\d+\.\d+", output_of("darktable-cli", "--version"))[0])


@functools.cache
def core_options(driver: str) -> list[object]:
    home = Path(os.environ["XDG_CACHE_HOME"], f"darktable-{driver or 'cpu'}")
    home.mkdir(parents=True, exist_ok=True)
    settings = [f"plugins/darkroom/lut3d/def_path={files.folder()}", "resourcelevel=large",
                "plugins/lighttable/export/pixel_interpolator=lanczos3"]
    if driver:
        # It switches off a device that is a processor, unless it has settings for it already.
        device = re.sub("[^a-z0-9]", "", output_of("clinfo", "-l").partition("Device #0:")[2].split("\n")[0].lower())
        # PoCL cannot read the quoted path that it gives for its headers.
        headers = Path(str(shutil.which("darktable-cli"))).parents[1] / "share/darktable/kernels"
        settings += ["opencl=TRUE", "opencl_checksum=OFF", "dt_cpubenchmark=1",
                     f"cldevice_v4_{device}=0 0 0 16 16 128 0 0 1.0 0",
                     f"cldevice_v4_{device}_building=-cl-fast-relaxed-math -I{headers}"]
    return ["--core", "--configdir", home, "--cachedir", home, "-d", "perf", "-t", THREADS,
            *([] if driver else ["--disable-opencl"]), *(word for setting in settings for word in ("--conf", setting))]


def own_time(log: str, operation: Operation, unit: str) -> float:
    """Seconds, without the conversion to or from Lab that comes first."""
    steps = re.findall(r"^([\d.]+) \[dev_pixelpipe\] took ([\d.]+) (.*)", log, re.MULTILINE)
    conversions = re.findall(rf"colorspace transform \S+ took ([\d.]+) .*\[{operation.name} ", log)
    for (began, _, _), (ended, took, text) in zip(steps, steps[1:]):
        if found := re.search(rf"processed `{operation.title}' on (\w+)", text, re.IGNORECASE):
            if found[1] != unit:
                raise Unable(f"it ran {operation.name} on the {found[1]}")
            # Stated times are whole milliseconds. The lines' stamps are finer, but have a little more between them.
            whole = min(float(ended) - float(began), float(took) + 0.0005)
            return max(whole - sum(map(float, conversions)), 1e-5)
    raise RuntimeError(f"its log does not show {operation.name}: {log[-400:]}")


def measure(case: Case) -> Timing:
    if not shutil.which("darktable-cli"):
        raise Unable("darktable-cli is not installed")
    if case.work == "sharpen" and case.radius > WIDEST_SHARPEN:
        raise Unable("its sharpen is not that wide")
    operations = operations_for(case)
    source = files.dng(case) if case.takes_mosaic else files.pfm(case.photo, case.shape)
    sidecar, result = files.folder() / "history.xmp", files.folder() / "result.pfm"
    sidecar.write_text(history(WARM_UP + ([] if case.driver else WARM_UP_WITHOUT_OPENCL) + operations))
    entries = (" ".join(f"{value:.6f}" for value in entry) for entry in frames.cube().reshape(-1, 3).tolist())
    if case.work in ("lut3d", "develop"):
        (files.folder() / "grade.cube").write_text(f"LUT_3D_SIZE {frames.CUBE_EDGE}\n" + "\n".join(entries) + "\n")
    options = ["--icc-type", "SRGB" if case.chain[-1] == "colorout" else "LIN_REC2020"]
    if case.work == "resize":
        options += ["--hq", "true", "--width", str(case.output_shape[1])]

    def export() -> float:
        result.unlink(missing_ok=True)
        log = output_of("darktable-cli", source, sidecar, result, *options, *core_options(case.driver))
        if not result.exists():
            raise RuntimeError(f"it exported nothing: {log.strip()[-300:]}")
        seconds = sum(own_time(log, operation, "GPU" if case.driver else "CPU") for operation in operations)
        if case.work == "develop":
            seconds = float(re.findall(r"pixel pipeline processing took ([\d.]+)", log)[0])
        return seconds * 1e3

    time = least(case, export, runs=3)
    require_work(None if case.takes_mosaic else files.read_pfm(source), files.read_pfm(result))
    return version(), time
