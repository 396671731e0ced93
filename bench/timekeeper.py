"""Times contenders for compare.py, which starts one of these for each Python environment and OpenCL driver.

It reads a JSON line with a case and a contender, and answers with a line that has "version" and "ms", or "unable".
"""
import importlib
import json
import os
import sys

import ours
from cases import Case
from stopwatch import Unable


def answer(case: Case, contender: str) -> dict[str, object]:
    try:
        version, time = (ours.CONTENDERS.get(contender) or importlib.import_module(f"peers.{contender}").measure)(case)
    except (Unable, ImportError) as reason:
        return {"unable": str(reason)}
    except RuntimeError as fault:
        if contender in ours.CONTENDERS or not case.driver:
            raise
        return {"unable": f"on this driver {fault}"}
    return {"version": version, "ms": time}


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints is no answer
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(answer(Case(**request["case"]), request["contender"])), file=answers, flush=True)


if __name__ == "__main__":
    main()
