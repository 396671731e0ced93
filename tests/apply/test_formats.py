"""Reading and writing each format: pixels, depth, alpha, orientation and metadata."""
import json
import re
import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from apply.pictures import (P3_D50, distance, field, icc_profile, noise, png_chunk, quantised, read, read_pfm,
                            read_tiff, smooth, srgb_decode, srgb_encode, to_rec2020, unit, vips, write, write_exr,
                            write_pfm, write_tiff)

NEUTRAL = ("-m", "exposure:ev=0")


@pytest.mark.parametrize("channels, order", [(3, "<"), (3, ">"), (1, ">")])
def test_pfm_is_read_and_written_as_it_is(apply, channels, order):
    pixels = noise(channels, np.float32) * 6 - 1
    write_pfm("in.pfm", pixels, order)
    (report,) = apply.reports("in.pfm", "-m", "gaussian:sigma=0.1", "-o", "out.pfm", "--device", "cpu", "--tile", 16)
    (node,) = report["nodes"]
    assert (report["input"], report["output"]) == ("in.pfm", "out.pfm")
    assert (node["module"], node["device"], node["backend"], node["reason"]) == ("gaussian", "cpu", "cpu", None)
    assert node["ms"] >= 0
    assert distance(read_pfm("out.pfm"), pixels) < 1e-5


def test_an_empty_chain_copies_a_pfm(apply):
    pixels = noise(3, np.float32)
    assert apply.modules(write_pfm("in.pfm", pixels, ">"), "-o", "out.pfm") == []
    assert np.array_equal(read_pfm("out.pfm"), pixels)


def test_the_result_has_the_size_and_channels_that_the_chain_gives_it(apply):
    mosaic = np.tile(np.float32([[0.1, 0.4], [0.4, 0.8]]), (20, 30))[..., None]
    apply(write_pfm("in.pfm", mosaic), "-m", "demosaic_ppg:pattern=bggr", "-m", "resize:scale=0.5", "-o", "out.pfm")
    assert distance(read_pfm("out.pfm"), np.broadcast_to([0.8, 0.4, 0.1], (20, 30, 3))) < 1e-5


@pytest.mark.parametrize("extension, dtype", [("png", np.uint8), ("png", np.uint16), ("tif", np.uint8),
                                              ("tif", np.uint16), ("tif", np.float32)])
def test_a_neutral_chain_keeps_depth_channels_and_pixels(apply, extension, dtype):
    originals = {f"{channels}.{extension}": noise(channels, dtype) for channels in (1, 2, 3, 4)}
    for name, pixels in originals.items():
        (write if extension == "png" else write_tiff)(name, pixels)
    apply(*originals, *NEUTRAL, "-o", "out")
    for name, pixels in originals.items():
        result = read(f"out/{name}") if extension == "png" else read_tiff(f"out/{name}")[0]
        assert result.dtype == dtype
        assert distance(result, pixels) <= (2e-6 if dtype == np.float32 else 1), name


def test_every_kind_of_file_is_read_as_its_colours(apply):
    pixels = smooth()
    picture = Image.fromarray(pixels)
    picture.save("progressive.jpg", progressive=True, quality=95)
    picture.quantize(64).save("palette.png")
    picture.convert("1").save("one-bit.png")
    picture.save("lossless.webp", lossless=True)
    picture.save("lossy.webp")
    picture.save("packed.tif", compression="tiff_lzw")
    picture.save("misnamed.jpg", format="png")
    write("interlaced.png", pixels, options="interlace")
    write_tiff("tiled.tif", pixels, tile=(32, 32), byteorder=">")
    expected = {path.name: np.asarray(Image.open(path).convert("RGB")) for path in Path().iterdir()}
    for name in "phone.heic", "web.avif", "new.jxl":
        expected[name] = read(write(name, pixels, options="Q=90" if "jxl" in name else "Q=90,bitdepth=8"))

    apply(*expected, "--format", "pfm", "-o", "out")
    for name, coded in expected.items():
        result = read_pfm(f"out/{Path(name).stem}.pfm")
        assert distance(result, to_rec2020(srgb_decode(unit(coded)))) < 5e-4, name


def test_float_files_are_linear_srgb_and_keep_their_range(apply):
    light = (smooth(dtype=np.float32) * 12).astype(np.float16).astype(np.float32)
    write_tiff("a.tif", light)
    write_exr("b.exr", light)
    write("c.hdr", light)
    apply("a.tif", "b.exr", "c.hdr", "--format", "pfm", "-o", "out")
    assert distance(read_pfm("out/a.pfm"), to_rec2020(light)) < 1e-4
    assert distance(read_pfm("out/b.pfm"), to_rec2020(light)) < 1e-4
    assert distance(read_pfm("out/c.pfm"), to_rec2020(light)) < 0.07  # 8 bits under a shared exponent
    apply("out/a.pfm", "-o", "back.hdr")
    vips("rad2float", "back.hdr", "back.tif")
    assert distance(read_tiff("back.tif")[0], light) < 0.07


def test_openexr_alpha_is_divided_out_of_the_colours(apply):
    write_exr("in.exr", np.broadcast_to([0.25, 0.125, 1.5, 0.5], (4, 6, 4)))
    apply("in.exr", *NEUTRAL, "-o", "out/")
    assert distance(read_tiff("out/in.tif")[0], np.broadcast_to([0.5, 0.25, 3, 0.5], (4, 6, 4))) < 1e-5


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_tiffs_premultiplied_alpha_is_divided_out_of_the_colours(apply, dtype):
    stored = {"rgb": [0.25, 0.125, 0.4, 0.5], "minisblack": [0.25, 0.5]}
    for kind, pixel in stored.items():
        tifffile.imwrite(f"{kind}.tif", quantised(np.tile(pixel, (4, 6, 1)), dtype), photometric=kind,
                         extrasamples=["assocalpha"])
    apply("rgb.tif", "minisblack.tif", "-o", "out")
    assert distance(unit(read_tiff("out/rgb.tif")[0]), np.tile([0.5, 0.25, 0.8, 0.5], (4, 6, 1))) < 1e-4
    assert distance(unit(read_tiff("out/minisblack.tif")[0]), np.full((4, 6, 2), 0.5)) < 1e-4


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_tiff_whose_zero_is_white_is_inverted_but_for_its_alpha(apply, dtype):
    tifffile.imwrite("grey.tif", quantised(np.full((4, 6), 0.25), dtype), photometric="miniswhite")
    tifffile.imwrite("alpha.tif", quantised(np.tile([0.25, 0.4], (4, 6, 1)), dtype), photometric="miniswhite",
                     extrasamples=["unassalpha"])
    apply("grey.tif", "alpha.tif", "-o", "out")
    assert np.abs(unit(read_tiff("out/grey.tif")[0]) - 0.75).max() < 1e-4
    assert distance(unit(read_tiff("out/alpha.tif")[0]), np.tile([0.75, 0.4], (4, 6, 1))) < 1e-4


@pytest.mark.parametrize("name, loader, dtype", [
    ("out.JPG", "jpegload", np.uint8), ("out.WebP", "webpload", np.uint8), ("out.heic", "heifload", np.uint16),
    ("out.avif", "heifload", np.uint16), ("out.jxl", "jxlload", np.uint16), ("out.TIFF", "tiffload", np.uint16)])
def test_the_extension_picks_the_format_and_depth_follows_the_input(apply, name, loader, dtype):
    pixels = smooth(dtype=np.uint16)
    apply(write_tiff("in.tif", pixels), *NEUTRAL, "-o", name)
    assert field(name, "vips-loader") == loader
    assert field(name, "icc-profile-data")
    result = read(name)
    assert result.dtype == dtype
    assert np.abs(unit(result) - unit(pixels)).mean() < 0.006


def test_depth_is_an_option_and_floats_are_linear(apply):
    pixels = noise()
    write_tiff("in.tif", pixels)
    apply("in.tif", "--depth", 16, "-o", "deep.png")
    assert distance(read("deep.png"), pixels * 257.0) <= 1
    apply("in.tif", "--depth", 32, "-o", "float.tif")
    assert distance(read_tiff("float.tif")[0], srgb_decode(unit(pixels))) < 1e-5
    apply("float.tif", "--depth", 8, "-o", "back.tif")
    assert distance(read_tiff("back.tif")[0], pixels) <= 1
    assert "JPEG takes --depth 8, not 16" in apply.refuses("in.tif", "--depth", 16, "-o", "out.jpg", status=2)


def test_quality_is_an_option_and_100_is_lossless(apply):
    pixels = noise()
    write_tiff("in.tif", pixels)
    apply("in.tif", "--quality", 20, "-o", "low.jpg")
    apply("in.tif", "-o", "usual.jpg")
    assert Path("low.jpg").stat().st_size < Path("usual.jpg").stat().st_size / 2
    for name in "exact.webp", "exact.jxl":
        apply("in.tif", "--quality", 100, "-o", name)
        assert distance(read(name), pixels) <= 1


@pytest.mark.parametrize("extension, dtype, steps", [("jxl", np.uint16, 65535), ("jxl", np.float32, 65535),
                                                     ("heic", np.uint16, 1000), ("webp", np.uint8, 255)])
def test_grey_and_alpha_survive_the_newer_formats(apply, extension, dtype, steps):
    names = [write_tiff(f"{count}.tif", smooth(32, 32, dtype)[..., [0, 1, 2, 0][:count]]) for count in (1, 2, 4)]
    apply(*names, "--quality", 100, "--format", extension, "-o", "out")
    for name in names:
        original, result = unit(read_tiff(name)[0]), unit(read(f"out/{name[0]}.{extension}"))
        assert distance(result[..., 0], original[..., 0]) <= 1 / steps, name
        assert name == "1.tif" or distance(result[..., -1], original[..., -1]) <= 1 / steps, name


def test_flat_floats_survive_lossless_jpeg_xl(apply):
    pictures = {f"{level}.tif": np.full((8, 8, 3), level, np.float32) for level in (0.2158, 0.21586, 0.3, 0.7)}
    apply(*(write_tiff(*each) for each in pictures.items()), "--quality", 100, "--format", "jxl", "-o", "out")
    for name, pixels in pictures.items():
        assert distance(read(f"out/{Path(name).stem}.jxl"), pixels) < 1e-6, name


def test_a_lossless_webp_stays_lossless(apply):
    pixels = noise(4) | np.uint8([0, 0, 0, 1])  # the colour of a pixel that is not there is not kept
    Image.fromarray(pixels).save("in.webp", lossless=True, icc_profile=icc_profile(2.25, P3_D50))
    apply("in.webp", *NEUTRAL, "-o", "out.webp")
    assert distance(read("out.webp"), pixels) <= 1


def test_alpha_that_the_format_cannot_hold_is_laid_on_white_with_a_note(apply):
    pixels = np.broadcast_to(np.uint8([200, 40, 40, 51]), (16, 16, 4))
    assert "out.jpg has no alpha channel" in apply(write_tiff("in.tif", pixels), "-o", "out.jpg").stderr
    assert distance(read("out.jpg"), pixels[..., :3] * 0.2 + 204) <= 2


@pytest.mark.parametrize("step", ["gaussian", "liquify:dx=2.5", "resize:scale=0.7"])
def test_the_colour_under_clear_pixels_leaves_no_fringe(apply, step):
    pixels = np.zeros((40, 40, 4), np.uint8)
    pixels[:, :19], pixels[:, 19:] = (128, 160, 200, 255), (255, 0, 0, 0)
    apply(write_tiff("in.tif", pixels), "-m", step, "-o", "out.png")
    result = read("out.png")
    edge = result[(result[..., 3] > 25) & (result[..., 3] < 230)]
    assert len(edge) > 0 and np.abs(edge[:, :3].astype(int) - (128, 160, 200)).max() <= 3


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_a_cut_out_is_sharpened_like_a_picture_that_ends_there(apply, dtype):
    pixels, inside = noise(4, dtype), np.s_[12:35, 15:45]
    pixels[..., 3], pixels[(*inside, 3)] = 0, pixels.max()
    apply(write_tiff("cut.tif", pixels), write_tiff("crop.tif", pixels[inside]), "-m", "sharpen", "-o", "out")
    cut, crop = unit(read_tiff("out/cut.tif")[0]), unit(read_tiff("out/crop.tif")[0])
    assert distance(cut[..., 3], unit(pixels[..., 3])) == 0
    assert distance(cut[inside], crop) < 0.005


@pytest.mark.parametrize("step", ["nlmeans", "bilateral", "locallaplacian", "hazeremoval", "gaussian",
                                  "resize:scale=0.4", "resize:width=256", "resize:scale=3,filter=bilinear"])
def test_what_clear_pixels_hide_changes_no_visible_pixel(apply, step):
    y, x = np.mgrid[:64, :96]
    visible = np.hypot(x - 40, y - 30) < 20
    for hidden in 0, 255:
        colours = np.where(visible[..., None], smooth(), hidden)
        write_tiff(f"{hidden}.tif", np.dstack([colours, visible * 255]).astype(np.uint8))
    apply("0.tif", "255.tif", "-m", step, "-o", "out")
    dark, light = read_tiff("out/0.tif")[0], read_tiff("out/255.tif")[0]
    seen = dark[..., 3] > 0
    assert 0.1 < seen.mean() < 0.9 and distance(dark[seen], light[seen]) == 0


def test_hidden_colours_stay_where_no_module_reads_them_or_the_output_shows_them(apply):
    pixels = noise(4)
    pixels[:20, :, 3] = 0
    apply(write_tiff("in.tif", pixels), *NEUTRAL, "-m", "gaussian:sigma=0", "-o", "out.tif")
    assert distance(read_tiff("out.tif")[0], pixels) <= 1
    apply("in.tif", write_tiff("opaque.tif", pixels[..., :3]), "-m", "sharpen", "--format", "pfm", "-o", "out")
    assert distance(read_pfm("out/in.pfm"), read_pfm("out/opaque.pfm")) < 1e-5
    apply("in.tif", "opaque.tif", "-m", "gaussian:alpha=Separate", "-o", "out")
    assert distance(read_tiff("out/in.tif")[0][..., :3], read_tiff("out/opaque.tif")[0]) <= 1


def test_orientation_is_applied_once(apply):
    names = [f"{orientation}.jpg" for orientation in range(1, 9)]
    for orientation, name in enumerate(names, 1):
        exif = Image.Exif()
        exif[274] = orientation
        Image.fromarray(smooth(300, 150)).save(name, exif=exif)
    apply(*names, "--format", "png", "-o", "out")
    for name in names:
        result = Image.open(f"out/{name[0]}.png")
        assert result.getexif().get(274, 1) == 1
        assert distance(np.asarray(result), np.asarray(ImageOps.exif_transpose(Image.open(name)))) <= 1, name


def test_other_metadata_is_kept_and_its_loss_is_told(apply):
    exif = Image.Exif()
    exif.update({271: "Example", 315: "A (photographer)", 274: 6, 34853: {1: "N", 2: (50, 1, 2)}})
    Image.fromarray(smooth()).save("plain.jpg", exif=exif, dpi=(300, 300))
    xmp = b'http://ns.adobe.com/xap/1.0/\0<x:xmpmeta><rdf:Description xmp:Rating="4" tiff:Orientation="6"/></x:xmpmeta>'
    Path("in.jpg").write_bytes(b"\xff\xd8\xff\xe1" + struct.pack(">H", len(xmp) + 2) + xmp
                               + Path("plain.jpg").read_bytes()[2:])
    for name in "out.jpg", "out.webp":
        assert apply("in.jpg", "-m", "sharpen", "-o", name).stderr == ""
        kept = Image.open(name).getexif()
        assert (kept[271], kept[315], kept.get_ifd(34853)[2], kept[282]) == ("Example", exif[315], (50, 1, 2), 300)
        assert kept.get(274, 1) == 1
        assert b'xmp:Rating="4" tiff:Orientation="1"' in field(name, "xmp-data")
    assert "out.tif has no EXIF data" in apply("in.jpg", "-o", "out.tif").stderr


def test_metadata_that_libvips_cannot_carry_is_named(apply):
    picture = Image.fromarray(smooth())
    picture.save("camera.tif", tiffinfo={271: "Example"})
    picture.save("long.tif", tiffinfo={700: b"<x:xmpmeta>" + b" " * 70000 + b"</x:xmpmeta>"})
    picture.save("comment.jpg", comment=b"Dear reader")
    stream = Path(write("bare.jxl", smooth())).read_bytes()
    boxes = [b"JXL \r\n\x87\n", b"ftypjxl \0\0\0\0jxl ", b"Exif\0\0\0\0II*\0\x08" + bytes(9), b"jxlc" + stream]
    Path("boxed.jxl").write_bytes(b"".join(struct.pack(">I", len(box) + 4) + box for box in boxes))
    notes = apply("camera.tif", "long.tif", "comment.jpg", "boxed.jxl", "bare.jxl", write_tiff("plain.tif", smooth()),
                  "--format", "jpg", "-o", "out").stderr
    assert re.findall(r"out/(\w+).jpg has (.*): left out", notes) == [
        ("camera", "no EXIF data"), ("long", "no XMP data"), ("comment", "no comment"), ("boxed", "no EXIF data")]


@pytest.mark.parametrize("colours, extras, kept", [(3, [0], [0, 1, 2]), (3, [0, 2], [0, 1, 2, 4]), (1, [0, 0], [0])])
def test_a_tiffs_spare_channel_is_not_transparency(apply, colours, extras, kept):
    pixels = noise(colours + len(extras))
    tifffile.imwrite("in.tif", pixels, photometric="rgb" if colours == 3 else "minisblack", planarconfig="contig",
                     extrasamples=extras)
    assert "besides colour and transparency" in apply("in.tif", "-o", "out.png").stderr
    assert distance(read("out.png"), pixels[..., kept]) <= 1


@pytest.mark.parametrize("output", ["./q.jpg", "."])
def test_a_picture_never_replaces_the_saved_recipe(apply, output):
    assert "both the recipe and a picture" in apply.refuses(
        write_tiff("q.tif", smooth()), *NEUTRAL, "--save-recipe", "q.jpg", "--format", "jpg", "-o", output, "--force",
        status=2)


def test_a_newline_in_a_name_starts_no_line(apply):
    name = write_tiff("a\nb.tif", smooth())
    assert apply(name, "-o", "c\nd.png").stdout.startswith("a?b.tif -> c?d.png")
    compared = apply.machine.gpuctl("compare", name, *NEUTRAL, "--device", "cpu", "--device", "cpu", "-o", "e\nf.png",
                                    cwd=apply.folder).stdout
    assert "a?b.tif on cpu" in compared and "e?f.png" in compared


def test_further_pages_are_not_dropped_in_silence(apply):
    Image.fromarray(smooth()).save("in.tif", save_all=True, append_images=[Image.fromarray(noise())])
    assert "in.tif has 2 pages" in apply("in.tif", "-o", "out.png").stderr
    assert distance(read("out.png"), smooth()) <= 1


def test_a_cut_off_file_of_any_format_is_named_and_leaves_no_output(apply):
    pixels = noise(width=160, height=120)
    names = [write(f"{kind}.{kind}", pixels) for kind in ("jpg", "png", "webp", "heic", "jxl", "hdr")]
    names += [write_tiff("tif.tif", pixels), write_pfm("pfm.pfm", unit(pixels)), write_exr("exr.exr", unit(pixels))]
    Image.fromarray(pixels).save("progressive.jpg", progressive=True)
    for name in [*names, "progressive.jpg"]:
        whole = Path(name).read_bytes()
        Path(f"late-{name}").write_bytes(whole[:len(whole) * 9 // 10])
        Path(f"early-{name}").write_bytes(whole[:40])
    cut = sorted(path.name for path in Path().glob("*-*"))
    done = apply("--json", *cut, "--format", "png", "-o", "out", status=1, env=apply.whole_stacks)
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert all(line.startswith("gpuctl: ") for line in done.stderr.splitlines())  # and none from a codec
    assert all("cut" in report["error"] for report in reports)
    assert [report["input"] for report in reports if report["input"] in report.get("error", "")] == cut
    assert not list(Path("out").iterdir())


@pytest.mark.parametrize("orientation, progressive", [(1, False), (6, False), (1, True)])
def test_a_jpeg_with_a_hole_in_it_is_refused(apply, orientation, progressive):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(noise(width=160, height=120)).save("whole.jpg", exif=exif, progressive=progressive)
    whole = Path("whole.jpg").read_bytes()
    Path("in.jpg").write_bytes(whole[:len(whole) // 2] + b"\xff\xd9")
    assert "in.jpg" in apply.refuses("in.jpg", "-o", "out.png")


@pytest.mark.parametrize("orientation, markers", [(1, rb"\xff\xda"), (6, rb"\xff[\xda\xc0]")])
def test_a_jpeg_with_harmless_blemishes_is_read_unless_damage_follows_them(apply, orientation, markers):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(smooth()).save("clean.jpg", exif=exif)
    blemished = re.sub(markers, lambda found: b"\0\0\0" + found[0], Path("clean.jpg").read_bytes())
    Path("in.jpg").write_bytes(blemished)
    assert apply("in.jpg", "-o", "out.png").stderr.count("extraneous bytes") == 1
    assert distance(read("out.png"), np.asarray(ImageOps.exif_transpose(Image.open("clean.jpg")))) <= 1
    Path("in.jpg").write_bytes(blemished[:-200] + blemished[-2:])
    assert "damaged in several places" in apply.refuses("in.jpg", "-o", "damaged.png")


def test_in_a_batch_each_jpeg_is_judged_by_its_own_flaws(apply):
    Image.fromarray(smooth()).save("clean.jpg")
    clean = Path("clean.jpg").read_bytes()
    for count in range(1, 13):
        Path(f"{count}.jpg").write_bytes(clean.replace(b"\xff\xda", bytes(count) + b"\xff\xda", 1) if count != 10
                                         else clean[:-200] + clean[-2:])
    told = apply(*(f"{count}.jpg" for count in range(1, 13)), "-o", "out", status=1).stderr
    harmless = [str(count) for count in range(1, 13) if count != 10]
    assert {path.stem for path in Path("out").iterdir()} == set(harmless)
    assert re.findall(r"(\d+)\.jpg has a flaw.* (\d+) extraneous", told) == list(zip(harmless, harmless))


@pytest.mark.parametrize("content, words", [(None, "No such file"), (b"", "is empty"), (b"Dear reader", "no picture")])
def test_what_is_no_picture_is_refused(apply, content, words):
    if content is not None:
        Path("in.jpg").write_bytes(content)
    complaint = apply.refuses("in.jpg", "-o", "out.jpg")
    assert "in.jpg" in complaint and words in complaint


def test_a_picture_past_the_pixel_limit_is_refused_by_its_header(apply):
    Path("in.png").write_bytes(b"\x89PNG\r\n\x1a\n" + png_chunk(b"IHDR" + struct.pack(">IIBB3x", 50000, 50000, 8, 2))
                               + png_chunk(b"IDAT" + zlib.compress(bytes(1000))) + png_chunk(b"IEND"))
    assert "50000x50000 pixels, and the limit is 2000 megapixels" in apply.refuses("in.png", "-o", "out.tif")


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp", "heic", "jxl", "hdr", "pfm"])
def test_a_write_that_fails_at_the_last_byte_leaves_no_file(apply, extension):
    """A limit on file size stands in for a full disk. The picture's shared memory is a file too, so it is small."""
    write_tiff("in.tif", noise(1, width=4, height=4))
    apply("in.tif", "-m", "resize:scale=0.5", "-o", f"whole.{extension}")
    limit = Path(f"whole.{extension}").stat().st_size - 1
    complaint = apply.refuses("in.tif", "-m", "resize:scale=0.5", "-o", f"out.{extension}",
                              env=apply.whole_stacks if extension == "hdr" else None,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert f"cannot write out.{extension}" in complaint


@pytest.mark.parametrize("arguments, words", [
    (["in.tif"], "needs -o OUTPUT"), (["-o", "out.png"], "needs a picture"), (["in.tif", "-o", "out.xyz"], "out.xyz"),
    (["in.tif", "-o", "out.exr"], "tif holds floats"), (["in.tif", "in.tif", "-o", "out.png"], "name a folder"),
    (["in.tif", "-o", "out.png", "--tile", "0"], "--tile"),
    (["in.tif", "-o", "out.png", "--format", "jpg"], "--format")])
def test_wrong_usage_exits_with_2(apply, arguments, words):
    write_tiff("in.tif", smooth())
    assert words in apply.refuses(*arguments, status=2)


@pytest.mark.parametrize("arguments, words", [
    (["-m", "sharpne"], "sharpne"), (["-m", "sharpen:radios=1"], "radios"), (["-m", "gaussian:sigma=-1"], "range"),
    (["-m", "sharpen", "--device", "abacus"], "abacus")])
def test_a_wrong_chain_is_named(apply, arguments, words):
    assert words in apply.refuses(write_tiff("in.tif", smooth()), *arguments, "-o", "out.png")


def test_a_pfm_becomes_srgb_in_other_formats(apply):
    linear = smooth(dtype=np.float32)
    apply(write_pfm("in.pfm", to_rec2020(linear)), "--depth", 8, "-o", "out.tif")
    assert distance(read_tiff("out.tif")[0], srgb_encode(linear) * 255) < 0.51
