"""What the compiler and the driver say about each module's kernels."""
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from modules.subject import KERNELS, NAMES
from support import BUILD


def declared(folder, macro):
    """(file name, line, kernel) for each use of the macro."""
    return [(path.name, number, match[1]) for path in sorted(folder.glob("*.cl"))
            for number, line in enumerate(path.read_text().splitlines(), 1)
            if (match := re.match(rf"{macro}\((\w+),", line))]


@pytest.mark.parametrize("folder", [name for name in [*NAMES, "lib"] if declared(KERNELS / name, "KERNEL")])
def test_the_compiler_vectorises_every_kernel(folder, tmp_path):
    kernels = declared(KERNELS / folder, "KERNEL")
    report = ""
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.parent != KERNELS / folder or "-march=x86-64-v3" not in entry["command"]:
            continue
        if "--param" not in entry["command"]:
            break
        if any(f'"{file}"' in source.read_text() for file, _, _ in kernels):
            words = shlex.split(entry["command"])
            flags = [word for word in words[1:words.index("-o")] if "sanitize" not in word]
            report += subprocess.run([words[0], *flags, "-O3", "-fopt-info-vec-optimized", "-S", "-o", tmp_path / "s",
                                      source], capture_output=True, text=True, check=True).stderr
            report += "\n"
    if not report:
        pytest.skip("this needs a build for AVX2 by GCC")
    scalar = [name for file, line, name in kernels
              if not re.search(rf"/{file}:{line}:\d+: optimized: loop vectorized using 32 byte", report)]
    assert not scalar


def named_in_analysis(module):
    """analyse() never runs on a device."""
    body = re.search(r"^static void analyse\(.*?^}", (KERNELS / module / "module.c").read_text(), re.S | re.M)
    return {f"{module}_{kernel}" for kernel in re.findall(r"&(\w+)", body[0] if body else "")}


def test_the_self_test_passes_and_reaches_every_kernel(make_machine, tmp_path):
    trace = tmp_path / "trace"
    machine = make_machine(drivers=["pocl"], env={"POCL_TRACING": "text", "POCL_TRACING_OPT": trace})
    results = machine.connect().verify(device="opencl")
    machine.stop()
    assert sorted(result["module"] for result in results) == NAMES
    assert [result for result in results if not result["ok"]] == []

    launched = set(re.findall(r"name=(\w+)", trace.read_text()))
    own = {f"{name}_{kernel}" for name in NAMES for _, _, kernel in declared(KERNELS / name, "KERNEL")}
    assert own - launched - set().union(*map(named_in_analysis, NAMES)) == set()
    shared = [kernel for _, _, kernel in declared(KERNELS / "lib", "(?:SCHEDULED_|LOOPING_)?KERNEL")]
    unused = [kernel for kernel in shared if not any(f"{name}_{kernel}" in launched for name in NAMES)]
    assert unused == ["unpack", "pack"]  # the host's work where memory is shared; tests/drivers has a dedicated GPU
