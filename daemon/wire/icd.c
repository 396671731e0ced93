#include "wire/icd.h"

#include <glob.h>
#include <sys/stat.h>

enum {
    MOST_FILES = 32,
};

static const char *default_folder(void)
{
    const char *folder = g_getenv("OPENCL_VENDOR_PATH");
    return folder && folder[0] ? folder : "/etc/OpenCL/vendors";
}

const char *icd_folder(void)
{
    const char *vendors = g_getenv("OCL_ICD_VENDORS");
    if (!vendors || !vendors[0])
        return default_folder();
    return g_file_test(vendors, G_FILE_TEST_IS_DIR) ? vendors : NULL;
}

static char *single_icd(const char *name)
{
    if (strchr(name, '/') || !g_str_has_suffix(name, ".icd"))
        return g_strdup(name);
    g_autofree char *installed = g_build_filename(default_folder(), name, NULL);
    return g_canonicalize_filename(g_file_test(installed, G_FILE_TEST_EXISTS) ? installed : name, NULL);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *vendors_files(void)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *folder = icd_folder();
    if (!folder) {
        g_ptr_array_add(paths, single_icd(g_getenv("OCL_ICD_VENDORS")));
        return paths;
    }
    g_autoptr(GDir) directory = g_dir_open(folder, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        if (g_str_has_suffix(name, ".icd"))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

GPtrArray *icd_list(void)
{
    GPtrArray *paths = vendors_files();
    g_auto(GStrv) libraries = g_strsplit(g_getenv("OCL_ICD_FILENAMES") ?: "", ":", 0);
    for (char **library = libraries; *library; library++)
        if (**library && !g_ptr_array_find_with_equal_func(paths, *library, g_str_equal, NULL))
            g_ptr_array_add(paths, g_strdup(*library));
    g_ptr_array_set_size(paths, (int)MIN(paths->len, MOST_FILES));
    return paths;
}

static void add_file(GString *text, const char *path)
{
    struct stat status;
    g_string_append_printf(text, "%s %lld\n", path, stat(path, &status) < 0 ? 0 : (long long)status.st_ctime);
}

gboolean icd_may_have_gpu(void)
{
    g_autoptr(GPtrArray) icds = icd_list();
    glob_t nodes;
    gboolean found = glob("/dev/{dri/renderD*,nvidiactl,mali*,dxg}", GLOB_BRACE | GLOB_NOSORT, NULL, &nodes) == 0;
    globfree(&nodes);
    return icds->len > 0 && found;
}

char *icd_circumstances(void)
{
    static const char *const files[] = {"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/etc/ld.so.cache"};
    static const char *const variables[] = {"RUSTICL_ENABLE", "OPENCL_LAYERS", "LD_LIBRARY_PATH",
                                            "CUDA_VISIBLE_DEVICES"};
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) icds = icd_list();
    for (guint i = 0; i < icds->len; i++)
        add_file(text, icds->pdata[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        add_file(text, files[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_string_append_printf(text, "%s\n", g_getenv(variables[i]) ? g_getenv(variables[i]) : "");
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
}
