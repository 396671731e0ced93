#include "gpuctl/reproducer.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "gpuctl/evidence.h"
#include "gpuctl/phrase.h"
#include "gpuctl/privacy.h"

static const char *const contents[][2] = {
    {"program.cl", "the source, as the driver got it"},
    {"build.log", "the compiler's log"},
    {"reproduce.c", "a program that needs only OpenCL"},
    {"launch.bin", "the arguments, inputs and expected outputs of the first wrong kernel"},
    {"expected.pfm", "the test picture as the same source gives it when compiled as C"},
    {"got.pfm", "the test picture from the device; in both, alpha is below the colours"},
};

static char *compose_readme(json_object *entry)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "# %s fails on %s\n\nDriver: %s\n\nBuild options: `%s`\n\n", text_of(entry, "module"),
                    text_of(entry, "name"), text_of(entry, "driver"), text_of(entry, "build_options"));
    FOR_EACH (verdict, list_of(entry, "verdicts"))
        if (*text_of(verdict, "reason"))
            g_string_append_printf(text, "Found: %s\n\n", text_of(verdict, "message"));
    if (lists_text(list_of(entry, "files"), "reproduce.c"))
        g_string_append(text, "In this folder, run:\n\n"
                              "    cc reproduce.c -o reproduce -lOpenCL && ./reproduce [PLATFORM [DEVICE]]\n\n"
                              "Platforms and devices count from 0. The exit status is 0 if the device is right, and 1 "
                              "if it is wrong.\n\n");
    else
        g_string_append(text, "Pass program.cl to clBuildProgram with those options.\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++)
        if (lists_text(list_of(entry, "files"), contents[i][0]))
            g_string_append_printf(text, "- `%s`: %s\n", contents[i][0], contents[i][1]);
    return privacy_scrub_text(text->str);
}

static int save(const char *folder, const char *name, GBytes *bytes, failure *why)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (!g_file_set_contents(path, size ? data : "", (gssize)size, &error))
        return fail(why, ERROR_FAILED, "%s", error->message);
    return 0;
}

static GBytes *text_bytes(char *text)
{
    return g_bytes_new_take(text, strlen(text));
}

static GBytes *fetch(gpc_client *client, json_object *entry, const char *file)
{
    const char *module = text_of(entry, "module"), *device = text_of(entry, "device");
    if (strcmp(file, "build.log") != 0)
        return evidence_read(client, module, device, file);
    g_autofree char *log = evidence_read_text(client, module, device, file); /* compilers name their cache folders */
    return log ? text_bytes(privacy_scrub_text(log)) : NULL;
}

int reproducer_write(gpc_client *client, json_object *entry, const char *parent, failure *why)
{
    g_autofree char *name = g_strconcat(text_of(entry, "module"), "-", text_of(entry, "device"), NULL);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_');
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    if (g_mkdir_with_parents(parent, 0777) < 0 || g_mkdir(folder, 0777) < 0)
        return fail(why, ERROR_FAILED, "cannot make the folder %s: %s", folder, g_strerror(errno));

    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++) {
        const char *file = contents[i][0];
        if (!lists_text(list_of(entry, "files"), file))
            continue;
        g_autoptr(GBytes) bytes = fetch(client, entry, file);
        int result =
            bytes ? save(folder, file, bytes, why) : fail(why, ERROR_FAILED, "cannot get %s from the service", file);
        if (result < 0)
            return result;
    }
    json_set_string(entry, "reproducer", name);
    g_autoptr(GBytes) readme = text_bytes(compose_readme(entry));
    return save(folder, "README.md", readme, why);
}
