#include "apply/tagging.h"

#include <math.h>
#include <string.h>

#include "apply/codec.h"

/* Code points of ITU-T H.273. */
enum {
    PRIMARIES_SRGB = 1,
    PRIMARIES_REC2020 = 9,
    PRIMARIES_DISPLAY_P3 = 12,
    TRANSFER_LINEAR = 8,
    TRANSFER_SRGB = 13,
    TRANSFER_PQ = 16,
    TRANSFER_HLG = 18,
};

static bool use_profile(source *self, const void *icc, size_t size)
{
    /* Editors leave an RGB profile on a picture that they made grey, and the reverse. Its curve still holds. */
    int channels = image_colour_bands(self->pixels);
    if (profile_parse(&self->colours, icc, size) &&
        (self->colours.channels == channels || (self->colours.is_space && channels != 4)))
        return true;
    profile_clear(&self->colours);
    return false;
}

static bool use_embedded_profile(source *self)
{
    const void *icc;
    size_t size;
    if (!vips_image_get_typeof(self->pixels, VIPS_META_ICC_NAME) ||
        vips_image_get_blob(self->pixels, VIPS_META_ICC_NAME, &icc, &size) != 0)
        return false;
    if (use_profile(self, icc, size))
        return true;
    g_ptr_array_add(self->notes,
                    g_strdup_printf("%s has a colour profile that is damaged or does not fit its channels: "
                                    "it is read as if it had none",
                                    self->path));
    return false;
}

static int use_press_profile(source *self, failure *why)
{
    VipsBlob *press = NULL;
    if (vips_profile_load("cmyk", &press, NULL) != 0)
        return codec_fail(why, "find a CMYK profile for", self->path);
    size_t size;
    const void *icc = vips_blob_get(press, &size);
    bool usable = use_profile(self, icc, size);
    vips_area_unref(VIPS_AREA(press));
    return usable ? 0 : fail(why, ERROR_FAILED, "cannot find a CMYK profile for %s: embed one", self->path);
}

/* Unspecified codes, and the primaries and curves of television, are near enough to be taken for sRGB's. */
static bool are_foreign(int primaries, int transfer)
{
    static const int usual_primaries[] = {0, 1, 2, 5, 6, 7, 9, 12},
                     usual_transfers[] = {0, 1, 2, 4, 6, 7, 8, 13, 14, 15};
    int found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(usual_primaries); i++)
        found += primaries == usual_primaries[i];
    for (size_t i = 0; i < G_N_ELEMENTS(usual_transfers); i++)
        found += transfer == usual_transfers[i];
    return found < 2;
}

static int use_codes(source *self, int primaries, int transfer, source_reading reading, failure *why)
{
    if ((transfer == TRANSFER_PQ || transfer == TRANSFER_HLG) && reading == SOURCE_AS_COLOURS)
        return fail(why, ERROR_FAILED, "%s has the HDR curve %s, which is not supported: export it as SDR or as floats",
                    self->path, transfer == TRANSFER_PQ ? "PQ" : "HLG");
    if (are_foreign(primaries, transfer) && reading == SOURCE_AS_COLOURS)
        return fail(why, ERROR_FAILED,
                    "%s has the colour codes %d/%d, which are not supported: export it with an ICC profile", self->path,
                    primaries, transfer);
    space colours = space_standard(primaries == PRIMARIES_REC2020      ? GPC_SPACE_REC2020
                                   : primaries == PRIMARIES_DISPLAY_P3 ? GPC_SPACE_DISPLAY_P3
                                                                       : GPC_SPACE_SRGB);
    if (transfer == TRANSFER_LINEAR || transfer == TRANSFER_SRGB)
        colours.curve = transfer == TRANSFER_LINEAR ? curve_of_gamma(1) : gpc_spaces[GPC_SPACE_SRGB].curve;
    self->colours = profile_of_space(colours);
    return 0;
}

/* The box holds two 16-bit codes, for the primaries and the curve. libvips does not pass it on. */
static int use_heif_codes(source *self, const file_head *head, source_reading reading, failure *why)
{
    static const char box[] = "colrnclx";
    const unsigned char *found = memmem(head->bytes, sizeof head->bytes - 4, box, strlen(box));
    return use_codes(self, found ? found[strlen(box) + 1] : 0, found ? found[strlen(box) + 3] : 0, reading, why);
}

/* False if they make no space: white must lie inside the primaries, and not on an edge. */
static bool read_chromaticities(const double xy[4][2], space *colours)
{
    gpc_space stated = gpc_spaces[GPC_SPACE_SRGB];
    bool usual = true;
    for (int i = 0; i < 8; i++) {
        double *value = i < 2 ? &stated.white[i] : &stated.primaries[i / 2 - 1][i % 2];
        usual &= fabs(*value - xy[i / 2][i % 2]) < 1e-3;
        *value = xy[i / 2][i % 2];
    }
    for (int i = 0; i < 3; i++) {
        const double *from = stated.primaries[i], *to = stated.primaries[(i + 1) % 3], *white = stated.white;
        double area = (to[0] - from[0]) * (white[1] - from[1]) - (to[1] - from[1]) * (white[0] - from[0]);
        if (area < 1e-3 || from[0] > 1 || from[1] > 1 || from[1] == 0)
            return false;
    }
    if (!usual)
        colours->to_working = gpc_space_to_rec2020(&stated);
    return true;
}

/* Encoders write a gamma of 1/2.2 when they mean sRGB. */
static space space_of_png(source *self)
{
    const traits *found = &self->traits;
    space srgb = space_standard(GPC_SPACE_SRGB), colours = srgb;
    double gamma = found->png.gamma;
    bool coloured = found->png.has_chromaticities && !self->is_grey;
    if ((gamma != 0 && (gamma < 0.1 || gamma > 10)) ||
        (coloured && !read_chromaticities(found->png.chromaticities, &colours))) {
        g_ptr_array_add(self->notes,
                        g_strdup_printf("%s has an impossible gAMA or cHRM chunk: it is read as sRGB", self->path));
        return srgb;
    }
    if (gamma != 0 && (fabs(gamma - 1 / 2.2) > 0.005 || !space_same_primaries(&colours, &srgb)))
        colours.curve = curve_of_gamma(1 / gamma);
    return colours;
}

/* In the order of the PNG specification, where codes that a decoder does not know yield to a profile. */
static int use_png_chunks(source *self, source_reading reading, failure *why)
{
    const traits *found = &self->traits;
    int primaries = found->png.codes[0], transfer = found->png.codes[1];
    if (found->png.has_codes && !found->png.codes[3] && reading == SOURCE_AS_COLOURS)
        return fail(why, ERROR_FAILED, "%s has video's narrow range, which is not supported: export it with full range",
                    self->path);
    bool known = transfer == TRANSFER_PQ || transfer == TRANSFER_HLG ||
                 ((transfer == TRANSFER_LINEAR || transfer == TRANSFER_SRGB) &&
                  (primaries == PRIMARIES_SRGB || primaries == PRIMARIES_REC2020 || primaries == PRIMARIES_DISPLAY_P3));
    if (!known && use_embedded_profile(self))
        return 0;
    if (found->png.has_codes)
        return use_codes(self, primaries, transfer, reading, why);
    self->colours = profile_of_space(found->png.is_srgb ? space_standard(GPC_SPACE_SRGB) : space_of_png(self));
    return 0;
}

int tagging_read(source *self, const file_head *head, source_reading reading, failure *why)
{
    const traits *found = &self->traits;
    if (found->png.has_codes || found->png.gamma != 0 || found->png.has_chromaticities)
        return use_png_chunks(self, reading, why);
    if (use_embedded_profile(self))
        return 0;
    if (image_colour_bands(self->pixels) == 4)
        return use_press_profile(self, why);
    if (g_str_has_prefix(image_text(self->pixels, VIPS_META_LOADER), "heif"))
        return use_heif_codes(self, head, reading, why);

    /* A camera that is set to Adobe RGB embeds no profile, but says so as the DCF standard has it. */
    bool adobe = g_str_has_prefix(image_text(self->pixels, "exif-ifd4-InteroperabilityIndex"), "R03");
    self->colours = profile_of_space(self->depth == 32 ? space_linear(GPC_SPACE_SRGB)
                                                       : space_standard(adobe ? GPC_SPACE_ADOBE_RGB : GPC_SPACE_SRGB));
    return 0;
}
