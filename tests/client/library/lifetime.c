#include <dirent.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static int count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    int count = 0;
    while (listing && readdir(listing))
        count++;
    CHECK(listing && closedir(listing) == 0);
    return count - 2;
}

static void run_a_job(void)
{
    AUTO(image) *in = pattern(40, 30, 0), *out = blank(40, 30);
    AUTO(job) *job = job_of("exposure", "ev=1");
    OK(gpc_job_run(job, in, out));
    CHECK(is_scaled(out, in, 2));
}

static void connect_anew(void)
{
    gpc_disconnect(client);
    OK(gpc_connect(&client));
}

SCENARIO(a_client_leaves_no_thread_child_or_descriptor_and_passes_none_on)
{
    gpc_disconnect(client);
    int before = count_entries("/proc/self/fd");
    int ends[2];
    OK(pipe(ends)); /* not closed on exec */
    OK(gpc_connect(&client));
    run_a_job();
    CHECK(count_entries("/proc/self/task") == 1);
    close(ends[1]);
    CHECK(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 0) == 1);
    close(ends[0]);

    gpc_image *image = blank(4, 4);
    for (int fd = 3; fd < 100; fd++)
        CHECK(fcntl(fd, F_GETFD) != 0);
    gpc_image_free(image);
    gpc_disconnect(client);
    client = NULL;
    CHECK(count_entries("/proc/self/fd") == before);
    CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}

static void do_nothing(int number)
{
    (void)number;
}

SCENARIO(it_works_under_a_rain_of_signals_with_children_ignored_and_stdio_closed)
{
    signal(SIGCHLD, SIG_IGN);
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    OK(sigprocmask(SIG_SETMASK, &blocked, NULL));
    OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL));
    OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL));
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    connect_anew();
    for (int i = 0; i < 20; i++)
        run_a_job();
    connect_anew();
    OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL));
}

SCENARIO(numbers_keep_their_point_in_a_locale_with_a_decimal_comma)
{
    CHECK(setlocale(LC_NUMERIC, "") && *localeconv()->decimal_point == ',');
    connect_anew();
    AUTO(job) *job = job_of("resize", "scale=0.5");
    gpc_canvas result;
    OK(gpc_job_measure(job, &(gpc_canvas){100, 100, 4, 0.25}, &result));
    CHECK(result.width == 50);
    AUTO(info) * module;
    OK(gpc_get_module(client, "resize", &module));
    char *text = gpc_info_json(gpc_info_get(gpc_info_at(gpc_info_get(module, "parameters"), 0), "min"));
    CHECK(strchr(text, '.') && !strchr(text, ','));
    free(text);
}

SCENARIO(objects_may_outlive_their_client)
{
    gpc_image *in = pattern(8, 8, 0), *out = blank(8, 8), *view;
    gpc_job *job = job_of("exposure", NULL);
    OK(gpc_image_view(in, &(gpc_rectangle){2, 3, 1, 1}, &view));
    float expected = *pixel(in, 2, 3);
    OK(gpc_job_submit(job, in, out, NULL, NULL));
    gpc_image_free(in);
    gpc_disconnect(client);
    client = NULL;
    CHECK(*pixel(view, 0, 0) == expected);
    int result = gpc_job_wait(job); /* the broker's own word that the job has ended */
    CHECK(result == 0 || result == -ECANCELED);
    CHECK(gpc_job_run(job, view, out) == -ECONNRESET);
    gpc_job_free(job);
    gpc_image_free(view);
    gpc_image_free(out);
}

SCENARIO(a_forked_child_makes_its_own_client_and_leaves_the_parents_alone)
{
    AUTO(image) *in = pattern(8, 8, 0), *out = blank(8, 8);
    AUTO(job) *job = job_of("exposure", "ev=1"), *pending = job_of("exposure", "ev=1");
    ending noted = {0};
    OK(gpc_job_submit(pending, in, out, note_ending, &noted));
    pid_t child = fork();
    if (child == 0) {
        FAILS(gpc_job_run(job, in, out), ECHILD, "fork");
        FAILS(gpc_dispatch(client), ECHILD, "fork");
        gpc_job_free(pending);
        gpc_job_free(job);
        gpc_image_free(in);
        gpc_image_free(out);
        connect_anew();
        run_a_job();
        gpc_disconnect(client);
        _Exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    dispatch_until(&noted.calls, 1);
    OK(noted.result);
    OK(gpc_job_run(job, in, out));
    CHECK(is_scaled(out, in, 2));
}

static void count_event(gpc_event event, const gpc_info *job, void *counts)
{
    (void)job;
    ((int *)counts)[event]++;
}

static void kill_broker(void)
{
    AUTO(info) * status;
    OK(gpc_get_status(client, &status));
    if (strcmp(gpc_info_text(status, "mode"), "private") == 0)
        OK(kill((pid_t)gpc_info_number(status, "pid"), SIGKILL));
    else
        ask_test_to("restart");
}

SCENARIO(a_restart_fails_running_jobs_and_the_next_call_goes_on_with_the_same_images)
{
    AUTO(image) *in = pattern(8, 8, 0), *out = blank(8, 8), *large = blank(2000, 2000), *result = blank(2000, 2000);
    AUTO(job) *slow = slow_job(), *job = job_of("blendop", "mode=add");
    AUTO(image) *second = pattern(8, 8, 0);
    OK(gpc_job_set_input(job, 1, "with", second));
    int counts[GPC_EVENT_DISCONNECTED + 1] = {0};
    OK(gpc_watch(client, GPC_EVENT_DISCONNECTED | GPC_EVENT_JOB, count_event, counts));
    int fd = gpc_fd(client);

    ending noted = {0};
    OK(gpc_job_submit(slow, large, result, note_ending, &noted));
    kill_broker();
    dispatch_until(&noted.calls, 1);
    CHECK(noted.result == -ECONNRESET && strstr(gpc_error(client), "went away"));
    CHECK(counts[GPC_EVENT_DISCONNECTED] == 1 && gpc_fd(client) == fd);
    OK(gpc_job_run(job, in, out));
    CHECK(is_scaled(out, in, 2));
    dispatch_until(&counts[GPC_EVENT_JOB], 1);

    kill_broker(); /* unnoticed this time */
    memset(gpc_image_data(out), 0, 8 * gpc_image_stride(out));
    OK(gpc_job_run(job, in, out));
    CHECK(is_scaled(out, in, 2));
}

SCENARIO(while_the_service_is_away_calls_fail_clearly)
{
    AUTO(image) *in = pattern(8, 8, 0), *out = blank(8, 8);
    AUTO(job) *job = job_of("exposure", "ev=1");
    ask_test_to("stop");
    FAILS(gpc_job_run(job, in, out), ECONNRESET, "session service");
    ask_test_to("start");
    OK(gpc_job_run(job, in, out));
    CHECK(is_scaled(out, in, 2));
}

SCENARIO(a_job_that_is_run_again_and_again_follows_each_change_and_a_restart)
{
    AUTO(image) *in = pattern(8, 8, 0), *other = pattern(8, 8, 1), *out = blank(8, 8);
    AUTO(job) *job = job_of("exposure", "ev=1");
    for (int run = 0; run < 16; run++) {
        if (run == 4)
            OK(gpc_job_set_parameters(job, 1, "ev=2"));
        if (run == 12 && strcmp(getenv("GPUCOMPUTE_BUS"), "private") != 0)
            ask_test_to("restart");
        *pixel(in, 0, 0) = (float)run;
        OK(gpc_job_run(job, run < 8 ? in : other, out));
        CHECK(is_scaled(out, run < 8 ? in : other, run < 4 ? 2 : 4));
        CHECK(gpc_info_length(gpc_info_get(gpc_job_report(job), "nodes")) == 1);
    }
}

SCENARIO(repeated_jobs_can_be_many_and_can_be_replaced_cancelled_and_freed)
{
    enum {
        JOBS = 150
    };
    AUTO(image) *in = pattern(8, 8, 0);
    gpc_image *outs[JOBS];
    gpc_job *jobs[JOBS];
    ending noted = {0};
    for (int round = 1; round <= 4; round++) {
        for (int i = 0; i < JOBS; i++) {
            jobs[i] = round == 1 ? job_of("exposure", "ev=1") : jobs[i];
            outs[i] = round == 1 ? blank(8, 8) : outs[i];
            OK(gpc_job_submit(jobs[i], in, outs[i], note_ending, &noted));
            if (round == 4)
                OK(gpc_job_replace(jobs[i], in, outs[i], note_ending, &noted));
        }
        dispatch_until(&noted.calls, round * JOBS);
        CHECK(noted.calls == round * JOBS && noted.result == 0);
    }
    for (int i = 0; i < JOBS; i++) {
        OK(gpc_job_submit(jobs[i], in, outs[i], note_ending, &noted));
        if (i % 2)
            OK(gpc_job_cancel(jobs[i]));
        gpc_job_free(jobs[i]);
        CHECK(is_scaled(outs[i], in, 2));
        gpc_image_free(outs[i]);
    }
    AUTO(info) * status;
    OK(gpc_get_status(client, &status));
    CHECK(gpc_info_number(status, "jobs") == 0);
}

SCENARIO(the_report_of_a_repeated_job_follows_the_rules_on_its_device)
{
    AUTO(image) *in = pattern(8, 8, 0), *out = blank(8, 8);
    AUTO(job) *job = job_of("exposure", NULL);
    OK(gpc_job_set_device(job, "opencl"));
    for (int run = 0; run < 8; run++) {
        if (run == 0 || run == 4)
            OK(gpc_disable(client, "exposure", NULL, run ? "later" : "first", 0, NULL));
        OK(gpc_job_run(job, in, out));
        const gpc_info *node = gpc_info_at(gpc_info_get(gpc_job_report(job), "nodes"), 0);
        CHECK(strstr(gpc_info_text(node, "detail"), run < 4 ? "first" : "later"));
        CHECK(gpc_info_number(gpc_job_report(job), "ms") > gpc_info_number(node, "ms"));
    }
}
