/* gpucompute-opencl: the worker of one OpenCL device, and the probe of one driver. */
#include "worker/cache.h"
#include "worker/catalogue.h"
#include "worker/job.h"
#include "worker/opencl/evidence.h"
#include "worker/opencl/offload.h"
#include "worker/opencl/program.h"
#include "worker/opencl/selftest.h"

/* A compiler that fails on everything, or memory that others hold, is not a lost device. */
static bool is_device_lost(const task *work)
{
    AUTO_JSON *unused = json_object_new_object();
    task trivial = {.id = work->id, .reply = unused};
    DEVICE_TURN(&trivial);
    return program_ping(&trivial) < 0 && device_last_status_was_fatal();
}

static void start_afresh(task *work)
{
    DEVICE_TURN(work);
    const gpc_module *blamed;
    if (catalogue_find(json_string(work->reply, "module", ""), &blamed, &(failure){0}) == 0)
        program_discard(blamed, work->reason == REASON_WRONG_PIXELS);
    pool_trim();
}

/* A failed call says little about whose fault it was. If a trivial kernel fails too, the device is lost. */
static int conclude(task *work, int result)
{
    if (result == 0 || !work->reason)
        return result;
    start_afresh(work);
    if (work->reason != REASON_WRONG_PIXELS && is_device_lost(work)) {
        failure first = work->why;
        work->reason = REASON_DEVICE_LOST;
        fail(&work->why, first.kind, "the device no longer responds: %s", first.message);
    }
    return result;
}

/* A verdict is about the code that the broker knows. This worker may have started after that was replaced. */
static int find_module(task *work, const json_object *naming, const gpc_module **module)
{
    return catalogue_find_version(json_string(naming, "module", ""), json_string(naming, "hash", NULL), module,
                                  &work->why);
}

static int check_modules(task *work)
{
    json_object *meant = json_member(work->request, "modules", json_type_array);
    const gpc_module *module;
    int r = 0;
    for (size_t i = 0; r == 0 && i < json_length(meant); i++)
        r = find_module(work, json_object_array_get_idx(meant, i), &module);
    return r;
}

static int run(task *work)
{
    int r = check_modules(work);
    if (r < 0)
        return r;
    AUTO_OFFLOAD state = offload_new(json_integer(work->request, "user", 0), CHECK_SPOTS);
    state.on_device = json_member(work->request, "on_device", json_type_array);
    AUTO_PLAN plan;
    plan_init(&plan, work, offload_run_sink, &state);
    r = job_run(&plan, json_member(work->request, "job", json_type_object));
    if (r < 0)
        return conclude(work, r);
    job_report_times(&plan);
    json_set_number(work->reply, "check_ms", state.check_ms);
    json_set_integer(work->reply, "tiles", state.tiles);
    json_set_integer(work->reply, "memory", (int64_t)pool_device_bytes());
    return 0;
}

static int load(task *work, const gpc_module *module)
{
    DEVICE_TURN(work);
    bool cached;
    int r = program_load(work, module, &cached);
    json_set_flag(work->reply, "cached", cached);
    return r;
}

static int build(task *work)
{
    const gpc_module *module;
    int r = find_module(work, work->request, &module);
    return r < 0 ? r : conclude(work, load(work, module));
}

static int test(task *work)
{
    const gpc_module *module;
    int r = find_module(work, work->request, &module);
    if (r < 0)
        return r;
    evidence_remove(module);
    if ((r = load(work, module)) == 0 && (r = selftest_run(work, module)) == 0)
        evidence_remove(module); /* the source, which a build saves first */
    return conclude(work, r);
}

static int ping(task *work)
{
    DEVICE_TURN(work);
    return program_ping(work);
}

static int probe(const char *icd_file)
{
    json_object *probed = channel_message("probed");
    g_autoptr(GArray) devices = NULL;
    failure why;
    if (icd_load(icd_file, &devices, probed, &why) < 0)
        json_set_string(probed, "message", why.message);
    for (guint i = 0; i < devices->len; i++) {
        json_object *message = channel_message("device");
        json_set(message, "device", json_object_get(g_array_index(devices, icd_device, i).description));
        worker_send(message);
    }
    worker_send(probed);
    return 0;
}

static int open_device(const char *icd_file, const char *id, failure *why)
{
    AUTO_JSON *findings = json_object_new_object();
    g_autoptr(GArray) devices = NULL;
    int r = icd_load(icd_file, &devices, findings, why);
    for (guint i = 0; i < devices->len; i++)
        if (g_str_equal(json_string(g_array_index(devices, icd_device, i).description, "id", ""), id))
            return device_open(&g_array_index(devices, icd_device, i), why);
    return r < 0 ? r : fail(why, ERROR_UNKNOWN_DEVICE, "%s no longer offers the device %s", icd_file, id);
}

static int serve(const char *icd_file, const char *id, const char *cache)
{
    task opening = {0};
    int r = open_device(icd_file, id, &opening.why);
    if (r < 0) {
        opening.reason = opening.why.kind == ERROR_OUT_OF_MEMORY ? REASON_OUT_OF_MEMORY : REASON_DEVICE_LOST;
        opening.reply = json_object_new_object();
        task_answer(&opening, r);
        return 1;
    }
    cache_open(cache);
    catalogue_load();
    json_object *ready = channel_message("ready");
    json_set(ready, "device", json_object_get(device.description));
    worker_send(ready);
    worker_serve((const task_handler[]){{"run", run}, {"build", build}, {"test", test}, {"ping", ping}, {0}});
    return 0;
}

int main(int argc, char **argv)
{
    worker_start();
    if (argc == 3 && g_str_equal(argv[1], "probe"))
        return probe(argv[2]);
    if (argc == 5 && g_str_equal(argv[1], "serve"))
        return serve(argv[2], argv[3], argv[4]);
    g_printerr("gpucompute-opencl is started by gpucomputed.\n");
    return 2;
}
