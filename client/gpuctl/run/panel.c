#include "gpuctl/run/panel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/environment.h"
#include "base/text.h"
#include "gpuctl/run/record.h"
#include "gpuctl/tree.h"

enum {
    PIPE_BYTES = 1 << 20,
};

int panel_open(panel *self, failure *why)
{
    self->memory = memfd_create("gpucompute-run", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (self->memory < 0 || ftruncate(self->memory, sizeof *self->board) < 0 ||
        fcntl(self->memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0 ||
        pipe2(self->notes, O_CLOEXEC | O_NONBLOCK) < 0 ||
        (self->board = mmap(NULL, sizeof *self->board, PROT_READ | PROT_WRITE, MAP_SHARED, self->memory, 0)) ==
            MAP_FAILED)
        return fail(why, ERROR_FAILED, "cannot make the memory to share with the program: %s", g_strerror(errno));
    fcntl(self->notes[0], F_SETPIPE_SZ, PIPE_BYTES);
    self->board->magic = SWITCHBOARD_MAGIC;
    return 0;
}

/* The last layer listed is the one next to the program. */
char **panel_environment(const panel *self, const char *layer_path)
{
    const char *others = g_getenv("OPENCL_LAYERS");
    g_autofree char *layers = others && *others ? g_strconcat(others, ":", layer_path, NULL) : g_strdup(layer_path);
    g_autofree char *address = g_strdup_printf("%d:%d:%d", getpid(), self->memory, self->notes[1]);
    char **variables = g_environ_setenv(g_get_environ(), "OPENCL_LAYERS", layers, TRUE);
    return g_environ_setenv(variables, LAYER_ADDRESS_VARIABLE, address, TRUE);
}

/* The layer knows a device by its name, so cards of one model share a bit. */
static uint64_t bit_of(switchboard *board, const char *name)
{
    unsigned index = 0, count = MIN(board->device_count, SWITCHBOARD_DEVICES);
    while (index < count && strncmp(board->devices[index], name, SWITCHBOARD_DEVICE_NAME) != 0)
        index++;
    if (index == count && index < SWITCHBOARD_DEVICES) {
        g_strlcpy(board->devices[index], name, SWITCHBOARD_DEVICE_NAME);
        board->device_count = count + 1;
    }
    return UINT64_C(1) << index;
}

static uint64_t devices_under(switchboard *board, json_object *rule, json_object *devices)
{
    const char *only = json_string(rule, "device", NULL);
    uint64_t off = only ? 0 : UINT64_C(1) << SWITCHBOARD_UNLISTED_DEVICE;
    FOR_EACH (device, devices) {
        uint64_t bit = bit_of(board, text_of(device, "name"));
        if (only ? has_text(device, "id", only) : !lists_text(list_of(rule, "except"), text_of(device, "id")))
            off |= bit;
    }
    return off;
}

static void add_switch(switchboard *board, uint64_t *wanted, const char *name, uint64_t off)
{
    unsigned index = 0, count = MIN(board->switch_count, SWITCHBOARD_SWITCHES);
    while (index < count && strncmp(board->switches[index].name, name, SWITCHBOARD_NAME) != 0)
        index++;
    if (index == SWITCHBOARD_SWITCHES)
        return;
    wanted[index] |= off;
    if (index == count) {
        g_strlcpy(board->switches[index].name, name, SWITCHBOARD_NAME);
        board->switch_count = count + 1;
    }
}

void panel_set(panel *self, json_object *rules, json_object *devices, json_object *builds)
{
    g_autofree uint64_t *wanted = g_new0(uint64_t, SWITCHBOARD_SWITCHES);
    FOR_EACH (rule, rules) {
        uint64_t off = devices_under(self->board, rule, devices);
        add_switch(self->board, wanted, text_of(rule, "module"), off);
        FOR_EACH (build, builds) {
            g_autofree char *name = record_rule_name(build);
            if (has_text(rule, "module", name) && json_flag(build, "crashed"))
                add_switch(self->board, wanted, text_of(build, "name"), off);
        }
    }
    for (unsigned i = 0; i < MIN(self->board->switch_count, SWITCHBOARD_SWITCHES); i++)
        self->board->switches[i].off = wanted[i];
}

static void tidy(char *text, size_t size)
{
    text[size - 1] = '\0';
    text_make_printable(text, false);
}

void panel_tidy_scene(scene *where)
{
    tidy(where->program, sizeof where->program);
    tidy(where->process, sizeof where->process);
    tidy(where->module, sizeof where->module);
    tidy(where->device, sizeof where->device);
}

bool panel_read_note(const panel *self, note *taken)
{
    if (read(self->notes[0], taken, sizeof *taken) != sizeof *taken)
        return false;
    panel_tidy_scene(&taken->where);
    taken->text[sizeof taken->text - 1] = '\0';
    if (taken->kind != NOTE_BUILD_LOG) /* whose parts may end within a character */
        text_make_printable(taken->text, false);
    return true;
}
