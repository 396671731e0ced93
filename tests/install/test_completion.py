"""Each shell, on a terminal, completes what is typed before a tab."""
import shutil

import pexpect
import pytest

from support import Machine
from support.machine import ROOT

SCRIPTS = ROOT / "client/completion"
# How to start the shell, and what to type first.
SHELLS = {
    "bash": (["--norc"], f"source /usr/share/bash-completion/bash_completion; source '{SCRIPTS}/gpuctl.bash'"),
    "zsh": (["--no-rcs"], "fpath=($HOME $fpath); autoload compinit; compinit -u; bindkey -e"),
    "fish": (["--no-config"], f"source '{SCRIPTS}/gpuctl.fish'"),
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("completion"), drivers=["pocl"], env={"TERM": "dumb"}) as machine:
        machine.start_service()
        (machine.folder / "holiday photo.jpg").touch()
        shutil.copy(SCRIPTS / "gpuctl.zsh", machine.folder / "_gpuctl")
        yield machine


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, served):
    """Types `gpuctl` and the keys, and gives the words that the line then holds, joined by "|"."""
    options, setup = SHELLS[request.param]
    with pexpect.spawn(request.param, options, env=served.env, cwd=served.folder, encoding="utf-8", timeout=120,
                       dimensions=(50, 500)) as shell:
        shell.sendline(f"{setup}; printf '%s-%s\\n' set up")
        shell.expect_exact("set-up")

        def type_keys(keys):
            shell.send(f"gpuctl {keys}\x01env printf '<%s>' \r")  # a shell's own may write word by word
            shell.expect(r"<gpuctl><(.*)>")
            return shell.match[1].replace("><", "|")

        yield type_keys


@pytest.mark.parametrize("keys, words", [
    ("disa\tliq\t--unt\t", "disable|liquify|--until-change"),
    ("cache wa\t", "cache|warm"),
    ("apply holi\t-m expo\t-o holi\t", "apply|holiday photo.jpg|-m|exposure|-o|holiday photo.jpg"),
    ("apply -m sharpen:si\t2,am\t1", "apply|-m|sharpen:sigma=2,amount=1"),
    ("bench --module=demosaic_ppg:pattern=gb\t--js\t", "bench|--module=demosaic_ppg:pattern=gbrg|--json"),
    ("apply -m blendop:with=holi\t", "apply|-m|blendop:with=holiday photo.jpg"),
    ("why liquify --device op\t", "why|liquify|--device|opencl"),
])
def test_a_tab_completes_commands_options_modules_parameters_and_files(complete, keys, words):
    assert complete(keys) == words


def test_a_tab_completes_a_devices_id(served, complete):
    device = next(device["id"] for device in served.gpuctl_json("devices") if device["backend"] == "opencl")
    assert complete(f"verify -d {device[:3]}\t") == f"verify|-d|{device}"
    assert complete(f"verify --device={device[:-1]}\t") == f"verify|--device={device}"
