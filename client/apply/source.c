#include "apply/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "apply/codec.h"
#include "apply/file_format.h"
#include "apply/raw.h"
#include "apply/spool.h"
#include "apply/tagging.h"
#include "base/cleanup.h"
#include "wire/pfm.h"

enum {
    STRIP_ROWS = 32,
    TILE_COLUMNS = 128,
    MOST_TURNED_IN_MEMORY = 256 << 20, /* bytes */
};

int source_check_size(const char *what, int width, int height, failure *why)
{
    if ((double)width * height > SOURCE_MAX_MEGAPIXELS * 1e6)
        return fail(why, ERROR_LIMIT_EXCEEDED, "%s is too large: %dx%d pixels, and the limit is %d megapixels", what,
                    width, height, SOURCE_MAX_MEGAPIXELS);
    return 0;
}

static int generate_pfm(VipsRegion *region, void *state G_GNUC_UNUSED, void *file, void *unused G_GNUC_UNUSED,
                        gboolean *stop G_GNUC_UNUSED)
{
    failure why;
    const VipsRect *area = &region->valid;
    g_assert(area->width == region->im->Xsize);
    if (pfm_read_rows(file, area->top, area->height, VIPS_REGION_ADDR_TOPLEFT(region), VIPS_REGION_LSKIP(region),
                      &why) == 0)
        return 0;
    vips_error("pfm", "%s", why.message);
    return -1;
}

static void close_pfm(void *pointer)
{
    pfm_file *file = pointer;
    close(file->fd);
    g_free(file);
}

static int load_pfm(source *self, int *fd, failure *why)
{
    pfm_file header;
    int result = pfm_open(&header, *fd, self->path, why);
    if (result == 0)
        result = source_check_size(self->path, header.width, header.height, why);
    if (result < 0)
        return result;
    pfm_file *file = g_memdup2(&header, sizeof header);
    *fd = -1;
    self->is_pfm = true;
    self->pixels = image_new(file->width, file->height, file->channels, VIPS_FORMAT_FLOAT);
    g_object_set_data_full(G_OBJECT(self->pixels), "file", file, close_pfm);
    if (vips_image_generate(self->pixels, NULL, generate_pfm, NULL, file, NULL) != 0)
        return codec_fail(why, "read", self->path);
    return 0;
}

static int load_with(source *self, const char *loader, VipsAccess access, failure *why)
{
    g_clear_object(&self->pixels);
    if (vips_call(loader, self->path, &self->pixels, "access", access, "fail_on", VIPS_FAIL_ON_ERROR, NULL) != 0)
        return codec_fail(why, "read", self->path);
    return source_check_size(self->path, self->pixels->Xsize, self->pixels->Ysize, why);
}

/* libvips would take any channel after the colours for alpha, be it a saved selection or a spot colour. */
static int drop_spare_channels(source *self, failure *why)
{
    int extras = self->traits.tiff_extras.count, alpha = self->traits.tiff_extras.alpha;
    int spare = extras - (alpha > 0), colours = self->pixels->Bands - extras;
    if (spare == 0 || colours < 1 || self->pixels->Coding != VIPS_CODING_NONE)
        return 0;
    g_ptr_array_add(self->notes, g_strdup_printf("%s has %d channel%s besides colour and transparency: left out",
                                                 self->path, spare, spare == 1 ? "" : "s"));
    return image_keep_bands(&self->pixels, 0, colours, alpha ? colours + alpha - 1 : 0)
               ? codec_fail(why, "read", self->path)
               : 0;
}

/* libvips divides a TIFF's premultiplied floats by their alpha as if that ran to 255; since 8.15 only if they are grey.
 */
static int mend_premultiplied_floats(source *self, failure *why)
{
    int bands = self->pixels->Bands;
    if (!self->traits.tiff_extras.is_premultiplied || !vips_band_format_isfloat(self->pixels->BandFmt) ||
        (self->pixels->Type == VIPS_INTERPRETATION_scRGB && !codec_is_before(15)))
        return 0;
    g_autofree double *scales = g_new(double, bands), *offsets = g_new0(double, bands);
    for (int band = 0; band < bands; band++)
        scales[band] = band < bands - 1 ? 1 / 255.0 : 1;
    return IMAGE_APPLY(&self->pixels, vips_linear, scales, offsets, bands, NULL) ? codec_fail(why, "read", self->path)
                                                                                 : 0;
}

/* libvips inverts such a TIFF only if it holds unsigned integers. */
static int invert_floats(source *self, failure *why)
{
    if (!self->traits.is_white_at_zero || !vips_band_format_isfloat(self->pixels->BandFmt) || self->pixels->Bands > 2)
        return 0;
    double scales[] = {-1, 1}, offsets[] = {1, 0};
    return IMAGE_APPLY(&self->pixels, vips_linear, scales, offsets, self->pixels->Bands, NULL)
               ? codec_fail(why, "read", self->path)
               : 0;
}

static int load_picture(source *self, const file_format *format, failure *why)
{
    int result = load_with(self, format->loader, VIPS_ACCESS_SEQUENTIAL, why);
    if (result == 0 && vips_image_get_orientation(self->pixels) > 2) /* turning it reads its rows out of order */
        result = VIPS_IMAGE_SIZEOF_IMAGE(self->pixels) <= MOST_TURNED_IN_MEMORY
                     ? load_with(self, format->loader, VIPS_ACCESS_RANDOM, why)
                     : spool_pixels(self, why);
    if (result < 0)
        return result;
    int pages = vips_image_get_n_pages(self->pixels);
    if (pages > 1)
        g_ptr_array_add(self->notes,
                        g_strdup_printf("%s has %d pages or frames: only the first is used", self->path, pages));
    self->traits = traits_read(self->path, format->kind);
    result = drop_spare_channels(self, why);
    if (result == 0)
        result = mend_premultiplied_floats(self, why);
    return result < 0 ? result : invert_floats(self, why);
}

static int load(source *self, file_head *head, failure *why)
{
    CLEANUP(close_fd) int fd = open(self->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return fail(why, ERROR_FAILED, "cannot read %s: %s", self->path, g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return fail(why, ERROR_FAILED, "%s is a folder: name the pictures in it, as in FOLDER/*.jpg", self->path);
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return fail(why, ERROR_FAILED, "%s is %s", self->path,
                    S_ISREG(status.st_mode) ? "empty" : "not a regular file");
    if (pfm_recognise(fd))
        return load_pfm(self, &fd, why);

    if (read(fd, head->bytes, sizeof head->bytes) < 0)
        return fail(why, ERROR_FAILED, "cannot read %s: %s", self->path, g_strerror(errno));

    /* Most raw files are TIFF files too, whose first picture is a thumbnail. */
    const file_format *format = file_format_of_content(head);
    bool may_be_raw = !format || (format->kind == FORMAT_TIFF && file_format_of_path(self->path) != format);
    if (may_be_raw) {
        int result = raw_load(self, why);
        if (result != RAW_UNRECOGNISED)
            return result;
    }
    if (!format)
        return fail(why, ERROR_FAILED, "%s is damaged, or no picture in a format that `gpuctl apply --help` lists",
                    self->path);
    if (!codec_provides(format->loader, format->plugin))
        return fail(why, ERROR_FAILED, "cannot read %s: this libvips has no %s support", self->path, format->title);
    self->is_lossless_webp = format->kind == FORMAT_WEBP && webp_is_lossless(head);
    return load_picture(self, format, why);
}

/* OpenEXR's colours are multiplied by alpha, and libvips before 8.15 scales that alpha to 255. */
static int straighten_exr(VipsImage **pixels)
{
    double scales[] = {1, 1, 1, codec_is_before(15) ? 1 / 255.0 : 1}, offsets[4] = {0};
    return IMAGE_APPLY(pixels, vips_linear, scales, offsets, 4, NULL) ||
           IMAGE_APPLY(pixels, vips_unpremultiply, "max_alpha", 1.0, NULL);
}

/* Brings every coding and sample type to one that jobs take. Non-zero after a libvips error. */
static int unpack_samples(VipsImage **pixels)
{
    if (g_str_has_prefix(image_text(*pixels, VIPS_META_LOADER), "openexr"))
        return straighten_exr(pixels);
    if ((*pixels)->Coding == VIPS_CODING_RAD)
        return IMAGE_APPLY(pixels, vips_rad2float, NULL);
    VipsInterpretation type = (*pixels)->Type;
    if (type == VIPS_INTERPRETATION_LAB || type == VIPS_INTERPRETATION_LABQ || type == VIPS_INTERPRETATION_LABS ||
        type == VIPS_INTERPRETATION_XYZ) {
        int status = IMAGE_APPLY(pixels, vips_colourspace, VIPS_INTERPRETATION_RGB16, NULL) ||
                     IMAGE_APPLY(pixels, vips_copy, NULL);
        vips_image_remove(*pixels, VIPS_META_ICC_NAME);
        return status;
    }
    return (*pixels)->BandFmt == VIPS_FORMAT_DOUBLE ? IMAGE_APPLY(pixels, vips_cast_float, NULL) : 0;
}

static int check_samples(source *self, failure *why)
{
    VipsBandFormat format = self->pixels->BandFmt;
    if (format != VIPS_FORMAT_UCHAR && format != VIPS_FORMAT_USHORT && format != VIPS_FORMAT_FLOAT)
        return fail(why, ERROR_FAILED, "%s has samples of type %s: save it with 8 or 16 unsigned bits, or as floats",
                    self->path, vips_enum_nick(VIPS_TYPE_BAND_FORMAT, format));
    if (self->pixels->Bands > image_colour_bands(self->pixels) + 1)
        return fail(why, ERROR_FAILED, "%s has %d channels: save it with just its colours and one alpha", self->path,
                    self->pixels->Bands);
    self->depth = 8 * (int)vips_format_sizeof(format);
    if (vips_image_get_typeof(self->pixels, "heif-bitdepth"))
        vips_image_get_int(self->pixels, "heif-bitdepth", &self->depth);
    self->is_grey = image_colour_bands(self->pixels) == 1;
    return 0;
}

static int interpret_colours(source *self, const file_head *head, source_reading reading, failure *why)
{
    int result = tagging_read(self, head, reading, why);
    if (result < 0)
        return result;
    if (self->colours.is_space)
        self->colorin = space_parameters(&self->colours.colours);
    else if (reading == SOURCE_AS_NUMBERS && self->colours.channels == 4)
        return fail(why, ERROR_FAILED, "%s is CMYK, so its samples cannot be taken as RGB or grey", self->path);
    else if (reading == SOURCE_AS_COLOURS && profile_import(&self->colours, &self->pixels) != 0)
        return codec_fail(why, "read", self->path);
    return 0;
}

/* Jobs have no format for grey with alpha. */
static int widen_grey(VipsImage **pixels)
{
    AUTO_OBJECT VipsImage *grey = NULL;
    VipsImage *wide = NULL;
    return vips_extract_band(*pixels, &grey, 0, NULL) ||
           image_replace(pixels, vips_bandjoin((VipsImage *[]){grey, grey, *pixels}, &wide, 3, NULL), &wide);
}

int source_open(source *self, const char *path, source_reading reading, GPtrArray *notes, failure *why)
{
    *self = (source){.path = path, .notes = notes, .colours = profile_of_space(space_linear(GPC_SPACE_SRGB))};
    g_autofree file_head *head = g_new0(file_head, 1);
    int result = load(self, head, why);
    if (result == 0 && (IMAGE_APPLY(&self->pixels, vips_autorot, NULL) || unpack_samples(&self->pixels)))
        result = codec_fail(why, "read", path);
    if (result == 0 && !self->is_raw)
        result = check_samples(self, why);
    if (result == 0 && !self->is_raw && !self->is_pfm)
        result = interpret_colours(self, head, reading, why);
    if (result == 0 && self->pixels->Bands == 2 && widen_grey(&self->pixels))
        result = codec_fail(why, "read", path);
    return result;
}

int source_read(const source *self, int top, int count, void *rows, failure *why)
{
    VipsImage *pixels = self->pixels;
    AUTO_OBJECT VipsImage *memory = vips_image_new_from_memory(rows, VIPS_IMAGE_SIZEOF_LINE(pixels) * (size_t)count,
                                                               pixels->Xsize, count, pixels->Bands, pixels->BandFmt);
    if (!memory)
        return codec_fail(why, "read", self->path);
    AUTO_OBJECT VipsRegion *from = vips_region_new(pixels);
    AUTO_OBJECT VipsRegion *to = vips_region_new(memory);
    int status = vips_region_image(to, &(VipsRect){0, 0, pixels->Xsize, count});

    /* A row of a turned picture is a column of the file, so there a few columns are read at a time. */
    bool turned = pixels->dhint == VIPS_DEMAND_STYLE_SMALLTILE;
    int width = turned ? TILE_COLUMNS : pixels->Xsize, height = turned ? count : STRIP_ROWS;
    for (int y = 0; y < count && status == 0; y += height) {
        for (int x = 0; x < pixels->Xsize && status == 0; x += width) {
            VipsRect part = {x, top + y, MIN(width, pixels->Xsize - x), MIN(height, count - y)};
            status = vips_region_prepare_to(from, to, &part, x, y);
        }
    }
    return status == 0 ? 0 : codec_fail(why, "read", self->path);
}

int source_finish(source *self, failure *why)
{
    /* libjpeg's warnings about blemishes outside the pixels, which cameras and phones do produce. */
    static const char harmless[] =
        "\\A(.*(extraneous bytes before marker 0x(?!d[0-7])|Invalid SOS|JFIF|Adobe|ICC).*\\n?)+\\z";
    bool has_untold;
    g_autofree char *warnings = codec_close(&self->pixels, &has_untold);
    if (!warnings)
        return 0;
    if (!codec_is_alone()) /* the words may be another file's, and harmless where this one's were not */
        return fail(why, ERROR_FAILED, "cannot read %s: it has flaws", self->path);
    const char *colon = strstr(warnings, ": ");
    const char *first = colon ? colon + 2 : warnings;
    g_autofree char *words = g_strndup(first, strcspn(first, "\n"));
    if (has_untold)
        return fail(why, ERROR_FAILED, "cannot read %s: it is damaged in several places; the first: %s", self->path,
                    words);
    if (!g_regex_match_simple(harmless, warnings, G_REGEX_RAW, 0))
        return fail(why, ERROR_FAILED, "cannot read %s: %s", self->path, words);
    g_ptr_array_add(self->notes, g_strdup_printf("%s has a flaw that seems harmless: %s", self->path, words));
    return 0;
}

void source_close(source *self)
{
    g_clear_object(&self->pixels);
    profile_clear(&self->colours);
    g_clear_pointer(&self->colorin, g_free);
    g_clear_pointer(&self->rawprepare, g_free);
    g_clear_pointer(&self->demosaic, g_free);
}
