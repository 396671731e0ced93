"""What is timed: each work with its peers and its goal, and the sections, which vary one thing at a time."""
from dataclasses import dataclass

SIZES = {"256x256": (256, 256), "2MP": (1732, 1155), "10MP": (3872, 2582), "24MP": (6000, 4000), "50MP": (8660, 5774),
         "100MP": (12248, 8165)}
# From Debian's lomiri-wallpapers-16.04. Nothing was tuned on them.
PHOTOS = [f"/usr/share/backgrounds/{name}.jpg"
          for name in ("seeding_by_Clements_Engelhardt", "Dragonfly_by_Bolly", "Wine_by_Jakkub_Mede")]
EV = 0.7
COPIES_GOAL = 1.25  # what meets the goal whatever the peers take


@dataclass(frozen=True)
class Work:
    chain: str  # as gpuctl takes it, with spaces between the modules and {} for the radius
    peers: str
    goal: float = 2  # times as fast as the fastest peer
    radii: tuple[float, ...] = ()  # the usual one, then a small and a large one
    radius_name: str = "sigma"


MODULES = {
    "exposure": Work(f"exposure:ev={EV}", "darktable opencv libvips"),
    "colorin": Work("colorin", "darktable libvips"),
    "colorout": Work("colorout", "darktable libvips"),
    "gaussian": Work("gaussian:sigma={}", "darktable opencv libvips gegl", radii=(4, 1, 32)),
    "sharpen": Work("sharpen:sigma={},amount=0.5", "darktable opencv", radii=(2, 0.7, 16)),
    "resize": Work("resize:scale={}", "darktable libvips", radii=(0.25, 0.75, 0.05), radius_name="scale"),
    "liquify": Work("liquify", "opencv", radii=(20, 2, 200), radius_name="shift"),
    "blendop": Work("blendop:opacity=0.5", "libvips gegl"),
    "lut3d": Work("lut3d:space=none", "darktable"),
    "rawprepare": Work("rawprepare:black=0.01,balance=2/1/1.5", "darktable"),
    "demosaic_ppg": Work("demosaic_ppg", "darktable libraw"),
    "capture": Work("capture", "opencv"),
    "agx": Work("agx", "darktable"),
    "filmicrgb": Work("filmicrgb", "darktable", 4),
    "hazeremoval": Work("hazeremoval", "darktable", 4),
    "locallaplacian": Work("locallaplacian", "darktable", 4),
    "bilateral": Work("bilateral:sigma={},range=0.1", "darktable opencv", 4, (4, 1.5, 32)),
    "atrous": Work("atrous", "darktable", 4),
    "nlmeans": Work("nlmeans:patch={},search=7", "darktable", 4, (2, 1, 4), "patch"),
}
WORKS = {
    **MODULES,
    "grade": Work(f"colorin exposure:ev={EV} agx colorout", ""),
    "develop": Work(f"{MODULES['rawprepare'].chain} demosaic_ppg hazeremoval exposure:ev={EV} colorin:curve=1 "
                    "lut3d:space=none sharpen filmicrgb locallaplacian colorout", "darktable", 3),
    "retouch": Work("colorin exposure gaussian liquify:radius=400,dx=60,dy=20 sharpen colorout", ""),
}
# These have one sample format, and their time for it stands for every format.
FIXED_FORMAT_PEERS = ("darktable", "libraw")
OPENCL_PEERS = ("darktable", "opencv")


@dataclass(frozen=True)
class Case:
    work: str
    size: str = "24MP"  # a key of SIZES, or WIDTHxHEIGHT
    sample: str = "f32"
    variant: int = 0  # index into the work's radii
    photo: str = PHOTOS[0]
    driver: str = ""  # the name of an OpenCL driver's ICD file, or empty for the processor

    @property
    def shape(self) -> tuple[int, int]:
        width, height = SIZES.get(self.size) or map(int, self.size.split("x"))
        return height, width

    @property
    def radius(self) -> float:
        return (WORKS[self.work].radii or (0,))[self.variant]

    @property
    def chain(self) -> list[str]:
        return WORKS[self.work].chain.format(self.radius).split()

    @property
    def takes_mosaic(self) -> bool:
        return self.chain[0].startswith(("rawprepare", "demosaic"))

    @property
    def samples(self) -> tuple[str, str]:
        """Of input and output. Conversions have the case's format on their encoded side, and floats on the other."""
        return {"colorin": (self.sample, "f32"), "colorout": ("f32", self.sample), "rawprepare": (self.sample, "f32"),
                "develop": ("u16", "u8")}.get(self.work, (self.sample, self.sample))

    @property
    def output_shape(self) -> tuple[int, ...]:
        scale = self.radius if self.work == "resize" else 1
        height, width = (int(edge * scale + 0.5) for edge in self.shape)
        return (height, width) if self.work == "rawprepare" else (height, width, 4)


def beside_peers(case: Case) -> tuple[Case, list[str]]:
    peers = WORKS[case.work].peers.split()
    if case.driver:
        return case, [*(peer for peer in peers if peer in OPENCL_PEERS), "library"]
    return case, [*peers, "copy", "library"]


def sections(drivers: list[str]) -> dict[str, list[tuple[Case, list[str]]]]:
    """Each section's cases, with the contenders that are timed on them."""
    return {
        "sizes": [beside_peers(Case(name, size)) for size in ("256x256", "2MP", "24MP", "100MP") for name in MODULES],
        "formats": [beside_peers(Case(name, sample=sample)) for sample in ("u8", "u16") for name in MODULES],
        "radii": [beside_peers(Case(name, variant=variant))
                  for name, work in MODULES.items() for variant in range(1, len(work.radii))],
        "photos": [beside_peers(Case(name, "2MP", photo=photo)) for photo in PHOTOS[1:] for name in MODULES],
        "pipelines": [(Case("grade"), ["copy", "in-cache", "library"]), beside_peers(Case("develop"))],
        "clients": [(Case(name, size), ["library", "dbus", "gpuctl"])
                    for size in ("256x256", "2MP", "24MP") for name in ("exposure", "gaussian")],
        "growth": [(Case(name, size), ["library", "memory"])
                   for name in ("retouch", "develop") for size in ("10MP", "24MP", "50MP", "100MP")],
        "opencl": [beside_peers(Case(name, "2MP", driver=driver)) for driver in drivers for name in MODULES],
    }
