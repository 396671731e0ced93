"""libgpucompute, through the C scenarios in library/ and through programs built against an installation."""
import re
import subprocess
from pathlib import Path

import pytest

from support import BUILD, ROOT, Machine
from support.installation import SANITIZER_FLAGS

PROGRAM = BUILD / "tests/library_scenarios"
SCENARIOS = {source.stem: re.findall(r"^SCENARIO\((\w+)\)", source.read_text(), re.MULTILINE)
             for source in sorted(Path(__file__).parent.glob("library/*.c"))}
NEEDS_A_SERVICE = "while_the_service_is_away_calls_fail_clearly"
COMMA_LOCALE = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'


@pytest.fixture
def machine(make_machine, scenario):
    machine = make_machine(drivers=["pocl"] if "device" in scenario else [])
    if "locale" in scenario:
        (machine.folder / "source").write_text(COMMA_LOCALE)
        machine.run("localedef", "-c", "-i", "source", "./comma", status=None)  # it warns of the other categories
        machine.env.update(LOCPATH=str(machine.folder), LC_NUMERIC="comma")
        machine.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # glibc's newlocale() leaks its copy of LOCPATH
    return machine


@pytest.mark.parametrize("scenario", [name for name in sum(SCENARIOS.values(), []) if name != NEEDS_A_SERVICE])
def test_on_a_private_broker(machine, scenario):
    machine.run(PROGRAM, scenario)


@pytest.mark.parametrize("scenario", SCENARIOS["events"] + SCENARIOS["lifetime"])
def test_on_the_session_service(machine, scenario):
    service = machine.start_service()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with machine.spawn(PROGRAM, scenario, **pipes) as program:
        for wish in program.stdout:
            if wish == "restart\n":
                service.kill()
            if wish == "stop\n":
                service.stop()
            else:
                service = machine.start_service()
            print(file=program.stdin, flush=True)
    assert program.returncode == 0


def test_only_the_declared_functions_are_exported_and_each_has_a_version():
    header = (ROOT / "client/include/gpucompute.h").read_text()
    declared = set(re.findall(r"^(?!typedef)\w[\w *]*?\b(gpc_\w+)\(", header, re.MULTILINE))
    listing = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "lib/libgpucompute.so.0"], text=True)
    exported = {line.split()[-1] for line in listing.splitlines() if line.split()[1] != "A"}
    assert exported == {f"{name}@@GPUCOMPUTE_0.1" for name in declared}
    assert "glib" not in subprocess.check_output(["readelf", "-d", BUILD / "lib/libgpucompute.so.0"], text=True)


@pytest.fixture(scope="module")
def build_and_run(tmp_path_factory):
    """Builds a program with pkg-config alone, against an installation off the loader's path, and runs it."""
    with Machine(tmp_path_factory.mktemp("installed")) as machine:
        prefix = machine.folder / "my prefix"
        machine.run("cmake", "--install", BUILD, "--prefix", prefix)
        machine.env["PKG_CONFIG_PATH"] = str(next(prefix.glob("**/gpucompute.pc")).parent)

        def build_and_run(compiler, source, **options):
            flags = machine.run("pkg-config", "--cflags", "--libs", "gpucompute").stdout.strip()
            command = f'{compiler} -Wall -Wextra -pedantic -Werror {SANITIZER_FLAGS} "$0" -o program {flags}'
            machine.run("sh", "-c", command, source)
            return machine.run("./program", **options)

        yield build_and_run


@pytest.mark.parametrize("compiler", ["cc -std=c99", "c++ -x c++ -std=c++11"])
def test_an_example_builds_with_pkg_config_as_c_and_as_cxx(build_and_run, compiler):
    assert build_and_run(compiler, ROOT / "examples/blocking.c").stdout == "0.5 became 1 on cpu\n"


@pytest.mark.parametrize("bus, words", [("sesion", "GPUCOMPUTE_BUS must be"), ("system", "cannot reach the system")])
def test_a_failed_connection_says_why(build_and_run, bus, words):
    assert words in build_and_run("cc", ROOT / "examples/blocking.c", env={"GPUCOMPUTE_BUS": bus}, status=1).stderr
