"""Writes docs/modules.md from the modules' declarations and README.md files, and draws the pictures that it lacks.

    cd tests && /usr/bin/python3 -m modules.manual
"""
import re
import tempfile

import numpy as np
from PIL import Image
from skimage import data

from modules.subject import NAMES, Subject, further_input
from support import ROOT, Machine

PAGE = ROOT / "docs/modules.md"
PICTURES = ROOT / "docs/modules"
INTRODUCTION = """\
# Modules

<!-- Made by tests/modules/manual.py from each module's declaration and README.md. Edit those. -->

These modules share the names and purposes of darktable's, but not its exact output. `gpuctl modules NAME` prints the
same parameters. Set them as `NAME:KEY=VALUE,...`, and a list as numbers with `/` between them.

- RGB is linear Rec.2020 unless a module says otherwise. Alpha passes through unless the module moves or blends pixels.
- Lengths in pixels are at full size. They follow an image's `scale`, so a preview looks like the export.
- Past the border, a module sees the nearest pixel; `atrous`, `locallaplacian` and `nlmeans` mirror the picture.
- Any two devices, tile sizes or thread counts agree within the module's tolerance, as does the float64 version in its
  `reference.py`. `tests/modules` checks that for every folder in `kernels/`.

Pictures show before and after. The photo is Rachel Michetti's *coffee* (CC0), from scikit-image.
"""

# Modules whose defaults would show little in a small picture of a clean photo: what to spoil it with, and parameters.
STAGING = {
    "sharpen": ("soft", "amount=1.5"),
    "capture": ("soft", ""),
    "hazeremoval": ("hazy", "strength=0.9,distance=1"),
    "nlmeans": ("noisy", ""),
    "bilateral": ("noisy", ""),
    "blendop": ("", "opacity=0.5"),
    "rawprepare": ("", "black=0.05,white=0.6"),
    "resize": ("", "scale=0.6"),
    "filmicrgb": ("overexposed", ""),
    "agx": ("overexposed", ""),
}


def with_picture(name, section):
    spoiled, case = STAGING.get(name, ("", ""))
    caption = f"`{name}{':' if case else ''}{case}`" + (f" on a photo made {spoiled}" if spoiled else "")
    heading, facts, *rest = section.strip().split("\n\n")
    return "\n\n".join([heading, facts, f"![Before and after](modules/{name}.jpg)  \n{caption}", *rest])


def page(machine):
    sections = re.split(r"^(?=## )", machine.gpuctl("modules", "--markdown").stdout, flags=re.MULTILINE)[1:]
    modules = machine.gpuctl_json("modules")
    overview = ["| module | what it does |", "| --- | --- |",
                *(f"| [`{each['name']}`](#{each['name']}) | {each['summary']} |" for each in modules)]
    return "\n\n".join([INTRODUCTION.strip(), "\n".join(overview), *map(with_picture, NAMES, sections)]) + "\n"


def draw(subject):
    def run(picture, node, **keys):
        return subject.client.run(picture, node, device="cpu", **keys)[0]

    encoded = np.asarray(Image.fromarray(data.coffee()).resize((180, 120), Image.LANCZOS))
    photo = run(encoded, "colorin", dtype=np.float32)
    y, x = np.indices(photo.shape[:2])
    spoiled, case = STAGING.get(subject.name, ("", ""))
    before = {
        "": photo,
        "soft": run(photo, "gaussian:sigma=0.8"),
        "hazy": 0.9 + (photo - 0.9) * np.interp(y, [10, 119], [0.55, 0.85])[..., None],
        "noisy": run(np.float32(encoded / 255 + np.random.default_rng(0).normal(0, 0.05, photo.shape)), "colorin"),
        "overexposed": photo * 3,
    }[spoiled].astype(np.float32)
    if subject.takes_mosaic:
        before = photo[y, x, y % 2 + x % 2][..., None]
    elif subject.name == "colorin":
        before = np.float32(encoded / 255)
    inputs = {each["name"]: photo[:, ::-1] if each["kind"] == "picture" else further_input(each["kind"], *y.shape)
              for each in subject.declaration["inputs"] if each["required"]}
    after = subject.run(before, case, inputs)

    sheet = Image.new("RGB", (364, 120), "white")
    for left, pixels in (0, before), (184, after):
        sheet.paste(Image.fromarray(run(pixels, "colorout", dtype=np.uint8, channels=3)), (left, 0))
    sheet.save(PICTURES / f"{subject.name}.jpg", quality=55, optimize=True)


def main():
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, Machine(folder) as machine:
        client = machine.connect()
        PAGE.write_text(page(machine))
        for name in NAMES:
            if not (PICTURES / f"{name}.jpg").exists():
                draw(Subject(client, name))


if __name__ == "__main__":
    main()
