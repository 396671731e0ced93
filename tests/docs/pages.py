"""The commands that the Markdown pages show.

A command is a line of a ```sh block, a line after "$ " in a ```console block, or a span of code in the text that gives
arguments to one of PROGRAMS or to a script of this tree. Whatever is not meant to be run belongs in a ```text block.
"""
import re

from support import ROOT

PAGES = [page.relative_to(ROOT) for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"),
                                                    *ROOT.glob("examples/**/*.md")])]
PROGRAMS = ("gpuctl gpucomputed sudo systemctl journalctl systemd-analyze busctl apt-get dpkg-buildpackage cmake ctest "
            "cc man pkg-config gegl nvidia-modprobe").split()
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def block_lines(page):
    """In the page's order."""
    lines = []
    for language, text in FENCED.findall((ROOT / page).read_text()):
        joined = text.replace("\\\n", " ").splitlines()
        if language == "sh":
            lines += joined
        elif language == "console":
            lines += [line[2:] for line in joined if line.startswith("$ ")]
    return lines


def is_command(span):
    words = re.sub(r"^(\w+=\S* +)*", "", span).split()
    is_script = words and re.fullmatch(r"\./run|(bench|scripts|tests|examples|dbus)/[\w/]+(\.py)?", words[0])
    return len(words) > 1 and bool(words[0] in PROGRAMS or is_script)


def spans(page):
    text = FENCED.sub("", (ROOT / page).read_text())
    found = (" ".join(span.replace("\\|", "|").split()) for span in re.findall(r"`([^`]+)`", text))
    return [span for span in found if is_command(span)]
