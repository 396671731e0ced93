#include "apply/traits.h"

#include <string.h>
#include <tiffio.h>

static void read_tiff(traits *self, const char *path)
{
    TIFF *file = TIFFOpen(path, "rm");
    if (!file)
        return;
    uint16_t photometric = PHOTOMETRIC_MINISBLACK, count = 0, *kinds = NULL;
    TIFFGetField(file, TIFFTAG_PHOTOMETRIC, &photometric);
    self->is_white_at_zero = photometric == PHOTOMETRIC_MINISWHITE;
    TIFFGetField(file, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    self->tiff_extras.count = count;
    for (int i = 0; i < count && !self->tiff_extras.alpha; i++)
        if (kinds[i] == EXTRASAMPLE_ASSOCALPHA || kinds[i] == EXTRASAMPLE_UNASSALPHA)
            self->tiff_extras.alpha = i + 1;
    self->tiff_extras.is_premultiplied =
        self->tiff_extras.alpha && kinds[self->tiff_extras.alpha - 1] == EXTRASAMPLE_ASSOCALPHA;

    static const uint32_t tags[] = {TIFFTAG_MAKE,      TIFFTAG_MODEL,   TIFFTAG_ARTIST,
                                    TIFFTAG_COPYRIGHT, TIFFTAG_EXIFIFD, TIFFTAG_GPSIFD};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
        union {
            char *text;
            uint64_t offset;
        } value;
        self->metadata.exif |= TIFFGetField(file, tags[i], &value) == 1;
    }
    TIFFClose(file);
}

static size_t big_endian(const unsigned char *bytes, int count)
{
    size_t value = 0;
    for (int i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

static bool is_named(const unsigned char *bytes, const char *name)
{
    return memcmp(bytes, name, 4) == 0;
}

/* A chunk is a length, a name, data and a checksum. Those about colour come before the pixels. */
static void read_png(traits *self, const unsigned char *bytes, size_t size)
{
    static const double unit = 100000;
    for (size_t at = 8; at + 12 <= size;) {
        const unsigned char *name = bytes + at + 4, *data = name + 4;
        size_t length = big_endian(bytes + at, 4);
        if (length > size - at - 12 || is_named(name, "IDAT"))
            return;
        at += 12 + length;
        self->png.is_srgb |= is_named(name, "sRGB");
        if (is_named(name, "cICP") && length == sizeof self->png.codes) {
            self->png.has_codes = true;
            memcpy(self->png.codes, data, length);
        } else if (is_named(name, "gAMA") && length == 4) {
            self->png.gamma = (double)big_endian(data, 4) / unit;
        } else if (is_named(name, "cHRM") && length == 32) {
            self->png.has_chromaticities = true;
            for (size_t i = 0; i < 8; i++)
                self->png.chromaticities[i / 2][i % 2] = (double)big_endian(data + 4 * i, 4) / unit;
        }
    }
}

/* A segment is 0xff, its kind, and a length that counts itself. */
static void read_jpeg(traits *self, const unsigned char *bytes, size_t size)
{
    enum {
        START_OF_SCAN = 0xda,
        COMMENT = 0xfe
    };
    for (size_t at = 2; at + 4 <= size && bytes[at] == 0xff && bytes[at + 1] != START_OF_SCAN;
         at += 2 + big_endian(bytes + at + 2, 2))
        self->metadata.comment |= bytes[at + 1] == COMMENT;
}

/* A box is a length that counts itself, and a name. A length of 1 stands for a longer one after the name. */
static void read_jxl(traits *self, const unsigned char *bytes, size_t size)
{
    if (size < 8 || !is_named(bytes + 4, "JXL "))
        return;
    for (size_t at = 0; at + 16 <= size;) {
        const unsigned char *name = bytes + at + (is_named(bytes + at + 4, "brob") ? 8 : 4); /* "brob" is compressed */
        self->metadata.exif |= is_named(name, "Exif");
        self->metadata.xmp |= is_named(name, "xml ");
        size_t length = big_endian(bytes + at, 4);
        if (length == 1)
            length = big_endian(bytes + at + 8, 8);
        if (length < 8 || length > size - at)
            return;
        at += length;
    }
}

traits traits_read(const char *path, format_kind kind)
{
    traits found = {0};
    if (kind == FORMAT_TIFF)
        read_tiff(&found, path);
    void (*walk)(traits *, const unsigned char *, size_t) = kind == FORMAT_PNG    ? read_png
                                                            : kind == FORMAT_JPEG ? read_jpeg
                                                            : kind == FORMAT_JXL  ? read_jxl
                                                                                  : NULL;
    g_autoptr(GMappedFile) file = walk ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (file)
        walk(&found, (const unsigned char *)g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    return found;
}
