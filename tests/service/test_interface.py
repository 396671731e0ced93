"""The documents against the live service, and the service as plain D-Bus tools see it."""
import re
import runpy
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from support import ROOT, Machine
from support.client import ROOT_PATH, SERVICE

PAGE = (ROOT / "docs/dbus.md").read_text()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("served"), drivers=["pocl"]) as machine:
        machine.start_service()
        yield machine


def members(interface):
    def described(member):
        arguments = [(argument.get("name"), argument.get("type"), argument.get("direction"))
                     for argument in member.iter("arg")]
        return member.attrib, arguments, [note.attrib for note in member.iter("annotation")]

    return {(member.tag, member.get("name")): described(member) for member in interface}


def test_the_xml_is_what_the_service_offers(served):
    client, live = served.connect(), {}
    for path in (ROOT_PATH, f"{ROOT_PATH}/device/cpu", f"{ROOT_PATH}/module/exposure"):
        node = ElementTree.fromstring(client.call("org.freedesktop.DBus.Introspectable.Introspect", path=path))
        live.update({interface.get("name"): members(interface) for interface in node.findall("interface")
                     if interface.get("name").startswith("org.gpucompute.")})
    documented = [ElementTree.parse(path).find("interface") for path in (ROOT / "dbus").glob("*.xml")]
    assert live == {interface.get("name"): members(interface) for interface in documented}


def test_the_reference_page_is_current():
    assert runpy.run_path(ROOT / "dbus/reference.py")["page"]() == PAGE, "run dbus/reference.py"


def test_the_page_lists_every_error_and_every_message_id():
    errors = re.findall(r'X\(ERROR_\w+, "(\w+)"', (ROOT / "daemon/base/error.h").read_text())
    ids = re.findall(r'"([0-9a-f]{32})"', (ROOT / "daemon/broker/journal.h").read_text())
    assert errors and ids and [name for name in errors + ids if f"`{name}`" not in PAGE] == []


def test_the_documented_busctl_session_works(served):
    session = re.search(r"```sh\n(.*?)```", PAGE, re.S).group(1)
    output = served.run("sh", "-e", "-c", session).stdout
    assert f"{ROOT_PATH}/module/liquify" in output and f"{ROOT_PATH}/device/pocl" in output
    assert re.search(r'"cpu" "ok" "pocl\S+" "disabled"', output)
    assert "draws artefacts" in output and output.endswith("aa{sv} 0\n")


def test_introspection_right_after_the_start_shows_devices_and_states(pocl_machine):
    pocl_machine.start_service()
    shown = pocl_machine.run("busctl", "--user", "--full", "introspect", SERVICE, f"{ROOT_PATH}/module/liquify").stdout
    assert re.search(r'States .* "pocl\S+" "untested"', shown)


def test_the_object_manager_agrees_with_the_lists(served):
    client = served.connect()
    objects = client.call("org.freedesktop.DBus.ObjectManager.GetManagedObjects")
    for device in client.devices():
        properties = objects[device["path"]]["org.gpucompute.Device1"]
        assert (properties["Id"], properties["Memory"], properties["Health"]) == (device["id"], device["memory"], "ok")
    names = {interfaces["org.gpucompute.Module1"]["Name"] for path, interfaces in objects.items() if "/module/" in path}
    assert names == {row["name"] for row in client.call("Policy1.ListModules")}


def test_changes_of_state_and_health_are_signalled_but_not_once_a_job(served, picture):
    client = served.connect()

    def changes(path):
        return [arguments for member, at, arguments in client.signals
                if member == "PropertiesChanged" and at == f"{ROOT_PATH}/{path}"]

    before = client.devices()[0]["jobs"]
    client.disable("sharpen")
    source, output = client.image(picture), client.image(picture)
    for job in [client.submit(source, "exposure", output) for _ in range(200)]:
        client.wait(job)
    client.wait_until(lambda: any(values["Jobs"] == before + 200 for _, values, _ in changes("device/cpu")))
    assert len(changes("device/cpu")) < 100
    assert changes("module/sharpen") == [("org.gpucompute.Module1", {}, ["States"])]
    assert changes("module/exposure") == []


def test_another_brokers_rule_is_signalled_unasked_even_after_the_state_folder_was_removed(pocl_machine):
    pocl_machine.start_service()
    client = pocl_machine.connect()

    def await_news_of(module):
        client.wait_until(lambda: any(at == f"{ROOT_PATH}/module/{module}" for _, at, _ in client.signals))
        assert "RulesChanged" in [member for member, _, _ in client.signals]
        client.signals.clear()

    for own, others in ("exposure", "sharpen"), ("gaussian", "liquify"):
        client.disable(own)
        await_news_of(own)
        pocl_machine.gpuctl("disable", others, env={"GPUCOMPUTE_BUS": "private"})
        await_news_of(others)
        pocl_machine.state.rename(pocl_machine.folder / own)


def test_the_gio_example_gets_the_right_pixels(served):
    where, *rows = served.run(ROOT / "examples/tile.py", "--session").stdout.splitlines()
    offsets = np.arange(-20, 21)
    weights = np.exp(-offsets**2 / 8) / np.exp(-offsets**2 / 8).sum()
    edge = np.array([weights[x + offsets >= 1000].sum() for x in range(996, 1004)])
    assert where.startswith("gaussian ran on cpu")
    np.testing.assert_allclose(np.loadtxt(rows), np.outer(edge, edge), atol=1e-3)


@pytest.mark.parametrize("arguments", [["--bogus"], ["word"], ["--system", "--session"], ["--private", "0"]])
def test_wrong_usage_exits_with_2(machine, arguments):
    assert "--help" in machine.run("gpucomputed", *arguments, status=2, stdin=subprocess.DEVNULL).stderr


def test_a_bad_setting_is_named(machine):
    result = machine.run("gpucomputed", status=1, env={"GPUCOMPUTE_HANG_SECONDS": "soon"})
    assert "GPUCOMPUTE_HANG_SECONDS is 'soon'" in result.stderr
