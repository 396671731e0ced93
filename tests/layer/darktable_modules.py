"""darktable_modules.py PLUGINS: prints the title and default parameters of each module of darktable 4.2, as JSON.

An XMP file must spell out every parameter, and only a running darktable knows the defaults.
"""
import ctypes
import json
import os
import sys
from pathlib import Path

plugins = Path(sys.argv[1])
darktable = ctypes.CDLL(plugins.parent / "libdarktable.so", ctypes.RTLD_GLOBAL)
words = ["darktable", "--library", ":memory:", "--configdir", "darktable", "--cachedir", "darktable",
         "--disable-opencl", "--moduledir", str(plugins.parent), "--datadir", "/usr/share/darktable",
         "--localedir", "/usr/share/locale"]
assert darktable.dt_init(len(words), (ctypes.c_char_p * (len(words) + 1))(*map(str.encode, words)), 0, 1, None) == 0
develop = ctypes.create_string_buffer(1 << 20)
darktable.dt_dev_init(develop, 0)
darktable.dt_iop_load_modules.restype = darktable.dt_iop_get_module_from_list.restype = ctypes.c_void_p
instances = ctypes.c_void_p(darktable.dt_iop_load_modules(develop))

modules = {}
for path in plugins.glob("lib*.so"):
    op, plugin = path.stem[3:], ctypes.CDLL(path)
    plugin.name.restype = ctypes.c_char_p
    modules[op] = {"title": plugin.name().decode(), "version": plugin.dt_module_mod_version(), "defaults": "00000000"}
    if hasattr(plugin, "get_introspection"):
        plugin.get_introspection.restype = ctypes.POINTER(ctypes.c_size_t)
        _, _, size, _, _, offset = plugin.get_introspection()[:6]
        defaults = ctypes.c_void_p.from_address(darktable.dt_iop_get_module_from_list(instances, op.encode()) + offset)
        modules[op]["defaults"] = ctypes.string_at(defaults, size).hex()
print(json.dumps(modules), flush=True)
os._exit(0)
