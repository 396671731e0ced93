/* A preview that follows a slider from a plain poll() loop. Each move replaces the job for the slider's old position.
 *
 *     cc event_loop.c -o event_loop $(pkg-config --cflags --libs gpucompute) */
#include <gpucompute.h>
#include <poll.h>
#include <stdio.h>

enum {
    LAST_POSITION = 8,
};

typedef struct {
    gpc_client *client;
    gpc_image *in, *out;
    gpc_job *job;
    int wanted, shown; /* positions of the slider */
    bool failed;
} preview;

/* A run that was replaced never comes here, so this is always the newest. */
static void on_done(gpc_job *job, int result, void *data)
{
    preview *self = data;
    self->failed = result < 0;
    self->shown = self->wanted;
    if (result == 0)
        printf("showing sigma %d after %.1f ms\n", self->shown, gpc_info_number(gpc_job_report(job), "ms"));
}

static void move_slider(preview *self, int position)
{
    char parameters[32];
    snprintf(parameters, sizeof parameters, "sigma=%d", position);
    self->wanted = position;
    self->failed = gpc_job_set_parameters(self->job, 1, parameters) < 0 ||
                   gpc_job_replace(self->job, self->in, self->out, on_done, self) < 0;
}

int main(void)
{
    preview self = {0};
    self.failed = gpc_connect(&self.client) < 0 || gpc_image_new(self.client, 1920, 1080, GPC_RGBA_U8, &self.in) < 0 ||
                  gpc_image_new(self.client, 1920, 1080, GPC_RGBA_U8, &self.out) < 0 ||
                  gpc_job_new(self.client, &self.job) < 0 || gpc_job_add(self.job, "gaussian", NULL) < 0;

    while (!self.failed && self.shown != LAST_POSITION) {
        struct pollfd watched = {gpc_fd(self.client), POLLIN, 0};
        if (poll(&watched, 1, 5) > 0)
            gpc_dispatch(self.client);
        else if (self.wanted < LAST_POSITION) /* stands in for the user's hand */
            move_slider(&self, self.wanted + 1);
    }
    if (self.failed)
        fprintf(stderr, "%s\n", gpc_error(self.client));

    gpc_job_free(self.job);
    gpc_image_free(self.in);
    gpc_image_free(self.out);
    gpc_disconnect(self.client);
    return self.failed;
}
