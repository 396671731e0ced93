#include "gpuctl/run/installation.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <libintl.h>
#include <locale.h>
#include <sys/wait.h>

#include "gpuctl/tree.h"

enum {
    DEADLINE_SECONDS = 20,
};

static char *find_prefix(void)
{
    g_autofree char *program = g_find_program_in_path("darktable");
    CLEANUP(free_memory) char *real = program ? realpath(program, NULL) : NULL;
    g_autofree char *folder = real ? g_path_get_dirname(real) : NULL;
    return folder ? g_path_get_dirname(folder) : NULL;
}

static json_object *list_plugins(const char *prefix)
{
    json_object *modules = json_object_new_array();
    g_autofree char *pattern = g_strconcat(prefix, "/{lib,lib64,lib/*-linux-*}/darktable/plugins/lib*.so", NULL);
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *file = strrchr(found.gl_pathv[i], '/') + strlen("/lib");
        g_autofree char *name = g_strndup(file, strlen(file) - strlen(".so"));
        json_object *module = json_append_object(modules);
        json_set_string(module, "program", "darktable");
        json_set_string(module, "name", name);
        json_set_string(module, "path", found.gl_pathv[i]);
    }
    globfree(&found);
    return modules;
}

/* A plug-in's name() translates its title, and needs nothing else of darktable. */
static void add_titles(json_object *modules, const char *key)
{
    FOR_EACH (module, modules) {
        void *plugin = dlopen(text_of(module, "path"), RTLD_LAZY);
        const char *(*title)(void) = plugin ? dlsym(plugin, "name") : NULL;
        if (title) {
            json_set_string(module, key, title());
            json_set_flag(module, "cpu_only", !dlsym(plugin, "process_cl"));
        }
    }
}

static void describe_in_child(json_object *modules, const char *prefix, int answer)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    alarm(DEADLINE_SECONDS);
    add_titles(modules, "english");
    g_autofree char *translations = g_build_filename(prefix, "share/locale", NULL);
    setlocale(LC_MESSAGES, "");
    bindtextdomain("darktable", translations);
    bind_textdomain_codeset("darktable", "UTF-8");
    textdomain("darktable");
    add_titles(modules, "title");
    _exit(json_object_to_fd(answer, modules, JSON_C_TO_STRING_PLAIN) < 0);
}

/* NULL if that fails. */
static json_object *describe(json_object *modules, const char *prefix)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    pid_t child = fork();
    if (child == 0)
        describe_in_child(modules, prefix, ends[1]);
    close(ends[1]);
    json_object *described = json_object_from_fd(ends[0]);
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return described;
}

json_object *installation_list(bool in_full)
{
    g_autofree char *prefix = find_prefix();
    AUTO_JSON *modules = prefix ? list_plugins(prefix) : json_object_new_array();
    json_object *described = in_full && json_length(modules) > 0 ? describe(modules, prefix) : NULL;
    return described ? described : json_object_get(modules);
}
