"""Unmodified darktable-cli, with OpenCL on rusticl.

$GPC_DARKTABLES may name further releases, separated by colons: folders with bin/darktable-cli and, below them, its
plug-ins, as fetch-darktable makes them.
"""
import functools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from struct import pack

import numpy as np
from scipy import ndimage
from skimage import data

from apply.pictures import read_pfm, srgb_decode, write_dng
from layer.running import RUN

PREFIXES = ["/usr", *filter(None, os.environ.get("GPC_DARKTABLES", "").split(":"))]
# How far an export may lie from one made on the CPU: a tenth of an 8-bit step. Healthy OpenCL is about 1e-4 away.
CLOSE = 4e-4


def demosaic(method):
    return 4, pack("<if3if", 0, 0, 0, method, 1, 0.2)


ONE_WARP = pack("<4i3bx8f2i4f", 1, 0, 0, 0, -1, 0, -1, 90, 60, 130, 80, 140, 60, 0, 0.75, 0, 0, 0, 0, 0, 0)
# Where the defaults do nothing: the version of the parameters' layout, and the parameters.
SETTINGS = {
    "exposure": (6, pack("<i4fi", 0, 0, 0.7, 50, -4, 0)),
    "liquify": (1, ONE_WARP.ljust(100 * len(ONE_WARP), b"\0")),
    "flip": (2, pack("<i", 5)),
    "crop": (1, pack("<4f2i", 0.1, 0.1, 0.9, 0.9, 0, 0)),
    "bilat": (3, pack("<i4f", 0, 20, 20, 1, 0.5)),  # on the bilateral grid
    "demosaic": demosaic(0),  # PPG, whose CPU and OpenCL code agree
    "highlights": (2, pack("<i4f", 0, 1, 0, 0, 1)),  # clipped
    "lut3d": (3, pack("<512s3i12416x", b"table.cube", 4, 0, 0)),
}
# Normal blending at 60% in scene-referred RGB, through a feathered and blurred mask on the input's grey.
BLENDING = pack("<IiIffIiIfIffff3I", 1 | 4, 4, 0x18, 0, 60, 0, 0, 1, 4, 5, 2, 0, 0, 0, 0, 0, 0)
BLENDING += pack("<4f", 0, 0.1, 0.3, 0.6) + pack("<4f", 0, 0, 1, 1) * 15 + bytes(16 * 4 + 20 + 12)
# Before demosaicing: 90% everywhere.
RAW_BLENDING = pack("<IiIff", 1, 1, 0x18, 0, 90) + BLENDING[20:]


def scene(scale=1):
    photo = ndimage.gaussian_filter(data.astronaut()[:256, 64:448] / 255, (1.5, 1.5, 0))
    return srgb_decode(photo[::2 // scale, ::2 // scale]) * 0.6 + 0.03


class Export:
    """`pictures` by name, and what darktable's own log says of each: `runs` of (op, "CPU" or "GPU"), and `kernels`."""

    def __init__(self, darktable, result):
        self.log, self.stderr = result.stdout, result.stderr
        self.pictures = {path.stem: read_pfm(path) for path in darktable.exports.glob("*.pfm")}
        names = re.findall(r"exported to `.*/(.*)\.pfm'", self.log + self.stderr)
        parts = dict(zip(names, self.log.split("[dev_process_export]")))
        self.runs = {name: [(darktable.ops_by_label.get(label, label), place)
                            for label, place in re.findall(r"processed `([^']+)' on (CPU|GPU)", part)]
                     for name, part in parts.items()}
        self.kernels = {name: set(re.findall(r"seconds in (\w+)$", part, re.MULTILINE)) for name, part in parts.items()}

    def on(self, place, name=None):
        return {op for photo, runs in self.runs.items()
                for op, where in runs if where == place and name in (None, photo)}

    def distance(self, other, name="photo"):
        ours, theirs = self.pictures[name], other.pictures[name]
        assert theirs.std() > 0.01 and np.isfinite(theirs).all(), f"{name} is no picture to compare with"
        return float(np.nan_to_num(np.abs(ours - theirs), nan=np.inf).max())


class Darktable:
    def __init__(self, machine, prefix="/usr"):
        self.machine, self.cli = machine, Path(prefix, "bin/darktable-cli")
        self.plugins = next(path for pattern in ("lib*/*", "lib*", "usr/lib/*")
                            for path in Path(prefix).glob(f"{pattern}/darktable/plugins"))
        self.data = next(Path(prefix).glob("share/darktable"), None) or Path(prefix, "usr/share/darktable")
        self.photos, self.exports = machine.folder / "photos", machine.folder / "exports"
        machine.env["OMP_WAIT_POLICY"] = "passive"
        self.photos.mkdir()
        corners = (f"{red * 0.8} {green} {blue}\n" for blue in (0, 1) for green in (0, 1) for red in (0, 1))
        (machine.folder / "table.cube").write_text("LUT_3D_SIZE 2\n" + "".join(corners))
        self.is_old = b"cldevice_v4_" in (self.plugins.parent / "libdarktable.so").read_bytes()
        platform, device = re.findall(r"#0: (.*)", machine.run("clinfo", "-l").stdout)
        name = device if self.is_old else platform + device.split(" (")[0]
        self.key = f"cldevice_v{4 if self.is_old else 5}_" + re.sub(r"[^a-z0-9]", "", name.lower())

    @functools.cached_property
    def opencl_modules(self):
        return sorted(path.stem[3:] for path in self.plugins.glob("lib*.so") if b"\0process_cl\0" in path.read_bytes())

    @functools.cached_property
    def _asked(self):
        """Debian's own release is asked for its modules' titles and defaults."""
        answer = self.machine.run(sys.executable, Path(__file__).with_name("darktable_modules.py"), self.plugins)
        return json.loads(answer.stdout.splitlines()[-1])

    @functools.cached_property
    def ops_by_label(self):
        """The log of 4.2 has titles, and later ones have ops. clahe, which is obsolete, has the title of bilat."""
        return {module["title"]: op for op, module in self._asked.items() if op != "clahe"} if self.is_old else {}

    def _defaults(self, op):
        """Since 4.4, empty parameters stand for the defaults, given the version that the plug-in states."""
        if self.is_old:
            defaults = bytes.fromhex(self._asked[op]["defaults"])
            if op == "denoiseprofile":  # its noise model is left to the camera's profile
                defaults = defaults[:32] + pack("<6f", *[1e-4] * 3, *[1e-6] * 3) + defaults[56:]
            return self._asked[op]["version"], defaults
        code = subprocess.check_output(["objdump", "--disassemble=dt_module_mod_version", self.plugins / f"lib{op}.so"])
        return int(re.search(rb"mov.*[$#]0x(\w+)", code)[1], 16), b""

    def add_photo(self, *ops, name="photo", blended=(), scale=1, gain=1, pattern="rggb", **settings):
        """A raw file with these modules in its history. A `gain` of 4 blows its highlights."""
        entries, ops = [], list(dict.fromkeys(["demosaic", *ops]))
        for number, op in enumerate(ops):
            version, parameters = settings.get(op) or SETTINGS.get(op) or self._defaults(op)
            mask = RAW_BLENDING if op == "highlights" else BLENDING
            blending = f'darktable:blendop_version="11" darktable:blendop_params="{mask.hex()}"' * (op in blended)
            entries.append(f'<rdf:li darktable:num="{number}" darktable:operation="{op}" darktable:enabled="1" '
                           f'darktable:modversion="{version}" darktable:params="{parameters.hex()}" '
                           f'darktable:multi_name="" darktable:multi_priority="0" {blending}/>')
        write_dng(self.photos / f"{name}.dng", scene(scale) * gain, pattern)
        (self.photos / f"{name}.dng.xmp").write_text(
            '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
            '<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:xmp_version="5" '
            f'darktable:auto_presets_applied="1" darktable:iop_order_version="2" darktable:history_end="{len(ops)}">'
            f'<darktable:history><rdf:Seq>{"".join(entries)}</rdf:Seq></darktable:history>'
            '</rdf:Description></rdf:RDF></x:xmpmeta>')

    def keep_photos(self, names):
        """Leaves all others out of later exports."""
        shelf = self.machine.folder / "shelf"
        shelf.mkdir(exist_ok=True)
        for path in [*self.photos.iterdir(), *shelf.iterdir()]:
            path.rename((self.photos if path.name.split(".")[0] in names else shelf) / path.name)

    def break_kernels(self, *files):
        """The options under which these kernel files do not compile."""
        share, copy = self.data, self.machine.folder / "data"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(share / "kernels", copy / "kernels")
        for path in set(share.iterdir()) - {share / "kernels"}:
            (copy / path.name).symlink_to(path)
        for file in files:
            with open(copy / "kernels" / file, "a") as source:
                source.write("\nkernel void broken(void) { no_such_name = 1; }\n")
        return "--datadir", copy

    def command(self, *options, asynchronous=0, size=()):
        """Exports every photo. darktable leaves out a device that is a processor unless it has settings for it."""
        shutil.rmtree(self.exports, ignore_errors=True)
        self.exports.mkdir()
        home = self.machine.folder / "darktable"
        settings = ["opencl=TRUE", "opencl_checksum=OFF", "dt_cpubenchmark=1", "clplatform_rusticl=TRUE",
                    "clplatform_other=TRUE", f"plugins/darkroom/lut3d/def_path={self.machine.folder}",
                    f"{self.key}=0 0 0 16 16 128 {asynchronous} 0 1.0 0 0.25"]
        return [self.cli, self.photos, self.exports / "$(FILE_NAME)", "--out-ext", "pfm", *size, "--core",
                "--configdir", home, "--cachedir", home, "-d", "opencl", "-d", "perf",
                *(word for setting in settings for word in ("--conf", setting)), *options]

    def export(self, *options, through=RUN, status=0, env=None, **settings):
        command = self.command(*options, **settings)
        return Export(self, self.machine.run(*through, *command, status=status, env=env, timeout=3600))

    def export_alone(self, *options, **settings):
        return self.export(*options, through=(), **settings)

    def export_on_cpu(self, **settings):
        return self.export_alone("--disable-opencl", **settings)
