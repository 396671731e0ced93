"""gpuctl log and gpuctl report."""
import getpass
import re
import socket

import numpy as np
from PIL import Image

from client.reading import words


def test_log_shows_a_real_compilers_words_and_the_lines_they_point_to(gpu_machine):
    gpu_machine.faults.add("mangle", at="source", module="exposure", find="get_global_id(0)", replace="oops")
    assert "build-failed" in gpu_machine.gpuctl("verify", "exposure", status=1).stdout
    text = gpu_machine.gpuctl("log", "exposure").stdout
    assert "Build options: -cl-denorms-are-zero" in text and "undeclared identifier 'oops'" in text
    assert re.search(r"^  \| > +\d+ .*get_global_id\(0\)", text, re.MULTILINE), text
    [entry] = gpu_machine.gpuctl_json("log", "exposure", "--source")
    assert "exposure_" in entry["source"]
    assert "no picture" in gpu_machine.gpuctl("log", "exposure", "--picture", "x.png", status=1).stderr


def test_wrong_pixels_get_a_picture_and_a_reproducer_that_needs_only_opencl(gpu_machine):
    machine = gpu_machine
    machine.faults.add("spoil", module="exposure", x=4, y=2, width=6, height=3)
    machine.gpuctl("verify", "exposure", status=1)
    text = words(machine.gpuctl("log", "exposure", "--picture", "wrong.png"))
    assert re.search(r"by up to 0\.25, in 6x3 at 4,2", text) and "XXX" in text
    expected, got, difference = np.split(np.asarray(Image.open(machine.folder / "wrong.png")), 3, axis=1)
    marked = np.argwhere(difference[..., 0] > 0)
    assert (*marked.min(0), *marked.max(0)) == (2, 4, 4, 9)
    assert (expected[5:] == got[5:]).all()

    assert "the attached folder exposure-pocl-0" in machine.gpuctl("report", "--reproducer", "bug").stdout
    folder = machine.folder / "bug/exposure-pocl-0"
    command = re.search(r"^    (cc .* &&) ", (folder / "README.md").read_text(), re.MULTILINE)[1]
    machine.run("sh", "-c", f"{command} ./reproduce", cwd=folder, env={"OPENCL_LAYERS": None})
    assert "File exists" in machine.gpuctl("report", "--reproducer", "bug", status=1).stderr


def test_a_fault_in_alpha_alone_shows_in_the_picture(gpu_machine):
    gpu_machine.faults.add("spoil", module="exposure", kernel="unpack", x=4, y=2, width=6, height=3)
    gpu_machine.gpuctl("verify", "exposure", status=1)
    gpu_machine.gpuctl("log", "exposure", "--picture", "wrong.png")
    difference = np.split(np.asarray(Image.open(gpu_machine.folder / "wrong.png")), 3, axis=1)[2]
    colours, alpha = np.split(difference[..., 0], 2)
    marked = np.argwhere(alpha > 0)
    assert not colours.any() and (*marked.min(0), *marked.max(0)) == (2, 4, 4, 9)


def test_a_report_holds_no_name_home_or_note_and_no_markup_from_a_driver(gpu_machine):
    machine = gpu_machine
    secrets = [str(machine.folder), getpass.getuser(), "alice", socket.gethostname(), "my wedding"]
    machine.env["USER"] = "alice"
    machine.faults.pose(name="A | <b>GPU</b>")
    log = "```\n" + " ".join(secrets[:-1]) + " malice"
    machine.faults.add("fail", at="build", module="exposure", status=-11, log=log)
    machine.gpuctl("disable", "exposure", "--reason", secrets[-1])
    machine.gpuctl("verify", "exposure", status=1)

    markdown = machine.gpuctl("report", "--reproducer", "bug").stdout
    assert "\n    ```\n    ~ USER USER HOST malice\n" in markdown and r"| A \| \<b\>GPU\</b\> |" in markdown
    assert "exposure is disabled on all OpenCL devices" in markdown and "build-failed" in markdown
    files = [path.read_text() for path in machine.folder.glob("bug/*/*") if path.name != "program.cl"]
    for text in [markdown, machine.gpuctl("report", "--json").stdout, *files]:
        assert not [secret for secret in secrets if re.search(rf"(?<!\w){re.escape(secret)}(?!\w)", text)]


def test_there_is_no_reproducer_without_a_failure(machine):
    assert "nothing to reproduce" in machine.gpuctl("report", "--reproducer", "bug", status=1).stderr
    assert not (machine.folder / "bug").exists()
