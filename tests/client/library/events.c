#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "scenario.h"

static bool is_quiet(void)
{
    OK(gpc_dispatch(client));
    return poll(&(struct pollfd){gpc_fd(client), POLLIN, 0}, 1, 0) == 0;
}

SCENARIO(hundreds_of_submitted_jobs_each_end_once)
{
    enum {
        JOBS = 200
    };
    AUTO(image) *in = pattern(16, 16, 0), *out = blank(16 * JOBS, 16);
    gpc_job *jobs[JOBS];
    gpc_image *parts[JOBS];
    ending endings[JOBS] = {0};
    for (int i = 0; i < JOBS; i++) {
        jobs[i] = job_of("exposure", i % 2 ? "ev=1" : "ev=2");
        OK(gpc_image_view(out, &(gpc_rectangle){16 * i, 0, 16, 16}, &parts[i]));
        OK(gpc_image_place(parts[i], NULL, 0, 0));
        OK(gpc_job_submit(jobs[i], in, parts[i], note_ending, &endings[i]));
        CHECK(endings[0].calls == 0);
    }
    FAILS(gpc_job_run(jobs[0], in, parts[0]), EBUSY, "still running");
    for (int i = 0; i < JOBS; i++)
        dispatch_until(&endings[i].calls, 1);
    for (int i = 0; i < JOBS; i++) {
        CHECK(endings[i].calls == 1 && endings[i].result == 0 && is_scaled(parts[i], in, i % 2 ? 2 : 4));
        gpc_job_free(jobs[i]);
        gpc_image_free(parts[i]);
    }
}

SCENARIO(an_end_that_arrives_during_a_blocking_call_still_wakes_the_loop)
{
    AUTO(image) *in = pattern(8, 8, 0), *out = blank(8, 8);
    AUTO(job) *job = job_of("exposure", NULL);
    ending noted = {0};
    OK(gpc_job_submit(job, in, out, note_ending, &noted));
    for (bool ended = false; !ended;) {
        AUTO(info) * jobs;
        OK(gpc_list_jobs(client, &jobs));
        ended = strcmp(gpc_info_text(gpc_info_at(jobs, gpc_info_length(jobs) - 1), "state"), "done") == 0;
    }
    CHECK(noted.calls == 0);
    dispatch_until(&noted.calls, 1);
}

SCENARIO(waiting_for_a_job_or_freeing_it_takes_the_place_of_its_callback)
{
    AUTO(image) *in = pattern(8, 8, 0), *out = blank(8, 8), *large = blank(2000, 2000), *result = blank(2000, 2000);
    AUTO(job) *job = job_of("exposure", "ev=1");
    gpc_job *abandoned = slow_job();
    ending noted = {0};
    OK(gpc_job_submit(abandoned, large, result, note_ending, &noted));
    OK(gpc_job_submit(job, in, out, note_ending, &noted));
    OK(gpc_job_wait(job));
    gpc_job_free(abandoned);
    while (!is_quiet())
        continue;
    CHECK(noted.calls == 0 && is_scaled(out, in, 2));
}

static void cancel_on_progress(gpc_job *job, double fraction, void *count)
{
    CHECK(fraction >= 0 && fraction <= 1);
    ++*(int *)count;
    OK(gpc_job_cancel(job));
}

SCENARIO(a_long_job_reports_progress_and_can_be_cancelled)
{
    AUTO(image) *in = blank(2000, 2000), *out = blank(2000, 2000);
    AUTO(job) *job = slow_job();
    int reports = 0;
    ending noted = {0};
    OK(gpc_job_on_progress(job, cancel_on_progress, &reports));
    OK(gpc_job_submit(job, in, out, note_ending, &noted));
    dispatch_until(&noted.calls, 1);
    CHECK(reports > 0 && noted.result == -ECANCELED);
}

static void free_job(gpc_job *job, int result, void *count)
{
    OK(result);
    gpc_job_free(job);
    ++*(int *)count;
}

SCENARIO(a_callback_may_free_its_job)
{
    AUTO(image) *in = pattern(8, 8, 0), *out = blank(8, 8);
    int count = 0;
    OK(gpc_job_submit(job_of("exposure", NULL), in, out, free_job, &count));
    dispatch_until(&count, 1);
}

static void *work_alone(void *seed)
{
    char parameters[32];
    snprintf(parameters, sizeof parameters, "mistake%d=1", *(int *)seed);
    AUTO(job) *job = job_of("exposure", "ev=1"), *wrong = job_of("exposure", parameters);
    *strchr(parameters, '=') = '\0';
    for (int round = 0; round < 40; round++) {
        AUTO(image) *in = pattern(24, 9, *(int *)seed + round), *out = blank(24, 9);
        CHECK(gpc_job_run(wrong, in, out) == -EINVAL);
        OK(gpc_job_run(job, in, out));
        CHECK(is_scaled(out, in, 2) && strstr(gpc_error(client), parameters));
    }
    return NULL;
}

SCENARIO(threads_share_a_client_and_each_sees_its_own_errors)
{
    enum {
        THREADS = 6
    };
    pthread_t threads[THREADS];
    int seeds[THREADS];
    for (int i = 0; i < THREADS; i++) {
        seeds[i] = i;
        OK(pthread_create(&threads[i], NULL, work_alone, &seeds[i]));
    }
    for (int i = 0; i < 200; i++)
        OK(gpc_dispatch(client));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
}

static void *print_often(void *modules)
{
    char *first = gpc_info_json(modules);
    for (int round = 0; round < 100; round++) {
        char *again = gpc_info_json(modules);
        CHECK(first && again && strstr(again, "hazeremoval") && strcmp(first, again) == 0);
        free(again);
    }
    free(first);
    return NULL;
}

SCENARIO(threads_can_read_one_tree_at_once)
{
    AUTO(info) * modules;
    OK(gpc_list_modules(client, &modules));
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        OK(pthread_create(&threads[i], NULL, print_often, modules));
    for (int i = 0; i < 4; i++)
        OK(pthread_join(threads[i], NULL));
}

static atomic_bool has_returned;

static void *keep_cancelling(void *job)
{
    while (!has_returned) {
        OK(gpc_job_cancel(job));
        usleep(5000);
    }
    return NULL;
}

SCENARIO(another_thread_can_cancel_a_blocking_run)
{
    AUTO(image) *in = blank(2000, 2000), *out = blank(2000, 2000);
    AUTO(job) *job = slow_job();
    pthread_t thread;
    OK(pthread_create(&thread, NULL, keep_cancelling, job));
    FAILS(gpc_job_run(job, in, out), ECANCELED, "");
    has_returned = true;
    OK(pthread_join(thread, NULL));
}

static void count_event(gpc_event event, const gpc_info *job, void *counts)
{
    CHECK((event == GPC_EVENT_JOB) == (gpc_info_length(gpc_info_get(job, "nodes")) == 1));
    ((int *)counts)[event]++;
}

SCENARIO(a_watch_tells_of_rules_jobs_and_device_health)
{
    int counts[GPC_EVENT_DISCONNECTED + 1] = {0};
    OK(gpc_list_devices(client, NULL)); /* so that no event comes from the probes */
    OK(gpc_dispatch(client));
    OK(gpc_watch(client, GPC_EVENT_MODULES, count_event, counts));
    OK(gpc_disable(client, "Haze Removal", NULL, "stripes", 0, NULL));
    dispatch_until(&counts[GPC_EVENT_MODULES], 1);
    AUTO(info) * rules;
    OK(gpc_list_rules(client, &rules));
    OK(strcmp(gpc_info_text(gpc_info_at(rules, 0), "module"), "hazeremoval"));

    OK(gpc_watch(client, GPC_EVENT_JOB | GPC_EVENT_DEVICES, count_event, counts));
    AUTO(image) *in = pattern(8, 8, 0), *out = blank(8, 8);
    AUTO(job) *job = job_of("exposure", NULL);
    OK(gpc_job_run(job, in, out));
    dispatch_until(&counts[GPC_EVENT_JOB], 1);
    dispatch_until(&counts[GPC_EVENT_DEVICES], 1);
}
