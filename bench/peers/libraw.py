"""LibRaw's PPG interpolation alone, which lies between two of its progress reports."""
import time
from ctypes import CFUNCTYPE, c_char_p, c_int, c_void_p

from cases import Case
from peers import files, shared_library
from stopwatch import Timing, least

INTERPOLATION_STAGE = 1 << 11
PPG = 2


def measure(case: Case) -> Timing:
    raw = shared_library("raw_r")
    raw.libraw_init.restype, raw.libraw_version.restype = c_void_p, c_char_p
    path = bytes(files.dng(case))

    def develop() -> float:
        first_reports: dict[int, float] = {}

        def note(_data: int, stage: int, _step: int, _steps: int) -> int:
            first_reports.setdefault(stage, time.perf_counter())
            return 0

        handler = CFUNCTYPE(c_int, c_void_p, c_int, c_int, c_int)(note)
        state = c_void_p(raw.libraw_init(0))
        raw.libraw_set_demosaic(state, PPG)
        raw.libraw_set_progress_handler(state, handler, None)
        status = raw.libraw_open_file(state, path) or raw.libraw_unpack(state) or raw.libraw_dcraw_process(state)
        raw.libraw_close(state)
        if status:
            raise RuntimeError(f"it failed with status {status}")
        start = first_reports[INTERPOLATION_STAGE]
        return (min(moment for moment in first_reports.values() if moment > start) - start) * 1e3

    return raw.libraw_version().decode().partition("-")[0], least(case, develop)
