"""Which broker answers, and what holds whichever does."""
import pytest

from client.reading import words
from support import BUILD, wait_until

AUTO = {"GPUCOMPUTE_BUS": None}


def disabled(machine, **env):
    status = machine.gpuctl_json("status", env={**AUTO, **env})
    return status["mode"], {rule["module"] for rule in status["rules"]}


def install_broken_service(machine):
    folder = machine.folder / "services"
    folder.mkdir()
    (folder / "org.gpucompute.Service1.service").write_text(
        "[D-BUS Service]\nName=org.gpucompute.Service1\nExec=/bin/false\n")
    machine.start_bus("session", config=f"<servicedir>{folder}</servicedir>")


def test_auto_prefers_the_system_service_then_the_session_then_a_private_broker(machine):
    machine.start_bus("session")
    machine.start_bus("system")
    status = machine.gpuctl_json("status", env=AUTO)
    assert (status["mode"], status["passed_over"]) == ("private", [])
    for mode in ("session", "system"):
        machine.start_service(mode)
        assert disabled(machine)[0] == mode


def test_a_users_rules_hold_when_the_system_service_comes_and_goes(pocl_machine):
    machine = pocl_machine
    for module in ("liquify", "exposure"):
        machine.gpuctl("disable", module)
    service = machine.start_service("system")
    assert disabled(machine) == ("system", {"liquify", "exposure"})
    machine.gpuctl("disable", "sharpen")
    machine.gpuctl("enable", "exposure")
    service.stop()
    gone = machine.folder / "purged"
    assert disabled(machine, GPUCOMPUTE_SYSTEM_STATE=gone) == ("private", {"liquify", "sharpen"})


def test_a_service_that_does_not_start_is_passed_over_and_named(machine):
    machine.gpuctl("disable", "liquify")
    install_broken_service(machine)
    assert disabled(machine) == ("private", {"liquify"})
    assert "session service does not start" in words(machine.gpuctl("status", env=AUTO))
    for bus in (None, "session"):
        text = words(machine.gpuctl("doctor", "--root", machine.folder, env={"GPUCOMPUTE_BUS": bus}, status=1))
        assert "FAULT The session service does not start" in text and "`systemctl --user status gpucompute`" in text


@pytest.mark.parametrize("mode, systemctl", [("system", "sudo systemctl"), ("session", "systemctl --user")])
def test_a_device_that_only_the_session_sees_is_named_with_the_cure(make_machine, mode, systemctl):
    machine = make_machine(drivers=["rusticl"])
    service = machine.start_service(mode, env={"RUSTICL_ENABLE": None, "LP_CL": None})
    for result in (machine.gpuctl("status"), machine.gpuctl("doctor", "--quick", "--root", machine.folder, status=1)):
        assert "This session sees rusticl-0" in words(result) and f"`{systemctl} edit gpucompute`" in words(result)
        assert "`Environment=RUSTICL_ENABLE=llvmpipe`" in words(result)
    service.stop()
    machine.start_service(mode)
    assert machine.gpuctl_json("status")["unseen"] == []


def test_status_loads_no_driver_in_which_the_service_has_found_a_device(pocl_machine):
    pocl_machine.start_service()
    trace = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": pocl_machine.folder / "loaded"}
    for command, loads in (["status"], False), (["doctor", "--quick"], True):
        pocl_machine.gpuctl(*command, env=trace, status=None)
        assert any("libpocl" in path.read_text() for path in pocl_machine.folder.glob("loaded.*")) == loads


def test_a_service_of_another_version_is_a_fault(machine):
    version = machine.gpuctl("--version").stdout.split()[-1].encode()
    older = machine.folder / "bin/gpucomputed"
    older.parent.mkdir()
    program = (BUILD / "bin/gpucomputed").read_bytes()
    older.write_bytes(program.replace(version + b"\0", b"0.0.1".ljust(len(version) + 1, b"\0")))
    older.chmod(0o755)
    (machine.folder / "lib").symlink_to(BUILD / "lib")
    machine.start_bus("session")
    machine.spawn(older, "--session")
    wait_until(machine.connect("session").service_runs)
    assert "another version" in machine.gpuctl("status", env=AUTO).stdout
    text = words(machine.gpuctl("doctor", "--root", machine.folder, env=AUTO, status=1))
    assert "The session service is version 0.0.1" in text and "restart gpucompute`" in text


def test_when_no_broker_starts_doctor_and_report_still_say_why(pocl_machine):
    env = {"GPUCOMPUTE_IDLE_SECONDS": "soon"}
    assert "gpuctl doctor" in pocl_machine.gpuctl("status", env=env, status=1).stderr
    text = words(pocl_machine.gpuctl("doctor", env=env, status=1))
    assert "GPUCOMPUTE_IDLE_SECONDS is 'soon'" in text and "ok pocl-0" in text
    assert "GPUCOMPUTE_IDLE_SECONDS is 'soon'" in pocl_machine.gpuctl("report", env=env).stdout
