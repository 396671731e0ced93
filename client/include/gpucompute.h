/* libgpucompute: run image modules on the best device that gives right pixels.
 *
 *     cc app.c $(pkg-config --cflags --libs gpucompute)
 *
 *     gpc_client *client; gpc_image *in, *out; gpc_job *job;
 *     gpc_connect(&client);
 *     gpc_image_new(client, width, height, GPC_RGBA_F32, &in);
 *     gpc_image_new(client, width, height, GPC_RGBA_F32, &out);
 *     float *pixels = gpc_image_data(in);             // fill it; rows are gpc_image_stride(in) bytes apart
 *     gpc_job_new(client, &job);
 *     gpc_job_add(job, "exposure", "ev=0.7");         // `gpuctl modules` lists modules and their parameters
 *     if (gpc_job_run(job, in, out) < 0)
 *         fprintf(stderr, "%s\n", gpc_error(client));
 *     gpc_job_free(job); gpc_image_free(in); gpc_image_free(out); gpc_disconnect(client);
 *
 * An app needs no fallback code: when a device is missing, switched off or faulty, the job runs on the CPU and its
 * report says why.
 *
 * Errors    A call that can fail returns 0 or a negative errno value, and gpc_error() has the message. Common ones:
 *             -EINVAL      bad job or parameter           -ENOTSUP     a strict job would have fallen back
 *             -ENOENT      unknown module                 -EDQUOT      a limit of the service was passed
 *             -ENODEV      unknown device                 -EACCES      not authorised
 *             -EBADF       unusable buffer                -ECANCELED   gpc_job_cancel()
 *             -ENODATA     a tile lacks its margin or     -ECONNRESET  the service cannot be reached, or went away
 *                          its statistics                 -EBUSY       the job is still running
 * Freeing   Every free function takes NULL. Objects may be freed in any order: memory lives as long as a view or a
 *           job uses it.
 * Restarts  If the service goes away, running jobs fail with -ECONNRESET. The next call connects again, and all
 *           images, jobs and statistics remain valid.
 * Threads   The library starts no thread, installs no signal handler and has no global state. Threads may share a
 *           client and run jobs at the same time. One job belongs to one thread at a time, except that any thread may
 *           cancel it. Many jobs may read one image, and many threads one gpc_info.
 * Fork      A child must make its own client. It may free inherited objects, which leaves the parent's alone;
 *           their calls to the service fail with -ECHILD. No file descriptor survives exec. */
#ifndef GPUCOMPUTE_H
#define GPUCOMPUTE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct gpc_client gpc_client;
typedef struct gpc_image gpc_image;
typedef struct gpc_job gpc_job;
typedef struct gpc_statistics gpc_statistics;
typedef struct gpc_info gpc_info;

/* ---- Connecting ------------------------------------------------------------------------------------------------ */

/* Connects to the system service, else to the session service, else starts a private broker for this client.
 * GPUCOMPUTE_BUS=system, session or private picks one. After a failure too, `*client` is good for gpc_error(),
 * and must be passed to gpc_disconnect(). */
int gpc_connect(gpc_client **client);

/* Cancels what is still running, and waits until that has let go of its images. No other thread may be in a call on
 * this client. */
void gpc_disconnect(gpc_client *client);

/* What the calling thread's last failed call on this client, or on one of its objects, ran into: one printable line of
 * UTF-8, valid until the next failure. Never NULL. */
const char *gpc_error(gpc_client *client);

/* The library's version, such as "0.1.0". */
const char *gpc_version(void);

/* ---- Images ---------------------------------------------------------------------------------------------------- */

/* Channels are interleaved, in the machine's byte order. Integers map to 0..1. RGB is linear Rec.2020 unless a module
 * says otherwise. XY is for displacement fields: output (x, y) reads from (x + dx, y + dy), in pixels. */
typedef enum {
    GPC_GRAY_U8 = 0x10,
    GPC_GRAY_U16,
    GPC_GRAY_F16,
    GPC_GRAY_F32,
    GPC_XY_U8 = 0x20,
    GPC_XY_U16,
    GPC_XY_F16,
    GPC_XY_F32,
    GPC_RGB_U8 = 0x30,
    GPC_RGB_U16,
    GPC_RGB_F16,
    GPC_RGB_F32,
    GPC_RGBA_U8 = 0x40,
    GPC_RGBA_U16,
    GPC_RGBA_F16,
    GPC_RGBA_F32,
} gpc_format;

/* Channels, and bytes, in one pixel. 0 for a value that is no format. */
int gpc_format_channels(gpc_format format);
size_t gpc_format_size(gpc_format format);

/* A zeroed image with tight rows, in memory that the workers share, so that no job copies it. Keep images and use
 * them again: the first touch of fresh memory costs more than most jobs. */
int gpc_image_new(gpc_client *client, int width, int height, gpc_format format, gpc_image **image);

/* An image in your own memory: `fd` comes from memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), and stays yours to
 * close. The call seals it against shrinking. The first pixel is `offset` bytes in, and rows are `stride` bytes apart
 * (0 for tight rows); both are multiples of the size of one channel. */
int gpc_image_wrap(gpc_client *client, int fd, size_t offset, size_t stride, int width, int height, gpc_format format,
                   gpc_image **image);

void gpc_image_free(gpc_image *image);

/* Write no image that a running job uses, and read no output before its job has ended. */
void *gpc_image_data(const gpc_image *image);
size_t gpc_image_stride(const gpc_image *image); /* bytes from one row to the next */
int gpc_image_width(const gpc_image *image);
int gpc_image_height(const gpc_image *image);
gpc_format gpc_image_format(const gpc_image *image);

/* For memory that cannot be shared, such as that from malloc(): these copy all of an image's pixels, in its format,
 * from or to rows that are `stride` bytes apart (0 for tight rows, negative for bottom-up ones). Writing to a frozen
 * image freezes it anew. */
void gpc_image_write(gpc_image *image, const void *first_row, ptrdiff_t stride);
void gpc_image_read(const gpc_image *image, void *first_row, ptrdiff_t stride);

/* ---- Jobs ------------------------------------------------------------------------------------------------------ */

/* A job is a list of nodes, numbered from 1 in the order they were added. Each reads the one before it, the first
 * reads the job's input, and the last writes the output. A whole chain in one job is much faster than a job per
 * module. Module names, parameters and devices are checked when the job is run or measured. */
int gpc_job_new(gpc_client *client, gpc_job **job);

/* Cancels the job if it is running, and waits until it has let go of its images. Its callbacks are not called. */
void gpc_job_free(gpc_job *job);

/* `parameters` is "key=value,key=value" as on gpuctl's command line, or NULL for the defaults. Numbers take a decimal
 * point in every locale. */
int gpc_job_add(gpc_job *job, const char *module, const char *parameters);

/* Replaces all parameters of a node. Like every change to a job, it applies from the next run. */
int gpc_job_set_parameters(gpc_job *job, int node, const char *parameters);

/* Gives a node one of the further inputs that its module declares, such as blendop's "with" or liquify's field: an
 * image (NULL takes it away), or the result of the earlier node `source`, where 0 is the job's input. The name "input"
 * replaces the node's main input, which makes the chain a graph. To blend a picture with a blur of itself:
 *
 *     gpc_job_add(job, "gaussian", "sigma=8");            // node 1
 *     gpc_job_add(job, "blendop", "opacity=0.5");         // node 2
 *     gpc_job_link(job, 2, "with", 0); */
int gpc_job_set_input(gpc_job *job, int node, const char *name, gpc_image *image);
int gpc_job_link(gpc_job *job, int node, const char *name, int source);

/* `device` is "auto" or NULL (the default), "cpu", "opencl" for any OpenCL device, or a unique part of a device's id
 * or name. It is a preference: the job waits for that device's compile and test, obeys rules and verdicts, and falls
 * back. A strict job fails with -ENOTSUP instead of falling back. */
int gpc_job_set_device(gpc_job *job, const char *device);
int gpc_job_set_strict(gpc_job *job, bool strict);

/* Caps the edge of the tiles that the job is cut into; 0 leaves it to the service. The pixels do not depend on it. */
int gpc_job_set_tile(gpc_job *job, int edge);

/* Runs the job and blocks until it has ended. It may be called again, with the same or other images. The formats of
 * input and output may differ. After a failure the output's content is undefined. */
int gpc_job_run(gpc_job *job, gpc_image *input, gpc_image *output);

/* Where the last run ran, or NULL unless it succeeded. The job owns it until it is run again, analysed or freed.
 *     nodes: [{module, device, backend, ms, reason}]
 * `reason` is absent where the device of first choice ran, else "rule", "untested", "build-failed", "wrong-pixels",
 * "crashed", "hung", "out-of-memory", "device-lost" or "slower". */
const gpc_info *gpc_job_report(const gpc_job *job);

/* ---- Tiles and previews ---------------------------------------------------------------------------------------- */

typedef struct {
    int x, y, width, height;
} gpc_rectangle;

/* The whole picture that an image is a part of. */
typedef struct {
    int width, height; /* in pixels at this scale */
    int channels;      /* 1 to 4; only measuring looks at it */
    double scale;      /* 1 at full size, 0.25 in a quarter-size preview; parameters in pixels are scaled by it */
} gpc_canvas;

/* Says that `image` is the part of `canvas` that starts at (x, y). An output placed so gets just that part of the
 * result. With `canvas` NULL the image is a whole picture at full size again, as it was when new. */
int gpc_image_place(gpc_image *image, const gpc_canvas *canvas, int x, int y);

/* A part of `image`, given in its own pixels, that shares its memory and is placed at the same spot of its canvas. */
int gpc_image_view(gpc_image *image, const gpc_rectangle *part, gpc_image **view);

/* The canvas that the job makes from the canvas `input`: resizing changes its size, demosaicing its channels. */
int gpc_job_measure(gpc_job *job, const gpc_canvas *input, gpc_canvas *result);

/* Which part of an input is read to make the part `output` of the result. `node` and `name` are 0 and NULL for the
 * job's input, or as given to gpc_job_set_input(). A tile with less than this is refused, not guessed. */
int gpc_job_needs(gpc_job *job, const gpc_canvas *input, const gpc_rectangle *output, int node, const char *name,
                  gpc_rectangle *needed);

/* Some modules, such as hazeremoval, look at the whole picture first. A job on a whole picture does that by itself.
 * For tiles, analyse the whole picture or a preview of it once, and hand the result to every job with the same nodes:
 *
 *     gpc_job_analyse(job, preview, &statistics);
 *     gpc_job_set_statistics(job, statistics);            // copied; NULL takes them away
 *     for (each tile) {
 *         gpc_job_needs(job, &canvas, &tile, 0, NULL, &needed);
 *         ... fill `in` with that part ...
 *         gpc_image_place(in, &canvas, needed.x, needed.y);
 *         gpc_image_place(out, &result, tile.x, tile.y);
 *         gpc_job_run(job, in, out);
 *     } */
int gpc_job_analyse(gpc_job *job, gpc_image *input, gpc_statistics **statistics);
int gpc_job_set_statistics(gpc_job *job, const gpc_statistics *statistics);
void gpc_statistics_free(gpc_statistics *statistics);

/* ---- Event loops ----------------------------------------------------------------------------------------------- */

/* Watch this descriptor for reading (g_unix_fd_add, QSocketNotifier, uv_poll_t, poll), and call gpc_dispatch() when it
 * is ready. It needs no timeout and stays the same for the client's life, across restarts of the service. */
int gpc_fd(const gpc_client *client);

/* Calls the callbacks that are due, and returns without waiting for more. Callbacks run nowhere else, and may make any
 * call but gpc_dispatch() and gpc_disconnect(). */
int gpc_dispatch(gpc_client *client);

/* `result` is what gpc_job_run() would have returned; gpc_error() and gpc_job_report() work as after that call. */
typedef void (*gpc_done_callback)(gpc_job *job, int result, void *userdata);
typedef void (*gpc_progress_callback)(gpc_job *job, double fraction, void *userdata);

/* Starts the job. If this returns 0 the job ends exactly once: in a call of `done`, or in gpc_job_wait().
 * `done` may be NULL if you will wait. A fault in the job may show here or only at its end. */
int gpc_job_submit(gpc_job *job, gpc_image *input, gpc_image *output, gpc_done_callback done, void *userdata);

/* Blocks until a submitted job has ended, and returns its result instead of passing it to `done`. */
int gpc_job_wait(gpc_job *job);

/* Asks a running job to stop. It then ends soon with -ECANCELED, or with its result if that came first. */
int gpc_job_cancel(gpc_job *job);

/* Reports the progress of submitted jobs, from 0 to 1, about ten times a second. Short jobs report none. */
int gpc_job_on_progress(gpc_job *job, gpc_progress_callback progress, void *userdata);

/* ---- Sliders --------------------------------------------------------------------------------------------------- */

/*     gpc_image_freeze(preview);                              // once it is filled
 *     on each move of a slider:
 *         gpc_job_set_parameters(job, node, text);
 *         gpc_job_replace(job, preview, out, done, userdata); */

/* gpc_job_submit() for a job that may still be running. That run stops at once, and is never reported, even if this
 * call fails. The new one starts when the old has let go of its output, so the two may have the same. While moves come
 * faster than runs end, none ends: to show pictures meanwhile, let one finish now and then. */
int gpc_job_replace(gpc_job *job, gpc_image *input, gpc_image *output, gpc_done_callback done, void *userdata);

/* Promises that the pixels in an image's memory, which its views share, stay as they are until it is frozen again or
 * thawed. The service then keeps the result of the nodes before the one whose parameters change, and later runs start
 * from there; their reports mark those nodes `reused`. Further inputs of those nodes must be frozen too. Freeze the
 * image again after each change, or you get results of its old pixels. */
void gpc_image_freeze(gpc_image *image);
void gpc_image_thaw(gpc_image *image);

/* ---- Replies that can grow ------------------------------------------------------------------------------------- */

/* A gpc_info is a read-only tree of objects, lists, texts, numbers and flags. Later versions add keys. Getters take
 * NULL, a missing key or a value of another type and give NULL, 0 or false, so they chain:
 *
 *     const gpc_info *node = gpc_info_at(gpc_info_get(gpc_job_report(job), "nodes"), 0);
 *     printf("ran on %s\n", gpc_info_text(node, "device"));
 *
 * A NULL `key` means `info` itself. What a getter returns lives as long as the tree. */
const gpc_info *gpc_info_get(const gpc_info *info, const char *key);
size_t gpc_info_length(const gpc_info *list);
const gpc_info *gpc_info_at(const gpc_info *list, size_t index);
const char *gpc_info_text(const gpc_info *info, const char *key);
double gpc_info_number(const gpc_info *info, const char *key);
bool gpc_info_flag(const gpc_info *info, const char *key);

/* The tree as one line of JSON, to be passed to free(). NULL if memory runs out. */
char *gpc_info_json(const gpc_info *info);

/* Frees a tree that a call gave you through a `gpc_info **`. */
void gpc_info_free(gpc_info *info);

/* ---- Modules and health ---------------------------------------------------------------------------------------- */

/* A `module` is any of its names in any letter case: "atrous", "Contrast Equalizer". A `device` is an id or a unique
 * part of an id or name, and NULL means every OpenCL device. Times are Unix seconds. The main keys are shown here;
 * share/dbus-1/interfaces/org.gpucompute.*.xml has them all, and `gpuctl COMMAND --json` shows real answers. */

/* {name, title, summary, aliases, takes, statistics,
 *  parameters: [{name, type, default, min, max, choices, help}], inputs: [{name, kind, required, help}]}
 * `takes` is "any", "rgb" or "mosaic" (one channel). `kind` is "picture", "mask" (one channel), "field" (XY) or "cube"
 * (RGB, N wide and N*N high, red fastest). */
int gpc_get_module(gpc_client *client, const char *module, gpc_info **declaration);

/* [{name, title, summary, devices: [{device, backend, state, reasons, rules, verdicts}]}]
 * `state` is "ok", "untested", "disabled" (by a person's rule) or "quarantined" (by the service's verdict). */
int gpc_list_modules(gpc_client *client, gpc_info **modules);

/* [{id, name, backend, kind, health, driver, memory, memory_in_use, jobs, fallbacks, crashes, last_error}]
 * `health` is "ok", "degraded" (a module is quarantined), "failed" or "lost". */
int gpc_list_devices(gpc_client *client, gpc_info **devices);

/* {version, mode, devices, drivers, rules, verdicts, review, problems, passed_over: [{mode, message}],
 *  refused_modules: [{name, file, message}]}
 * `review` has the rules whose driver or module has changed, and `passed_over` the installed services that failed. */
int gpc_get_status(gpc_client *client, gpc_info **status);

/* This user's open and recent jobs: [{id, kind, state, program, pid, time, modules, progress, nodes}] */
int gpc_list_jobs(gpc_client *client, gpc_info **jobs);

/* Where a module would run under a job's `device`, and why: {module, now: {device, reason, detail}, last, devices} */
int gpc_explain(gpc_client *client, const char *module, const char *device, gpc_info **explanation);

/* What a failed build or test left: [{device, state, verdicts, driver, build_options, files}]. The second call opens
 * one of the `files` for reading; close `*fd`. */
int gpc_get_log(gpc_client *client, const char *module, const char *device, gpc_info **logs);
int gpc_open_evidence(gpc_client *client, const char *module, const char *device, const char *file, int *fd);

typedef enum {
    GPC_EVENT_DEVICES = 1,      /* gpc_list_devices() has changed */
    GPC_EVENT_MODULES = 2,      /* gpc_list_modules() has changed: a module, a rule or a verdict came or went */
    GPC_EVENT_JOB = 4,          /* a job of this user has ended; `job` is as in gpc_list_jobs(), for this call only */
    GPC_EVENT_DISCONNECTED = 8, /* the service went away; events resume once any call has connected again */
} gpc_event;

typedef void (*gpc_event_callback)(gpc_event event, const gpc_info *job, void *userdata);

/* Has gpc_dispatch() report `events`, a sum of gpc_event. It replaces an earlier watch; 0 ends it. */
int gpc_watch(gpc_client *client, unsigned events, gpc_event_callback callback, void *userdata);

/* ---- Rules, tests and the cache -------------------------------------------------------------------------------- */

enum {
    GPC_RULE_SYSTEM = 1,       /* for every user; needs authorisation */
    GPC_RULE_UNTIL_CHANGE = 2, /* lifts itself when the driver or the module changes */
};

/* Keeps a module off a device, from the next job on and across restarts. `reason` is a note to yourself, or NULL. In
 * this section the last argument may be NULL.
 * A rule is {module, device, system, reason, until_change, by, time, drivers, review, undo}. */
int gpc_disable(gpc_client *client, const char *module, const char *device, const char *reason, unsigned flags,
                gpc_info **rule);
int gpc_list_rules(gpc_client *client, gpc_info **rules);

/* Lifts rules: {module, lifted, rules, verdicts}, the last two being what still keeps the module off. */
int gpc_enable(gpc_client *client, const char *module, const char *device, unsigned flags, gpc_info **outcome);

/* These block while drivers compile, and give {results: [{module, device, ok, ms, reason, message}]}. A device that
 * fails is a result, not an error. A NULL `module` means all.
 * Verifying tests against the CPU and records the verdict, which lifts a quarantine that no longer holds. Warming
 * compiles, and tests what is untested, so that no job has to wait. Checking runs a trivial kernel. */
int gpc_verify(gpc_client *client, const char *module, const char *device, gpc_info **report);
int gpc_warm_cache(gpc_client *client, const char *module, const char *device, gpc_info **report);
int gpc_check_devices(gpc_client *client, const char *device, gpc_info **report);

/* The compiled kernels: {limit, entries: [{module, device, bytes, used}]}, and from clearing {removed}. */
int gpc_list_cache(gpc_client *client, const char *device, gpc_info **cache);
int gpc_clear_cache(gpc_client *client, const char *device, gpc_info **outcome);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
