"""The build under test, installed and then moved, for programs and modules that are built as outsiders build them."""
import os
import subprocess

from .machine import BUILD

SANITIZED = "GPC_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
SANITIZER_FLAGS = "-fsanitize=address,undefined" if SANITIZED else ""


def foreign_host_settings(machine):
    """The environment in which a program that is not ours can load our plug-in. Its leaks are its own."""
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    return {"LD_PRELOAD": runtime, "ASAN_OPTIONS": machine.env["ASAN_OPTIONS"] + ":detect_leaks=0"} if SANITIZED else {}


def cmake(*arguments, status=0, env=None):
    result = subprocess.run(["cmake", *map(str, arguments)], env={**os.environ, **(env or {})}, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert (result.returncode != 0) == (status != 0), result.stdout
    return result.stdout


class Installation:
    def __init__(self, folder):
        cmake("--install", BUILD, "--prefix", folder / "first place")
        self.prefix = (folder / "first place").rename(folder / "moved prefix")
        self.modules = next(self.prefix.glob("**/gpucompute/modules"))

    def configure(self, source, build, *options, status=0):
        return cmake("-S", source, "-B", build, "-GNinja", f"-DCMAKE_PREFIX_PATH={self.prefix}",
                     f"-DCMAKE_EXE_LINKER_FLAGS={SANITIZER_FLAGS}", *options, status=status)

    def build(self, source, build, *options):
        self.configure(source, build, *options)
        cmake("--build", build, "--parallel", 2)
        return build
