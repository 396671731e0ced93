#include "worker/catalogue.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

#include "config.h"
#include "worker/parameters.h"

/* Best first. */
static const char *const instruction_sets[] = {"avx512", "avx2", "baseline"};

static struct {
    GPtrArray *listed; /* owns the files */
    GPtrArray *files, *impostors;
    GHashTable *loaded; /* from name to module */
    GHashTable *held;   /* from the name of a module that is loaded later to a descriptor of its file */
    GMutex loading;
    size_t best_set;
} catalogue;

/* Asks glibc, so that its tunable glibc.cpu.hwcaps can switch a set off. */
static size_t best_supported(void)
{
#ifdef __x86_64__
    if (CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(BMI2) && CPU_FEATURE_ACTIVE(F16C)) {
        bool avx512 = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512CD) &&
                      CPU_FEATURE_ACTIVE(AVX512DQ) && CPU_FEATURE_ACTIVE(AVX512VL);
        return avx512 ? 0 : 1;
    }
#endif
    return 2;
}

static size_t set_of(const module_file *file)
{
    size_t set = 0;
    while (set < G_N_ELEMENTS(instruction_sets) && !g_str_equal(file->set, instruction_sets[set]))
        set++;
    return set;
}

static gboolean has_name(const void *file, const void *name)
{
    return g_str_equal(((const module_file *)file)->name, name);
}

static bool share_folder(const module_file *a, const module_file *b)
{
    g_autofree char *folder_a = g_path_get_dirname(a->path), *folder_b = g_path_get_dirname(b->path);
    return g_str_equal(folder_a, folder_b);
}

static void consider(GPtrArray *chosen, module_file *file)
{
    guint at;
    if (!g_ptr_array_find_with_equal_func(chosen, file->name, has_name, &at))
        g_ptr_array_add(chosen, file);
    else if (set_of(file) < set_of(chosen->pdata[at]) && share_folder(file, chosen->pdata[at]))
        chosen->pdata[at] = file;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const module_file *const *)a)->name, (*(const module_file *const *)b)->name);
}

void catalogue_load(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    catalogue.listed = module_files_list(program ? program : "/", g_getenv(MODULE_FILES_USER_VARIABLE));
    catalogue.files = g_ptr_array_new();
    catalogue.impostors = g_ptr_array_new();
    catalogue.loaded = g_hash_table_new(g_str_hash, g_str_equal);
    catalogue.held = g_hash_table_new(g_str_hash, g_str_equal);
    catalogue.best_set = G_N_ELEMENTS(instruction_sets) - 1;
    for (guint i = 0; i < catalogue.listed->len; i++) {
        module_file *file = catalogue.listed->pdata[i];
        size_t set = set_of(file);
        if (set < best_supported() || set == G_N_ELEMENTS(instruction_sets))
            continue;
        consider(!file->built_in && module_files_is_built_in_name(file->name) ? catalogue.impostors : catalogue.files,
                 file);
        if (file->built_in)
            catalogue.best_set = MIN(catalogue.best_set, set);
    }
    g_ptr_array_sort(catalogue.files, compare_names);

    /* Now, so that an upgrade cannot bring this worker modules of another version. */
    for (guint i = 0; i < catalogue.files->len; i++) {
        const gpc_module *module;
        module_file *file = catalogue.files->pdata[i];
        if (file->built_in)
            catalogue_open(file, &module, &(failure){0});
        else
            g_hash_table_insert(catalogue.held, file->name,
                                GINT_TO_POINTER(open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
    }
}

const GPtrArray *catalogue_files(void)
{
    return catalogue.files;
}

const GPtrArray *catalogue_impostors(void)
{
    return catalogue.impostors;
}

const char *catalogue_instruction_set(void)
{
    return instruction_sets[catalogue.best_set];
}

/* The file as it was when this worker started. Its own path is better while that leads to it: $ORIGIN comes from it. */
static char *path_to_load(const module_file *file)
{
    void *fd;
    struct stat held, present;
    if (!g_hash_table_lookup_extended(catalogue.held, file->name, NULL, &fd) || fstat(GPOINTER_TO_INT(fd), &held) < 0 ||
        (stat(file->path, &present) == 0 && present.st_dev == held.st_dev && present.st_ino == held.st_ino))
        return g_strdup(file->path);
    return g_strdup_printf("/proc/self/fd/%d", GPOINTER_TO_INT(fd));
}

int catalogue_open(const module_file *file, const gpc_module **module, failure *why)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&catalogue.loading);
    *module = g_hash_table_lookup(catalogue.loaded, file->name);
    if (*module)
        return 0;
    g_autofree char *path = path_to_load(file);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return fail(why, ERROR_UNKNOWN_MODULE, "it cannot be loaded (%s)", dlerror());
    gpc_module *found = dlsym(library, G_STRINGIFY(GPC_MODULE_SYMBOL));
    if (!found)
        return fail(why, ERROR_UNKNOWN_MODULE,
                    "it was built for another version of the module interface than that of gpucompute " GPC_VERSION);
    if (!g_str_equal(found->program->name, file->name))
        return fail(why, ERROR_UNKNOWN_MODULE, "it was built as '%s', and its file has been renamed",
                    found->program->name);
    g_hash_table_insert(catalogue.loaded, file->name, found);
    *module = found;
    return 0;
}

int catalogue_find(const char *name, const gpc_module **module, failure *why)
{
    guint at;
    failure cause;
    *module = NULL;
    if (!g_ptr_array_find_with_equal_func(catalogue.files, name, has_name, &at))
        return fail(why, ERROR_UNKNOWN_MODULE, "there is no module '%s'", name);
    int r = catalogue_open(catalogue.files->pdata[at], module, &cause);
    return r < 0 ? fail(why, cause.kind, "%s: %s", name, cause.message) : 0;
}

int catalogue_find_version(const char *name, const char *hash, const gpc_module **module, failure *why)
{
    int r = catalogue_find(name, module, why);
    if (*module && hash && !g_str_equal((*module)->program->hash, hash))
        return fail(why, ERROR_UNKNOWN_MODULE,
                    "the file of %s has been replaced; the service takes up the new one once it has no job", name);
    return r;
}

int module_input_count(const gpc_module *module)
{
    int count = 0;
    while (count < GPC_MAX_INPUTS && module->inputs[count].name)
        count++;
    return count;
}

const gpc_input *module_input(const gpc_module *module, const char *name)
{
    for (int i = 0; i < module_input_count(module); i++)
        if (g_str_equal(module->inputs[i].name, name))
            return &module->inputs[i];
    return NULL;
}

GPtrArray *module_cases(const gpc_module *module)
{
    GPtrArray *cases = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(cases, g_strdup(""));
    for (const gpc_parameter *parameter = module->parameters; parameter->name; parameter++) {
        g_auto(GStrv) choices = parameter_choices(parameter);
        for (char **choice = choices; *choice; choice++)
            if (!g_str_equal(*choice, parameter->initial))
                g_ptr_array_add(cases, g_strconcat(parameter->name, "=", *choice, NULL));
    }
    for (const char *const *declared = module->cases; declared && *declared; declared++)
        g_ptr_array_add(cases, g_strdup(*declared));
    return cases;
}

static void add_strings(json_object *object, const char *key, const char *const *strings)
{
    json_object *array = json_add_array(object, key);
    for (; strings && *strings; strings++)
        json_object_array_add(array, json_object_new_string(*strings));
}

static void describe_parameter(json_object *description, const gpc_parameter *parameter)
{
    static const char *const types[] = {"number", "pixels", "integer", "choice", "list"};
    json_set_string(description, "name", parameter->name);
    json_set_string(description, "type", types[parameter->type]);
    json_set_string(description, "default", parameter->initial);
    json_set_string(description, "help", parameter->help);
    if (parameter->type == GPC_CHOICE) {
        g_auto(GStrv) choices = parameter_choices(parameter);
        add_strings(description, "choices", (const char *const *)choices);
    } else {
        json_set_number(description, "min", parameter->min);
        json_set_number(description, "max", parameter->max);
    }
}

json_object *module_describe(const gpc_module *module)
{
    static const char *const takes[] = {"rgb", "any", "mosaic"};
    static const char *const kinds[] = {"picture", "mask", "field", "cube"};

    json_object *description = json_object_new_object();
    json_set_string(description, "name", module->program->name);
    json_set_string(description, "title", module->title);
    json_set_string(description, "summary", module->summary);
    add_strings(description, "aliases", module->aliases);
    json_set_string(description, "hash", module->program->hash);
    json_set_string(description, "takes", takes[module->takes]);
    json_set_flag(description, "statistics", module->analyse != NULL);
    json_set_number(description, "tolerance_absolute", module->tolerance.absolute);
    json_set_number(description, "tolerance_relative", module->tolerance.relative);

    g_autoptr(GPtrArray) cases = module_cases(module);
    g_ptr_array_add(cases, NULL);
    add_strings(description, "cases", (const char *const *)cases->pdata);

    json_object *parameters = json_add_array(description, "parameters");
    for (const gpc_parameter *parameter = module->parameters; parameter->name; parameter++)
        describe_parameter(json_append_object(parameters), parameter);

    json_object *inputs = json_add_array(description, "inputs");
    for (int i = 0; i < module_input_count(module); i++) {
        json_object *input = json_append_object(inputs);
        json_set_string(input, "name", module->inputs[i].name);
        json_set_string(input, "kind", kinds[module->inputs[i].kind]);
        json_set_flag(input, "required", module->inputs[i].required);
        json_set_string(input, "help", module->inputs[i].help);
    }
    return description;
}
