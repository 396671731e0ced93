#include "caller.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/variant.h"
#include "bus/service.h"
#include "harness.h"

static sd_bus *bus;
static GHashTable *open_jobs;
static int open_calls;
static bool refused;

static int make_memfd(off_t size, int seals)
{
    int fd = memfd_create("fuzz", MFD_ALLOW_SEALING | MFD_CLOEXEC);
    EXPECT(ftruncate(fd, size) == 0 && fcntl(fd, F_ADD_SEALS, seals) == 0);
    return fd;
}

static int append_fd(sd_bus_message *message, guint32 kind)
{
    static const struct {
        off_t size;
        int seals;
    } kinds[] = {{1 << 14, F_SEAL_SHRINK},
                 {1 << 14, F_SEAL_SHRINK},
                 {1 << 14, F_SEAL_SHRINK | F_SEAL_WRITE},
                 {1 << 14, 0},
                 {(off_t)200 << 30, F_SEAL_SHRINK},
                 {0, F_SEAL_SHRINK}};
    CLEANUP(close_fd)
    int fd = kind < G_N_ELEMENTS(kinds) ? make_memfd(kinds[kind].size, kinds[kind].seals) : eventfd(0, EFD_CLOEXEC);
    return sd_bus_message_append(message, "h", fd);
}

static int append(sd_bus_message *message, GVariant *value);

static int append_children(sd_bus_message *message, GVariant *parent)
{
    int r = 0;
    for (gsize i = 0; r >= 0 && i < g_variant_n_children(parent); i++) {
        g_autoptr(GVariant) child = g_variant_get_child_value(parent, i);
        r = append(message, child);
    }
    return r;
}

static int append(sd_bus_message *message, GVariant *value)
{
    const char *type = g_variant_get_type_string(value);
    if (*type == 'h')
        return append_fd(message, g_variant_get_handle(value));
    if (*type == 'b')
        return sd_bus_message_append(message, "b", g_variant_get_boolean(value));
    if (!g_variant_is_container(value))
        return sd_bus_message_append_basic(message, *type, g_variant_get_data(value));

    g_autoptr(GVariant) inner = *type == 'v' ? g_variant_get_variant(value) : NULL;
    g_autofree char *contents =
        inner ? g_strdup(g_variant_get_type_string(inner)) : g_strndup(type + 1, strlen(type) - 1 - (*type != 'a'));
    int r = sd_bus_message_open_container(message, (char)(*type == '(' ? 'r' : *type == '{' ? 'e' : *type), contents);
    if (r >= 0)
        r = append_children(message, value);
    return r < 0 ? r : sd_bus_message_close_container(message);
}

/* As the library does it. */
static void read_rest(sd_bus_message *message)
{
    while (sd_bus_message_at_end(message, true) == 0 && !sd_bus_message_has_signature(message, "h")) {
        AUTO_JSON *value = NULL;
        failure why;
        if (variant_read(message, SIZE_MAX, &value, &why) < 0)
            return;
    }
}

static int on_answer(sd_bus_message *answer, void *gives_job, G_GNUC_UNUSED sd_bus_error *error)
{
    open_calls--;
    refused |= sd_bus_message_is_method_error(answer, NULL) > 0;
    uint64_t id;
    if (gives_job && sd_bus_message_has_signature(answer, "t") && sd_bus_message_read(answer, "t", &id) > 0)
        EXPECT(g_hash_table_add(open_jobs, GSIZE_TO_POINTER(id)));
    read_rest(answer);
    return 1;
}

static int on_message(sd_bus_message *message, G_GNUC_UNUSED void *data, G_GNUC_UNUSED sd_bus_error *error)
{
    uint64_t id;
    if (sd_bus_message_is_signal(message, INTERFACE_COMPUTE, "JobFinished") > 0) {
        EXPECT(sd_bus_message_read(message, "t", &id) > 0 && g_hash_table_remove(open_jobs, GSIZE_TO_POINTER(id)));
        read_rest(message);
    }
    return 0;
}

void caller_open(int socket)
{
    open_jobs = g_hash_table_new(NULL, NULL);
    open_calls = 0;
    refused = false;
    EXPECT(sd_bus_new(&bus) >= 0 && sd_bus_set_fd(bus, socket, socket) >= 0 &&
           sd_bus_add_filter(bus, NULL, on_message, NULL) >= 0 && sd_bus_start(bus) >= 0);
}

static bool try_call(char *line)
{
    g_autofree char *path = g_strconcat(SERVICE_PATH, *line == '/' ? strsep(&line, " ") : "", NULL);
    char *name = strsep(&line, " "), *member = name ? strrchr(name, '.') : NULL;
    bool is_text = line && g_utf8_validate(line, -1, NULL);
    GLogLevelFlags fatal = g_log_set_always_fatal(G_LOG_LEVEL_ERROR); /* this parser is not ours, and complains */
    g_autoptr(GVariant) arguments = is_text ? g_variant_parse(NULL, line, NULL, NULL, NULL) : NULL;
    g_log_set_always_fatal(fatal);
    if (!member || !arguments || !g_variant_is_of_type(arguments, G_VARIANT_TYPE_TUPLE))
        return false;
    *member++ = '\0';
    g_autofree char *interface = g_strconcat(strchr(name, '.') ? "" : "org.gpucompute.", name, NULL);
    CLEANUP(sd_bus_message_unrefp) sd_bus_message *message = NULL;
    void *gives_job = GINT_TO_POINTER(!g_str_equal(member, "RegisterBuffer"));
    return sd_bus_message_new_method_call(bus, &message, NULL, path, interface, member) >= 0 &&
           append_children(message, arguments) >= 0 &&
           sd_bus_call_async(bus, NULL, message, on_answer, gives_job, UINT64_MAX) >= 0;
}

void caller_call(char *line)
{
    if (try_call(line))
        open_calls++;
    else
        refused = true;
}

bool caller_step(void)
{
    return bus && sd_bus_process(bus, NULL) > 0;
}

bool caller_is_waiting(void)
{
    return open_calls > 0 || g_hash_table_size(open_jobs) > 0 || sd_bus_is_ready(bus) <= 0;
}

bool caller_close(void)
{
    bus = sd_bus_close_unref(bus);
    g_hash_table_unref(open_jobs);
    return !refused;
}
