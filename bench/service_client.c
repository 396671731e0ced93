/* The timed loops of service.py, as an app would write them. Each prints one JSON object, with times in ms. */
#include <errno.h>
#include <glib.h>
#include <gpucompute.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <systemd/sd-bus.h>

static gpc_client *client;

static void must(int result)
{
    if (result >= 0)
        return;
    g_printerr("service_client: %s (%s)\n", gpc_error(client), g_strerror(-result));
    exit(EXIT_FAILURE);
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return times[count / 2];
}

static double mean(const double *times, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += times[i];
    return sum / (double)count;
}

typedef struct {
    gpc_job *job;
    gpc_image *in, *out;
} work;

/* `chain` is "module[:parameters]" with spaces between. */
static work work_new(const char *chain, int width, int height, gpc_format format)
{
    work made;
    must(gpc_image_new(client, width, height, format, &made.in));
    must(gpc_image_new(client, width, height, format, &made.out));
    for (size_t i = 0; i < (size_t)width * height * 4; i++) {
        unsigned char level = (unsigned char)(i / 4 % width / 16 + i * 2654435761U % 61);
        if (format == GPC_RGBA_F32)
            ((float *)gpc_image_data(made.in))[i] = (float)level / 255;
        else
            ((unsigned char *)gpc_image_data(made.in))[i] = level;
    }
    must(gpc_job_new(client, &made.job));
    g_auto(GStrv) nodes = g_strsplit(chain, " ", -1);
    for (char **node = nodes; *node; node++) {
        g_auto(GStrv) words = g_strsplit(*node, ":", 2);
        must(gpc_job_add(made.job, words[0], words[1]));
    }
    return made;
}

static double run(work what)
{
    double start = now_ms();
    must(gpc_job_run(what.job, what.in, what.out));
    return now_ms() - start;
}

static void time_runs(work what, double *times, size_t count)
{
    for (size_t i = 0; i < count; i++)
        times[i] = run(what);
}

/* A process that does nothing but answer, on the same kind of connection as the broker's. */
static pid_t start_echo(sd_bus **bus, char name[static 64])
{
    bool is_private = g_strcmp0(g_getenv("GPUCOMPUTE_BUS"), "private") == 0;
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    pid_t child = fork();
    int own = ends[child == 0];
    if (is_private) {
        must(sd_bus_new(bus));
        must(sd_bus_set_fd(*bus, own, own));
        if (child == 0)
            must(sd_bus_set_server(*bus, true, SD_ID128_ALLF));
        must(sd_bus_start(*bus));
    } else {
        const char *unique;
        must(sd_bus_open_user(bus));
        must(sd_bus_get_unique_name(*bus, &unique));
        must((int)(child == 0 ? write(own, unique, strlen(unique) + 1) : read(own, name, 64)));
    }
    while (child == 0) {
        int r = sd_bus_process(*bus, NULL);
        if (r < 0 || (r == 0 && sd_bus_wait(*bus, UINT64_MAX) < 0))
            _exit(EXIT_SUCCESS);
    }
    return child;
}

static void time_small_jobs(void)
{
    enum {
        ROUNDS = 20,
        AT_ONCE = 200,
        COUNT = ROUNDS * AT_ONCE
    };
    sd_bus *bus;
    char name[64] = "";
    pid_t echo = start_echo(&bus, name);
    work small = work_new("exposure:ev=0.7", 64, 64, GPC_RGBA_F32);
    static double trips[COUNT], jobs[COUNT], changed[COUNT];
    for (size_t first = 0; first < COUNT; first += AT_ONCE) {
        for (size_t i = first; i < first + AT_ONCE; i++) {
            double start = now_ms();
            must(sd_bus_call_method(bus, name[0] ? name : NULL, "/", "org.freedesktop.DBus.Peer", "Ping", NULL, NULL,
                                    ""));
            trips[i] = now_ms() - start;
        }
        time_runs(small, jobs + first, AT_ONCE);
        for (size_t i = first; i < first + AT_ONCE; i++) {
            must(gpc_job_set_parameters(small.job, 1, i % 2 ? "ev=0.7" : "ev=0.6"));
            changed[i] = run(small);
        }
    }
    kill(echo, SIGTERM);
    waitpid(echo, NULL, 0);
    printf("{\"job\": %g, \"changed\": %g, \"round_trip\": %g}\n", median(jobs, COUNT), median(changed, COUNT),
           median(trips, COUNT));
}

static int ended;
static bool goes_on = true, changes;

static void submit_again(gpc_job *job, int result, void *data)
{
    const work *what = data;
    must(result);
    ended++;
    if (changes) {
        g_autofree char *value = g_strdup_printf("ev=0.%d", ended);
        must(gpc_job_set_parameters(job, 1, value));
    }
    if (goes_on)
        must(gpc_job_submit(job, what->in, what->out, submit_again, data));
}

static void dispatch_until(int count)
{
    while (ended < count) {
        poll(&(struct pollfd){gpc_fd(client), POLLIN, 0}, 1, -1);
        must(gpc_dispatch(client));
    }
}

static void time_pipeline(void)
{
    enum {
        OPEN = 32,
        ROUNDS = 9,
        AT_ONCE = 2000
    };
    work open[OPEN];
    for (work *each = open; each < open + OPEN; each++) {
        *each = work_new("exposure:ev=0.7", 64, 64, GPC_RGBA_F32);
        must(gpc_job_submit(each->job, each->in, each->out, submit_again, each));
    }
    double times[2][ROUNDS];
    for (size_t i = 0; i < 2 * (size_t)ROUNDS; i++) {
        changes = i >= ROUNDS;
        double start = now_ms();
        int before = ended;
        dispatch_until(before + AT_ONCE);
        times[changes][i % ROUNDS] = (now_ms() - start) / (ended - before);
    }
    printf("{\"job\": %g, \"changed\": %g}\n", median(times[0], ROUNDS), median(times[1], ROUNDS));
}

static const char edit[] = "exposure:ev=0.5 locallaplacian sharpen filmicrgb colorout";

static bool has_ended(void)
{
    must(gpc_dispatch(client));
    return ended > 0;
}

/* Previews follow each other after `pause_ms`, for as long as the export runs. */
static void time_preview(int pause_ms)
{
    enum {
        IDLE_RUNS = 15,
        MOST_RUNS = 4096
    };
    work preview = work_new(edit, 1728, 1152, GPC_RGBA_F32), export = work_new(edit, 12248, 8165, GPC_RGBA_U8);
    static double idle[IDLE_RUNS], busy[MOST_RUNS];
    run(export);
    double alone = run(export);
    for (size_t i = 0; i < IDLE_RUNS; i++) {
        g_usleep(1000UL * pause_ms);
        idle[i] = run(preview);
    }
    goes_on = false;
    double start = now_ms();
    must(gpc_job_submit(export.job, export.in, export.out, submit_again, &export));
    size_t count = 0;
    while (count < MOST_RUNS && (count == 0 || !has_ended())) {
        g_usleep(1000UL * pause_ms);
        busy[count++] = run(preview);
    }
    printf("{\"idle\": %g, \"mean\": %g, \"median\": %g, \"export_alone\": %g, \"export\": %g}\n",
           median(idle, IDLE_RUNS), mean(busy, count), median(busy, count), alone, now_ms() - start);
}

static void time_slider(void)
{
    enum {
        RUNS = 15,
        SLIDER = 4
    };
    work preview = work_new(edit, 1728, 1152, GPC_RGBA_F32), tiny = work_new(edit, 16, 16, GPC_RGBA_F32);
    double times[2][RUNS], stops[RUNS];
    for (int frozen = 0; frozen <= 1; frozen++) {
        if (frozen)
            gpc_image_freeze(preview.in);
        for (size_t i = 0; i < RUNS; i++) {
            g_autofree char *value = g_strdup_printf("contrast=1.%02zu", i);
            must(gpc_job_set_parameters(preview.job, SLIDER, value));
            times[frozen][i] = run(preview);
        }
    }
    gpc_image_thaw(preview.in);
    double whole = median(times[0], RUNS);
    for (size_t i = 0; i < RUNS; i++) { /* the successor is tiny, so its end shows when the stale run had stopped */
        must(gpc_job_submit(preview.job, preview.in, preview.out, NULL, NULL));
        g_usleep((gulong)(1000 * whole * (double)(i + 1) / (RUNS + 5)));
        double start = now_ms();
        must(gpc_job_replace(preview.job, tiny.in, tiny.out, NULL, NULL));
        must(gpc_job_wait(preview.job));
        stops[i] = now_ms() - start;
    }
    printf("{\"whole\": %g, \"from_head\": %g, \"replaced\": %g}\n", whole, median(times[1], RUNS),
           median(stops, RUNS));
}

/* `auto` starts with no figures. Its first runs, while it measures, are given apart; later trials count. */
static void time_devices(const char *chain, int width, int height)
{
    enum {
        LEARNING_RUNS = 10,
        ROUNDS = 8,
        AT_ONCE = 10,
        DEVICES = 3
    };
    static const char *const devices[DEVICES] = {"auto", "cpu", "opencl"};
    work each = work_new(chain, width, height, GPC_RGBA_F32);
    double learning[LEARNING_RUNS], times[DEVICES][ROUNDS * AT_ONCE];
    size_t counts[DEVICES] = {0}, splits = 0;
    time_runs(each, learning, LEARNING_RUNS);
    for (size_t round = 0; round < ROUNDS; round++)
        for (size_t device = 0; device < DEVICES; device++) {
            if (round > 0 && mean(times[device], counts[device]) > 2 * mean(times[0], counts[0]))
                continue; /* it is out of the race */
            must(gpc_job_set_device(each.job, devices[device]));
            if (round == 0 && device > 0)
                run(each);
            for (size_t i = 0; i < AT_ONCE; i++) {
                times[device][counts[device]++] = run(each);
                splits += gpc_info_get(gpc_job_report(each.job), "parts") != NULL;
            }
        }
    printf("{\"learning\": %g, \"split\": %g", mean(learning, LEARNING_RUNS), (double)splits / (double)counts[0]);
    for (size_t device = 0; device < DEVICES; device++)
        printf(", \"%s\": %g", devices[device], mean(times[device], counts[device]));
    puts("}");
}

static void time_first_result(const char *chain)
{
    work first = work_new(chain, 64, 64, GPC_RGBA_F32);
    must(gpc_job_set_device(first.job, "opencl"));
    must(gpc_job_set_strict(first.job, true));
    printf("{\"first\": %g}\n", run(first));
}

static int number(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

int main(int argc, char **argv)
{
    must(gpc_connect(&client));
    if (argc == 2 && g_str_equal(argv[1], "small"))
        time_small_jobs();
    else if (argc == 2 && g_str_equal(argv[1], "pipeline"))
        time_pipeline();
    else if (argc == 3 && g_str_equal(argv[1], "preview"))
        time_preview(number(argv[2]));
    else if (argc == 2 && g_str_equal(argv[1], "slider"))
        time_slider();
    else if (argc == 5 && g_str_equal(argv[1], "devices"))
        time_devices(argv[2], number(argv[3]), number(argv[4]));
    else if (argc == 3 && g_str_equal(argv[1], "first"))
        time_first_result(argv[2]);
    else
        must(-EINVAL);
    gpc_disconnect(client);
    return EXIT_SUCCESS;
}
