/* soak_client TALLY SEED DEVICE_PERCENT: runs small jobs and checks every pixel, until all clients together have run as
 * many as the shared file TALLY asks for. It exits with 1 at the first job that is wrong, lost or ends twice. */
#include <errno.h>
#include <fcntl.h>
#include <gpucompute.h>
#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    WIDTH = 13,
    HEIGHT = 7,
    VALUES = WIDTH * HEIGHT * 4,
    LOST_AFTER_MS = 300 * 1000,
};

/* crowd.py has the same fields. */
typedef struct {
    _Atomic long wanted, right, on_device, reused, cancelled, replaced, given_up;
} tally;

typedef struct {
    gpc_job *job;
    gpc_image *input, *output;
    bool blurs, running, cancelled;
    float gain;
    int stops;
} slot;

static gpc_client *client;
static tally *counts;
static long device_percent;
static float sharp[VALUES], blurred[VALUES];

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "soak_client: %s (last error: %s)\n", what, gpc_error(client));
    exit(EXIT_FAILURE);
}

static bool one_in(long count)
{
    return lrand48() % count == 0;
}

static void check_pixels(const slot *ended)
{
    const float *got = gpc_image_data(ended->output), *plain = ended->blurs ? blurred : sharp;
    for (int i = 0; i < VALUES; i++) {
        float expected = ldexpf(plain[i] * ended->gain, i % 4 == 3 ? 0 : ended->stops);
        require(fabsf(got[i] - expected) <= 2e-4F * (1 + expected), "a pixel is wrong");
    }
}

static void on_done(gpc_job *job, int result, void *data)
{
    slot *ended = data;
    require(ended->running, "a job ended twice");
    ended->running = false;
    if (result == -ECANCELED && ended->cancelled) {
        counts->cancelled++;
    } else if (result == -EIO && strstr(gpc_error(client), "each time this job was tried")) {
        counts->given_up++;
    } else {
        require(result == 0, "a job failed");
        check_pixels(ended);
        const gpc_info *first = gpc_info_at(gpc_info_get(gpc_job_report(job), "nodes"), 0);
        counts->on_device += strcmp(gpc_info_text(first, "backend"), "opencl") == 0;
        counts->reused += gpc_info_flag(first, "reused");
        counts->right++;
    }
}

static void renew_images(slot *self)
{
    gpc_image_free(self->input);
    gpc_image_free(self->output);
    require(gpc_image_new(client, WIDTH, HEIGHT, GPC_RGBA_F32, &self->input) == 0 &&
                gpc_image_new(client, WIDTH, HEIGHT, GPC_RGBA_F32, &self->output) == 0,
            "no image");
}

static void fill_input(slot *self, float gain)
{
    self->gain = gain;
    for (int i = 0; i < VALUES; i++)
        ((float *)gpc_image_data(self->input))[i] = sharp[i] * gain;
}

static void move_slider(slot *self)
{
    char text[16];
    self->stops = (int)(lrand48() % 5) - 2;
    snprintf(text, sizeof text, "ev=%d", self->stops);
    require(gpc_job_set_parameters(self->job, 1 + self->blurs, text) == 0, "no parameters");
}

static void submit(slot *self)
{
    bool renews = one_in(100);
    if (renews)
        renew_images(self);
    if (renews || !self->blurs || one_in(4)) {
        fill_input(self, 0.25F + (float)drand48());
        (self->blurs && one_in(8) ? gpc_image_freeze : gpc_image_thaw)(self->input);
        bool on_device = lrand48() % 100 < device_percent;
        gpc_job_set_device(self->job, !on_device ? "cpu" : one_in(2) ? "auto" : "opencl");
    }
    memset(gpc_image_data(self->output), 0xff, sizeof sharp);
    if (one_in(2)) /* or else the library may have the last run repeated */
        move_slider(self);
    require(gpc_job_submit(self->job, self->input, self->output, on_done, self) == 0, "a job was refused");
    self->running = true;
    self->cancelled = one_in(50);
    if (self->cancelled) {
        gpc_job_cancel(self->job);
    } else if (one_in(50)) {
        move_slider(self);
        require(gpc_job_replace(self->job, self->input, self->output, on_done, self) == 0, "a job was refused");
        counts->replaced++;
    }
}

/* Blurring is linear, so one blurred picture tells what every later one must be. */
static void prepare(slot *self)
{
    require(gpc_job_new(client, &self->job) == 0, "no job");
    renew_images(self);
    fill_input(self, 1);
    gpc_job_set_device(self->job, "cpu");
    if (self->blurs) {
        require(gpc_job_add(self->job, "gaussian", "sigma=0.8") == 0 &&
                    gpc_job_run(self->job, self->input, self->output) == 0,
                "the first job failed");
        memcpy(blurred, gpc_image_data(self->output), sizeof blurred);
    }
    require(gpc_job_add(self->job, "exposure", "ev=0") == 0, "no node");
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    counts = mmap(NULL, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR | O_CLOEXEC), 0);
    srand48(strtol(argv[2], NULL, 10));
    device_percent = strtol(argv[3], NULL, 10);
    require(gpc_connect(&client) == 0 && counts != MAP_FAILED, "no connection");
    for (int i = 0; i < VALUES; i++)
        sharp[i] = 0.1F + (float)drand48();

    slot slots[2] = {{.blurs = false}, {.blurs = true}};
    for (slot *each = slots; each < slots + 2; each++)
        prepare(each);
    for (;;) {
        for (slot *each = slots; each < slots + 2; each++)
            if (!each->running && counts->right < counts->wanted)
                submit(each);
        if (!slots[0].running && !slots[1].running)
            break;
        require(poll(&(struct pollfd){gpc_fd(client), POLLIN, 0}, 1, LOST_AFTER_MS) > 0, "a job was lost");
        gpc_dispatch(client);
    }
    for (slot *each = slots; each < slots + 2; each++) {
        gpc_job_free(each->job);
        gpc_image_free(each->input);
        gpc_image_free(each->output);
    }
    gpc_disconnect(client);
    return EXIT_SUCCESS;
}
