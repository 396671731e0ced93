"""A large job stands still while a much smaller one runs, but not for ever."""
import numpy as np


def submit(client, edge, nodes, module="filmicrgb", **keys):
    source, output = (client.blank((edge, edge, 3), np.uint8) for _ in range(2))
    return client.submit(source, [module] * nodes, output, **keys)


def ended(client):
    return [arguments[0] for name, _, arguments in client.signals if name == "JobFinished"]


def test_a_small_job_ends_before_a_large_one_that_has_a_third_of_its_work(machine, stalled):
    service, client = machine.start_service(), machine.connect()
    with stalled(service):
        small, large = submit(client, 768, 48), submit(client, 1536, 3)
    client.wait(large)
    assert ended(client) == [small, large]


def test_a_large_job_ends_though_small_ones_never_do(machine, stalled):
    service, client = machine.start_service(), machine.connect()
    with stalled(service):
        endless = submit(client, 256, 8, "gaussian:sigma=90", tile=1)
        stream, large = [submit(client, 256, 1)], submit(client, 1024, 1)
    source, output = (client.blank((256, 256, 3), np.uint8) for _ in range(2))
    while large not in ended(client):
        client.wait(stream[-1])
        stream.append(client.submit(source, "filmicrgb", output))
    assert client.wait(large)["nodes"] and ended(client)[0] == stream[0] and endless not in ended(client)
    client.call("Compute1.Cancel", "t", endless)
