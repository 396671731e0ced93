"""Someone who has installed gpucompute, has some photos, and types what a page says."""
import re
import shlex
import shutil

from PIL import Image

from apply.pictures import smooth, unit, write_dng, write_pfm
from drivers.faults import Faults
from support import BUILD, ROOT
from support.installation import SANITIZED, foreign_host_settings

# What the reader puts for a word in capitals.
BLANKS = {"MODULE": "exposure", "NAME": "exposure", "COMMAND": "status", "D": "opencl", "DIR": "made", "FILE": "made",
          "FOLDER": "photos", "PHOTO": "photo.png", "PROGRAM": "true", "ARG": "", "BUILD": str(BUILD),
          "build-release": str(BUILD)}


def write_picture(path):
    Image.fromarray(smooth(320, 256)).save(path)


SAMPLES = {
    **dict.fromkeys(["jpg", "png", "tif", "webp"], write_picture),
    **dict.fromkeys(["NEF", "dng"], lambda path: write_dng(path, unit(smooth()))),
    "pfm": lambda path: write_pfm(path, unit(smooth())),
    "c": lambda path: shutil.copy(ROOT / "examples/blocking.c", path),
}


def filled_in(span):
    """With every optional part, and the first of each choice."""
    words = re.sub(r"\.\.\.|[][]|(?<=\w)(\|[\w-]+)+", "", span)
    return re.sub(r"(?<![\w$=-])[\w-]+(?![\w=])", lambda word: BLANKS.get(word[0], word[0]), words)


class Reader:
    def __init__(self, machine, prefix):
        self.machine, self.folder = machine, machine.folder / "work"
        (self.folder / "photos").mkdir(parents=True)
        write_picture(self.folder / "photos/photo.png")
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        for name in ("bench", "kernels", "tests"):
            (self.folder / name).symlink_to(ROOT / name)

        self.faults = Faults(machine)
        self.faults.pose(name="Radeon")
        machine.daemon = prefix / "bin/gpucomputed"
        machine.env.update(PATH=f"{prefix}/bin:/usr/bin:/bin", GPC_BUILD=str(BUILD), CMAKE_PREFIX_PATH=str(prefix),
                           PKG_CONFIG_PATH=str(next(prefix.rglob("gpucompute.pc")).parent))
        machine.env["ASAN_OPTIONS"] += ":intercept_tls_get_addr=0"  # as in tests/apply
        if SANITIZED:  # a program that links the library must then be too
            compiler = self.folder.parent / "bin/cc"
            compiler.parent.mkdir()
            compiler.write_text('#!/bin/sh\nexec /usr/bin/cc -fsanitize=address,undefined "$@"\n')
            compiler.chmod(0o755)
            settings = shlex.join(f"{name}={value}" for name, value in foreign_host_settings(machine).items())
            compiler.with_name("gegl").write_text(f'#!/bin/sh\nexec env {settings} /usr/bin/gegl "$@"\n')
            compiler.with_name("gegl").chmod(0o755)
            machine.env["PATH"] = f"{compiler.parent}:{machine.env['PATH']}"

    def types(self, script, **options):
        """Runs the script, after making the files that it reads and the fault that it reports."""
        mentions = re.findall(r"(-o |> ?)?(?<![\w/.*-])(\w[\w-]*\.(\w+))\b", script)
        for written, name, extension in dict((mention[1], mention) for mention in reversed(mentions)).values():
            if not written and extension in SAMPLES:
                SAMPLES[extension](self.folder / name)
        if wanted := re.search(r"gpuctl report (\w+) --reproducer", script):
            self.faults.add("fail", at="build", module=wanted[1], status=-11, log="error")
            self.machine.gpuctl("cache", "clear")
            self.machine.gpuctl("verify", wanted[1], status=1)
        return self.machine.run("bash", "-eo", "pipefail", "-c", script, cwd=self.folder, **options)
