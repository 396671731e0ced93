"""The harnesses and their seeds. seeds/NAME.txt holds those of NAME.c, with an empty line between them."""
import os
import tempfile
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
NAMES = sorted(path.stem for path in FOLDER.glob("*.c"))
# Leaks are looked for once, at the exit. The harnesses limit an input's processor time themselves.
OPTIONS = ["-max_len=4096", "-detect_leaks=0", "-timeout=3600", "-rss_limit_mb=4096", "-malloc_limit_mb=1000000",
           "-print_final_stats=1"]


def write_seeds(name, corpus):
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = (FOLDER / "seeds" / f"{name}.txt").read_bytes().removesuffix(b"\n").split(b"\n\n")
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    return [corpus / f"seed-{number}" for number in range(len(seeds))]


def scratch_folder():
    """In memory, since most inputs become files."""
    return tempfile.TemporaryDirectory(dir="/dev/shm")


def environment(scratch):
    """An allocation of over 512 MiB fails, as on a small machine."""
    memory = "allocator_may_return_null=1:max_allocation_size_mb=512:malloc_context_size=6"
    return {"PATH": os.environ["PATH"], "TMPDIR": str(scratch), "G_SLICE": "always-malloc", "OMP_NUM_THREADS": "1",
            "ASAN_OPTIONS": f"{memory}:handle_abort=1", "UBSAN_OPTIONS": "print_stacktrace=1",
            "LLVM_PROFILE_FILE": "/dev/null"}
