#include "apply/conversion.h"

#include <math.h>
#include <string.h>

#include "apply/codec.h"
#include "apply/metadata.h"
#include "apply/render.h"

/* How the result is stored. */
typedef struct {
    encoding encoding;
    profile colours;
    bool tagged, grey;
    atomic_bool found_colour; /* in a result that was to be grey */
} target;

static void target_clear(target *self)
{
    profile_clear(&self->colours);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(target, target_clear)

/* The input's own profile wherever it suits the output, so that nothing is clipped and a neutral chain changes
 * nothing. Otherwise floats are linear and integers have sRGB's curve, with the input's primaries if it has any. */
static profile choose_profile(const source *file, const encoding *chosen, bool grey)
{
    const profile *own = &file->colours;
    bool to_float = chosen->depth == 32, from_float = file->depth == 32;
    bool too_few_steps = own->is_space && curve_is_linear(&own->colours.curve) && chosen->depth < file->depth;
    bool fits_channels = own->is_space || own->channels == (grey ? 1 : 3);
    if (chosen->format->kind == FORMAT_RADIANCE)
        return profile_of_space(space_linear(GPC_SPACE_SRGB));
    if (own->writable && fits_channels && to_float == from_float && !too_few_steps && !file->is_raw)
        return profile_copy(own);
    space colours = own->is_space ? own->colours : space_standard(GPC_SPACE_SRGB);
    colours.curve = to_float ? curve_of_gamma(1) : gpc_spaces[GPC_SPACE_SRGB].curve;
    return profile_of_space(colours);
}

/* Lossy JPEG XL keeps only a profile that libjxl can restate as colour codes. With any other, and with every grey one,
 * the picture is decoded as linear sRGB, which clips its colours and merges its dark levels. */
static int fit_lossy_jxl(target *self, conversion *task, bool depth_given, bool space_given)
{
    const profile *wanted = &self->colours;
    space kept = space_standard(self->grey ? GPC_SPACE_SRGB : GPC_SPACE_REC2020);
    static const int narrower[] = {GPC_SPACE_SRGB, GPC_SPACE_DISPLAY_P3};
    for (size_t i = 0; i < G_N_ELEMENTS(narrower); i++) {
        space known = space_standard(narrower[i]);
        if (wanted->is_space && space_same_primaries(&wanted->colours, &known))
            kept = known;
    }
    if (self->encoding.depth == 32) /* floats reach beyond their primaries */
        kept = space_linear(GPC_SPACE_SRGB);
    bool converted = !wanted->is_space || !space_same_primaries(&wanted->colours, &kept) ||
                     !curve_equals(&wanted->colours.curve, &kept.curve);
    if (converted && space_given)
        return fail(&task->why, ERROR_FAILED,
                    "cannot write %s: lossy JPEG XL does not keep the space of this colorout: leave colorout out, or "
                    "give --quality 100",
                    task->output);
    if (converted && !depth_given) /* 8 bits of another space would merge levels too */
        self->encoding.depth = MAX(self->encoding.depth, 16);
    profile_clear(&self->colours);
    self->colours = profile_of_space(kept);
    self->tagged = !self->grey; /* libvips then writes the codes of sRGB */
    return 0;
}

static int choose_target(target *self, conversion *task, const conversion_settings *settings, const chain *modules,
                         bool may_be_grey)
{
    const source *file = chain_source(modules);
    const file_format *format = task->format;
    int depth = settings->depth ? settings->depth : file_format_depth_for(format, file->depth);
    bool stays_lossless = file->is_lossless_webp && format->kind == FORMAT_WEBP && !settings->quality;
    self->encoding = (encoding){format, depth, stays_lossless ? QUALITY_LOSSLESS : settings->quality};
    self->tagged = format->kind != FORMAT_PFM && format->kind != FORMAT_RADIANCE;
    bool holds_grey = format->grey && (depth < 32 || format->kind == FORMAT_TIFF); /* libvips ruins it in JPEG XL */
    self->grey = may_be_grey && file->is_grey && holds_grey;
    const char *colorout = chain_own_colorout(modules);
    self->colours =
        colorout ? profile_of_space(space_of_colorout(colorout)) : choose_profile(file, &self->encoding, self->grey);
    bool lossy_jxl = format->kind == FORMAT_JXL && settings->quality != QUALITY_LOSSLESS;
    return lossy_jxl ? fit_lossy_jxl(self, task, settings->depth != 0, colorout != NULL) : 0;
}

static float sample_at(const VipsPel *row, VipsBandFormat format, size_t index)
{
    if (format == VIPS_FORMAT_FLOAT)
        return ((const float *)row)[index];
    return format == VIPS_FORMAT_USHORT ? ((const uint16_t *)row)[index] : row[index];
}

static bool row_has_colour(const VipsPel *row, int width, int bands, VipsBandFormat format)
{
    float rounding = format == VIPS_FORMAT_FLOAT ? 1e-5F : 1;
    bool found = false;
    for (size_t i = 0; i < (size_t)width * (size_t)bands; i += (size_t)bands) {
        float green = sample_at(row, format, i + 1);
        float allowed = rounding + 1e-3F * fabsf(green);
        found |= fabsf(sample_at(row, format, i) - green) > allowed;
        found |= fabsf(sample_at(row, format, i + 2) - green) > allowed;
    }
    return found;
}

static int pass_if_grey(VipsRegion *out, void *input, void *image G_GNUC_UNUSED, void *pointer,
                        gboolean *stop G_GNUC_UNUSED)
{
    VipsRegion *in = input;
    target *self = pointer;
    const VipsRect *area = &out->valid;
    if (vips_region_prepare(in, area) != 0)
        return -1;
    for (int y = area->top; y < VIPS_RECT_BOTTOM(area); y++) {
        if (row_has_colour(VIPS_REGION_ADDR(in, area->left, y), area->width, in->im->Bands, in->im->BandFmt)) {
            self->found_colour = true;
            return -1;
        }
    }
    return vips_region_region(out, in, area, area->left, area->top);
}

/* A grey picture stays grey unless the chain colours it, which only its result can tell. */
static int insist_on_grey(target *self, VipsImage **image)
{
    return image_derive(image, (*image)->Bands, pass_if_grey, self);
}

/* Float formats without alpha hold data rather than a look, so there the colours stay as they are. */
static int remove_alpha(VipsImage **image)
{
    if ((*image)->BandFmt == VIPS_FORMAT_FLOAT)
        return IMAGE_APPLY(image, vips_extract_band, 0, "n", (*image)->Bands - 1, NULL);
    double white = image_white((*image)->BandFmt);
    VipsArrayDouble *background = vips_array_double_new(&white, 1);
    int status = IMAGE_APPLY(image, vips_flatten, "background", background, "max_alpha", white, NULL);
    vips_area_unref(VIPS_AREA(background));
    return status;
}

/* From the job's result to what the encoder takes. Non-zero after a libvips error. */
static int finish_image(target *self, const conversion *task, const source *file, VipsImage **image)
{
    const file_format *format = self->encoding.format;
    bool by_lcms = format->kind != FORMAT_PFM && !self->colours.is_space;
    if (self->grey && insist_on_grey(self, image))
        return -1;
    if (by_lcms ? profile_export(&self->colours, image, encoding_samples(&self->encoding))
                : self->grey && image_keep_bands(image, 1, 1, (*image)->Bands == 4 ? 3 : 0))
        return -1;
    if ((*image)->Bands % 2 == 0 && !format->alpha) {
        g_ptr_array_add(task->notes, g_strdup_printf("%s has no alpha channel, because %s cannot hold one",
                                                     task->output, format->title));
        if (remove_alpha(image))
            return -1;
    }
    g_autofree char *lost = metadata_left_out(file->pixels, file->traits.metadata, format);
    if (lost)
        g_ptr_array_add(task->notes,
                        g_strdup_printf("%s has %s: left out, because libvips cannot carry that over from %s",
                                        task->output, lost, task->input));
    g_autoptr(GBytes) icc = self->tagged ? profile_bytes(&self->colours, self->grey ? 1 : 3) : NULL;
    return image_label(image) || metadata_carry(image, file->pixels, icc);
}

static int write_result(conversion *self, target *stored, render *work, const staged_file *file)
{
    AUTO_OBJECT VipsImage *image = g_object_ref(work->image);
    self->width = image->Xsize;
    self->height = image->Ysize;
    if (finish_image(stored, self, chain_source(&work->chain), &image))
        return codec_fail(&self->why, "write", self->output);
    return encoder_write(&stored->encoding, image, file, &self->why);
}

/* Sets `*may_be_grey` to false and fails if the result has colours after all. */
static int render_to_file(conversion *self, const conversion_settings *settings, const staged_file *file,
                          bool *may_be_grey)
{
    g_auto(render) work = {.thousandths = &self->thousandths};
    int result = chain_open(&work.chain, settings->request, self->input, self->notes, &self->why);
    if (result < 0)
        return result;
    g_auto(target) stored = {0};
    result = choose_target(&stored, self, settings, &work.chain, *may_be_grey);
    if (result < 0)
        return result;

    work.chain.hides_clear_pixels = self->format->alpha || stored.encoding.depth != 32; /* see remove_alpha() */
    bool job_encodes = self->format->kind != FORMAT_PFM && stored.colours.is_space;
    g_autofree char *colorout = job_encodes ? space_parameters(&stored.colours.colours) : NULL;
    result = chain_build(&work.chain, settings->device, colorout, stored.encoding.depth != 32, &self->why);
    if (result == 0)
        result = render_start(&work, job_encodes ? encoding_samples(&stored.encoding) : VIPS_FORMAT_FLOAT, &self->why);
    if (result == 0)
        result = write_result(self, &stored, &work, file);
    result = render_finish(&work, result, &self->why);
    self->nodes = json_object_get(work.nodes);
    *may_be_grey &= !stored.found_colour;
    return result;
}

static void forget_outcome(conversion *self)
{
    g_clear_pointer(&self->nodes, json_object_put);
    g_clear_pointer(&self->notes, g_ptr_array_unref);
}

static int attempt(conversion *self, const conversion_settings *settings, bool *may_be_grey)
{
    forget_outcome(self);
    self->notes = g_ptr_array_new_with_free_func(g_free);
    g_auto(staged_file) file = STAGED_FILE_INIT;
    int result = staged_file_open(&file, self->output, settings->replace, &self->why);
    if (result == 0)
        result = render_to_file(self, settings, &file, may_be_grey);
    return result < 0 ? result : staged_file_commit(&file, &self->why);
}

void conversion_run(conversion *self, const conversion_settings *settings)
{
    bool may_be_grey = true;
    self->result = attempt(self, settings, &may_be_grey);
    if (!may_be_grey)
        self->result = attempt(self, settings, &may_be_grey);
}

void conversion_clear(void *pointer)
{
    conversion *self = pointer;
    forget_outcome(self);
    g_free(self->output);
}
