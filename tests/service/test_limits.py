"""Just past each limit of docs/limits.md there is a refusal that names it, from a service with little memory and
processor time to spare."""
import os
import resource

import pytest
from gi.repository import Gio, GLib

from support import BUILD, ROOT, children, wait_until
from support.client import ROOT_PATH, dictionary, memfd
from support.machine import SANITIZED

MANUAL = (ROOT / "docs/limits.md").read_text()
MOST_MIB, MOST_SECONDS = 1536, 60
EDGE = 1 << 20
VAST = ["resize:scale=64"] * 3  # from 4 pixels at a scale of 1/4096 to the largest canvas


def cap(pid):
    resource.prlimit(pid, resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    if not SANITIZED:
        resource.prlimit(pid, resource.RLIMIT_DATA, (MOST_MIB << 20, MOST_MIB << 20))


@pytest.fixture
def client(machine):
    """Of a private broker, where no bus has limits of its own. Broker and worker must outlive the test."""
    machine.env["ASAN_OPTIONS"] += f":hard_rss_limit_mb={MOST_MIB}:quarantine_size_mb=16"
    machine.env["GPUCOMPUTE_MODULE_PATH"] = str(BUILD / "tests/greedy")
    client = machine.connect()
    client.pid = client.status()["pid"]
    [client.worker] = children(client.pid)
    client.workers = lambda _: [client.worker]
    cap(client.pid)
    cap(client.worker)
    yield client
    assert list(children(client.pid)) == [client.worker]


@pytest.fixture
def past(refused):
    def expect(figure, words):
        assert figure in MANUAL
        return refused("LimitExceeded", f"{figure} {words}")
    return expect


def send_without_waiting(client, member, arguments, count, fds=None):
    for _ in range(count):
        message = Gio.DBusMessage.new_method_call(None, ROOT_PATH, "org.gpucompute.Compute1", member)
        message.set_body(arguments)
        message.set_unix_fd_list(fds)
        message.set_flags(Gio.DBusMessageFlags.NO_REPLY_EXPECTED)
        client.connection.send_message(message, Gio.DBusSendMessageFlags.NONE)


def test_buffers(client, past):
    fds = Gio.UnixFDList.new_from_array([memfd(1)])
    send_without_waiting(client, "RegisterBuffer", GLib.Variant("(h)", (0,)), 4095, fds)
    last = client.blank((1, 1))
    with past("4096", "registered buffers"):
        client.blank((1, 1))
    client.release(last)
    client.blank((1, 1))


@pytest.mark.parametrize("member, figure, words", [("Submit", 4096, "open jobs"), ("Measure", 1024, "unanswered")])
def test_work_that_waits(client, past, stalled, member, figure, words):
    job = client.job(client.blank((1, 1)), "exposure", client.blank((1, 1, 3)))
    client.connection.add_filter(lambda _, message, incoming: None if incoming and message.get_member() else message)
    with stalled(client):
        send_without_waiting(client, member, GLib.Variant("(a{sv})", (dictionary(job),)), figure)
        with past(str(figure), words):
            client.call(f"Compute1.{member}", "a{sv}", job)


@pytest.mark.full
def test_connections(machine, past):
    machine.start_bus(config='<limit name="max_connections_per_user">300</limit>')
    cap(machine.start_service().pid)
    clients = [machine.connect() for _ in range(257)]
    for client in clients[:-1]:
        client.call("Compute1.Monitor", "b", False)
    with past("256", "connections"):
        clients[-1].status()
    clients[0].close()
    wait_until(lambda: machine.gpuctl("status", status=None).returncode == 0)


@pytest.mark.parametrize("keys, chain, figure, words", [
    ({"canvas_width": EDGE + 1}, ["exposure"], "1048576", "pixels"),
    ({}, ["greedy:passes=49999"], "50000", "passes"),
    ({"scale": 1 / 4096}, [*VAST[:2], "resize:scale=16", "locallaplacian:size=65536"], "8 GiB", "of whole planes"),
    ({"scale": 1 / 4096}, [*VAST, *["resize:scale=0.5", "resize:scale=2"] * 30], "1 GiB", "of tables"),
], ids=["canvas", "passes", "kept planes", "tables"])
def test_jobs(client, past, keys, chain, figure, words):
    with past(figure, words):
        client.wait(client.submit(client.blank((4, 4, 3), **keys), chain, client.blank((4, 4, 3), x=0)))


def apply_with_little_memory(machine, *arguments):
    (machine.folder / "in.pfm").write_bytes(b"Pf 1 1 -1 \0\0\0\0")
    machine.env["ASAN_OPTIONS"] += ":max_allocation_size_mb=512:intercept_tls_get_addr=0"
    capped = [] if SANITIZED else ["prlimit", f"--data={512 << 20}"]
    return machine.run(*capped, "gpuctl", "apply", "in.pfm", *arguments, "-o", "out.pfm", status=None)


@pytest.mark.parametrize("name, size, module, figure", [
    ("big.cube", (768 << 20) + 1, ["-m", "lut3d:cube=big.cube"], "768"),
    ("big.txt", (1 << 20) + 1, ["--recipe", "big.txt"], "1"),
])
def test_text_files(machine, name, size, module, figure):
    os.truncate(os.open(machine.folder / name, os.O_CREAT | os.O_WRONLY), size)
    result = apply_with_little_memory(machine, *module)
    assert result.returncode != 0 and f"the limit is {figure} MiB" in result.stderr and f"{figure} MiB" in MANUAL


def test_a_small_colour_table_needs_little_memory(machine):
    (machine.folder / "small.cube").write_text("LUT_3D_SIZE 2\n" + "0 0 0\n" * 8)
    assert apply_with_little_memory(machine, "-m", "lut3d:cube=small.cube").returncode == 0
