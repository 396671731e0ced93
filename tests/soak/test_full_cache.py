"""The disk that holds compiled kernels and evidence has no room left."""
import pytest

from drivers.stage import ALONE, CULPRIT, DEVICE
from support.disk import SmallDisk


@pytest.fixture
def staged(make_stage):
    stage = make_stage()
    disk = SmallDisk(stage.machine)
    stage.machine.env["XDG_CACHE_HOME"] = str(disk.path)
    return stage, disk


@pytest.mark.parametrize("pages", [0, 3])
def test_a_full_disk_costs_only_time_and_keeps_no_part_of_a_binary(staged, pages):
    stage, disk = staged
    disk.leave_pages(pages)
    assert stage.start().run(ALONE) == [DEVICE]
    assert list(disk.path.glob("gpucompute/programs/*")) == []

    disk.leave_pages(1000)
    assert stage.restart().run(ALONE) == [DEVICE]
    assert [entry["module"] for entry in stage.client.call("Manager1.ListCache", "s", "all")["entries"]] == ALONE


def test_wrong_pixels_are_quarantined_though_their_evidence_finds_no_room(staged):
    stage, disk = staged
    disk.leave_pages(3)
    stage.faults.add("spoil", module=CULPRIT)
    [result] = stage.start().client.verify(CULPRIT)
    assert result["reason"] == "wrong-pixels" and stage.run(ALONE) == ["wrong-pixels"]
    files = stage.client.call("Manager1.GetLog", "ss", CULPRIT, DEVICE)[0]["files"]
    assert "program.cl" not in files and "got.pfm" not in files  # each takes more than there was
