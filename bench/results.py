"""The results file: a JSON line for each measurement, of which the last for a case and a contender counts."""
import dataclasses
import json
from pathlib import Path
from typing import Any

from cases import FIXED_FORMAT_PEERS, WORKS, Case

Result = dict[str, Any]


def case_for(case: Case, contender: str) -> Case:
    """The case whose result stands for this one."""
    return dataclasses.replace(case, sample="f32") if contender in FIXED_FORMAT_PEERS else case


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.known: dict[Case, dict[tuple[str, str], Result]] = {}
        for line in path.read_text().splitlines() if path.exists() else []:
            self.remember(json.loads(line))

    def remember(self, result: Result) -> None:
        self.known.setdefault(Case(**result["case"]), {})[result["contender"], result["build"]] = result

    def add(self, result: Result) -> None:
        self.remember(result)
        with self.path.open("a") as file:
            print(json.dumps(result), file=file)

    def has(self, case: Case, contender: str, build: str) -> bool:
        return (contender, build) in self.known.get(case, {})

    def fastest(self, case: Case, *contenders: str) -> Result | None:
        timed = [result for contender in contenders
                 for result in self.known.get(case_for(case, contender), {}).values()
                 if result["contender"] == contender and "ms" in result]
        return min(timed, key=lambda result: result["ms"]) if timed else None

    def ms(self, case: Case, contender: str) -> float | None:
        result = self.fastest(case, contender)
        return result["ms"] if result else None

    def fastest_peer(self, case: Case) -> Result | None:
        return self.fastest(case, *WORKS[case.work].peers.split())
