/* An exposure bracket: several jobs read one image at once, and a libuv loop hears of each end.
 *
 *     cc libuv_loop.c -o libuv_loop $(pkg-config --cflags --libs gpucompute libuv) */
#include <gpucompute.h>
#include <stdio.h>
#include <uv.h>

enum {
    FRAMES = 3,
    EDGE = 512,
};

typedef struct {
    gpc_client *client;
    uv_poll_t watch;
    int running;
    bool failed;
} bracket;

static void note(bracket *self, int result)
{
    if (result < 0)
        fprintf(stderr, "%s\n", gpc_error(self->client));
    self->failed |= result < 0;
}

static void on_done(gpc_job *job, int result, void *data)
{
    (void)job;
    bracket *self = data;
    note(self, result);
    if (--self->running == 0)
        uv_close((uv_handle_t *)&self->watch, NULL);
}

static void on_readable(uv_poll_t *watch, int status, int events)
{
    (void)status;
    (void)events;
    gpc_dispatch(watch->data);
}

static int start_frame(bracket *self, int ev, gpc_image *in, gpc_image **out, gpc_job **job)
{
    char parameters[16];
    snprintf(parameters, sizeof parameters, "ev=%d", ev);
    if (gpc_image_new(self->client, EDGE, EDGE, GPC_GRAY_F32, out) < 0 || gpc_job_new(self->client, job) < 0 ||
        gpc_job_add(*job, "exposure", parameters) < 0 || gpc_job_submit(*job, in, *out, on_done, self) < 0)
        return -1;
    self->running++;
    return 0;
}

int main(void)
{
    bracket self = {0};
    gpc_image *in = NULL, *out[FRAMES] = {0};
    gpc_job *jobs[FRAMES] = {0};
    note(&self, gpc_connect(&self.client) < 0 ? -1 : gpc_image_new(self.client, EDGE, EDGE, GPC_GRAY_F32, &in));
    if (!self.failed)
        *(float *)gpc_image_data(in) = 0.25F;
    for (int i = 0; !self.failed && i < FRAMES; i++)
        note(&self, start_frame(&self, i - 1, in, &out[i], &jobs[i]));

    if (!self.failed) {
        uv_poll_init(uv_default_loop(), &self.watch, gpc_fd(self.client));
        self.watch.data = self.client;
        uv_poll_start(&self.watch, UV_READABLE, on_readable);
        uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    }

    for (int i = 0; i < FRAMES; i++) {
        if (!self.failed)
            printf("%+d ev: %g\n", i - 1, *(float *)gpc_image_data(out[i]));
        gpc_job_free(jobs[i]);
        gpc_image_free(out[i]);
    }
    gpc_image_free(in);
    gpc_disconnect(self.client);
    return self.failed;
}
