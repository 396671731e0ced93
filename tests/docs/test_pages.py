"""Every command in the docs works, and every link leads somewhere."""
import os
import re
import signal
import subprocess

import pytest

from docs.elsewhere import RUN_BY, is_run_here, runner_of
from docs.pages import FENCED, PAGES, block_lines, spans
from docs.reader import Reader, filled_in
from support import BUILD, ROOT, wait_until

SPANS = sorted({span for page in PAGES for span in spans(page)})
COMMANDS = sorted({*SPANS, *(line for page in PAGES for line in block_lines(page))})

# They time things, or compile every module.
SLOW = re.compile(r"^(bench/|tests/soak/|gpuctl (doctor|verify|cache warm)$)")
# What keeps a benchmark short, after its documented arguments.
SHORTER = {"gpuctl bench": "--size 64x64 -m exposure", "bench/apply.py": "cold --runs 1",
           "bench/detection.py": "--size 600x400 --trials 1 --runs 1 exposure"}
# These only name a command, which would need an argument.
MENTION = re.compile(r"gpuctl (apply|compare|disable|enable|why|log|run|cache)( --[a-z-]+)?")


def case(name, commands):
    return pytest.param(name, id=str(name), marks=[pytest.mark.full] * any(map(SLOW.search, commands)))


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True, capture_output=True)
    return folder


@pytest.fixture
def reader(make_machine, prefix):
    return Reader(make_machine(drivers=["pocl"], shared_cache=False), prefix)


@pytest.mark.parametrize("page", [case(page, block_lines(page)) for page in PAGES
                                  if any(map(is_run_here, block_lines(page)))])
def test_the_blocks_of_a_page_work_in_their_order(reader, page):
    reader.machine.start_service()
    reader.types("\n".join(filter(is_run_here, block_lines(page))))


def test_the_examples_of_the_man_page_work(reader, prefix):
    """It holds each command's --help too."""
    text = reader.types(f"MANWIDTH=200 man --local-file {prefix}/share/man/man1/gpuctl.1").stdout
    examples = re.findall(r"^ {9,}(gpuctl [a-z]+ [^A-Z\[\n][^\[\n]*)$", text, re.M)
    assert len(examples) >= 5
    examples = [example for example in examples if "darktable" not in example]  # tests/layer starts that
    for example in sorted(examples, key=lambda example: example.split()[1]):  # jobs before rules and faults
        reader.types(example)


@pytest.mark.parametrize("span", [case(span, [span]) for span in SPANS if is_run_here(span)])
def test_a_command_in_the_text_works(reader, span):
    machine = reader.machine
    if span.startswith("gpucomputed "):
        machine.start_bus()
        daemon = machine.spawn("bash", "-c", f"exec {span.rstrip('& ')}")
        wait_until(lambda: "serves" in machine.log or daemon.poll() is not None)
        assert daemon.poll() is None
    elif MENTION.fullmatch(span):
        command, _, option = span.partition(" --")
        assert f"--{option}" in reader.types(f"{command} --help").stdout
    elif span.startswith("gpuctl monitor"):
        machine.start_service()
        monitor = machine.spawn("bash", "-c", f"exec {span}", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        with monitor.stdout:
            assert monitor.stdout.readline()
            monitor.send_signal(signal.SIGINT)
            assert monitor.wait(60) in (0, -signal.SIGINT)
    else:
        if span.startswith("gpuctl jobs"):
            machine.start_service()
        shorter = [words for start, words in SHORTER.items() if span.startswith(start)]
        reader.types(" ".join([filled_in(span), *shorter]), timeout=3600)


def test_the_scripts_that_only_the_full_run_waits_for_exist_and_are_executable():
    scripts = {command.split()[0] for command in COMMANDS if command.startswith(("bench/", "tests/soak/"))}
    assert scripts and [script for script in scripts if not os.access(ROOT / script, os.X_OK)] == []


@pytest.mark.parametrize("command", list(filter(runner_of, COMMANDS)))
def test_another_test_runs_what_needs_root_or_systemd(command):
    file, words = runner_of(command)
    assert words in (ROOT / file).read_text()


def test_each_such_command_is_still_in_the_docs():
    plain = [command.partition(" #")[0].strip() for command in COMMANDS]
    assert [pattern for pattern in RUN_BY if not any(re.fullmatch(pattern, command) for command in plain)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_lead_to_files_and_headings_that_exist(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", (ROOT / page).read_text()))
    targets = [((ROOT / page).parent / (path or page.name), anchor) for path, anchor in links]
    assert [(path, anchor) for path, anchor in targets
            if not path.exists() or (anchor and anchor not in anchors(path))] == []


def test_the_readme_links_every_page_of_the_manual():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES if page.parts[0] == "docs" and f"]({page}" not in readme] == []
