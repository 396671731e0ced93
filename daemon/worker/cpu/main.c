/* gpucompute-cpu: the worker that is always there. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "config.h"
#include "worker/cache.h"
#include "worker/catalogue.h"
#include "worker/cpu/screening.h"
#include "worker/job.h"
#include "worker/native.h"

static const json_object *begin(gpc_plan *plan, task *work)
{
    work->yields_in_rows = true;
    plan_init(plan, work, native_run_sink, NULL);
    return json_member(work->request, "job", json_type_object);
}

static int run(task *work)
{
    AUTO_PLAN plan;
    int r = job_run(&plan, begin(&plan, work));
    if (r == 0)
        job_report_times(&plan);
    return r;
}

static int measure(task *work)
{
    AUTO_PLAN plan;
    return job_measure(&plan, begin(&plan, work), work->reply);
}

static int analyse(task *work)
{
    AUTO_PLAN plan;
    return job_analyse(&plan, begin(&plan, work), work->reply);
}

static int list_cache(task *work)
{
    cache_list(work->reply);
    return 0;
}

static int clear_cache(task *work)
{
    cache_clear(json_string(work->request, "device", NULL), work->reply);
    return 0;
}

static char *processor_name(void)
{
    char line[256], name[256] = "Processor";
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && fgets(line, sizeof line, file) && sscanf(line, "model name : %255[^\n]", name) != 1)
        continue;
    if (file)
        fclose(file);
    return g_strdup(g_strstrip(name));
}

static void introduce(void)
{
    AUTO_JSON *modules = screening_introduce_modules();
    for (size_t i = 0; i < json_length(modules); i++)
        worker_send(json_object_get(json_object_array_get_idx(modules, i)));

    g_autofree char *name = processor_name();
    g_autofree char *driver = g_strdup_printf("gpucompute %s (%s)", GPC_VERSION, catalogue_instruction_set());
    json_object *ready = channel_message("ready"), *device = json_add_object(ready, "device");
    json_set_string(device, "id", "cpu");
    json_set_string(device, "name", name);
    json_set_string(device, "backend", "cpu");
    json_set_string(device, "kind", "cpu");
    json_set_string(device, "driver", driver);
    json_set_string(device, "fingerprint", GPC_VERSION);
    json_set_integer(device, "memory", (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    json_set_integer(device, "threads", omp_get_max_threads());
    json_set_string(device, "instruction_set", catalogue_instruction_set());
    worker_send(ready);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        g_printerr("gpucompute-cpu is started by gpucomputed.\n");
        return 2;
    }
    worker_start();
    cache_open(argv[1]);
    catalogue_load();
    introduce();
    worker_serve((const task_handler[]){{"run", run},
                                        {"measure", measure},
                                        {"analyse", analyse},
                                        {"cache-list", list_cache},
                                        {"cache-clear", clear_cache},
                                        {0}});
    return 0;
}
