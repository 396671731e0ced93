import ctypes
import itertools

import numpy as np
import pytest
import skimage.data

from modules.subject import assert_close, run_on
from support.client import ServiceError


def identity(edge):
    return (np.indices((edge,) * 3)[::-1].reshape(3, -1, edge).transpose(1, 2, 0) / (edge - 1)).astype(np.float32)


def little_cms(cube, colours):
    lcms, pointer, edge = ctypes.CDLL("liblcms2.so.2"), ctypes.c_void_p, cube.shape[1]
    lcms.cmsPipelineAlloc.restype = lcms.cmsStageAllocCLutFloat.restype = pointer
    red_slowest = np.ascontiguousarray(cube.reshape(edge, edge, edge, 3).swapaxes(0, 2))
    pipeline = pointer(lcms.cmsPipelineAlloc(None, 3, 3))
    lcms.cmsPipelineInsertStage(pipeline, 0, pointer(lcms.cmsStageAllocCLutFloat(None, edge, 3, 3, red_slowest.ctypes)))
    result = np.zeros_like(colours)
    for at in np.ndindex(colours.shape[:2]):
        lcms.cmsPipelineEvalFloat(colours[at].ctypes, result[at].ctypes, pipeline)
    lcms.cmsPipelineFree(pipeline)
    return result


@pytest.mark.parametrize("edge", [2, 7, 33])
def test_it_interpolates_as_little_cms_does(client, device, edge):
    random = np.random.default_rng(edge)
    cube = random.random((edge * edge, edge, 3), np.float32)
    colours = random.uniform(-0.1, 1.1, (30, 70, 3)).astype(np.float32)
    colours[:10] = np.round(colours[:10] * 4) / 4  # on the faces that tetrahedra share
    result = run_on(client, device, colours, ("lut3d:space=none", {"cube": cube}))
    assert_close(result, little_cms(cube, colours), 1e-5)


def test_by_default_the_table_sees_the_codes_of_an_srgb_file(client):
    photo = (skimage.data.coffee()[::8, ::8] / 255).astype(np.float32)
    negative = run_on(client, "cpu", photo, ["colorin", ("lut3d", {"cube": 1 - identity(2)}), "colorout"])
    assert_close(negative, 1 - photo, 1e-4)


def test_no_value_reads_outside_the_table(client, device):
    colours = np.float32([list(itertools.product([np.nan, -np.inf, -1e30, 0.3, 1, 1e30, np.inf], repeat=3))])
    result = run_on(client, device, colours, ("lut3d:space=none", {"cube": identity(5)}))
    assert_close(result, np.nan_to_num(colours).clip(0, 1), 1e-6)


@pytest.mark.parametrize("case, cause", [("domain_min=0/0", "domain_min takes 1 number, or 3"),
                                         ("domain_max=1/0/1", "above domain_min")])
def test_a_domain_that_makes_no_sense_is_refused_with_its_cause(client, case, cause):
    with pytest.raises(ServiceError, match=cause):
        client.run(identity(2), (f"lut3d:{case}", {"cube": identity(2)}))


@pytest.mark.parametrize("peak", [1e3, 1e9])
def test_a_wild_table_casts_no_blame_on_a_driver(client, peak):
    random = np.random.default_rng(1)
    cube = random.uniform(-peak, peak, (17 * 17, 17, 3)).astype(np.float32)
    run_on(client, "opencl", random.random((300, 400, 3), np.float32), ("lut3d", {"cube": cube}))
