#include "worker/opencl/icd.h"

#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "worker/opencl/status.h"

enum {
    MAX_PLATFORMS = 8,
    MAX_DEVICES = 64,
    MAX_TEXT = 256,
    MAX_DRIVER_NAME = 64
};

/* From cl_nv_device_attribute_query, which Khronos' headers have only in part. */
enum {
    NVIDIA_PCI_BUS = 0x4008,
    NVIDIA_PCI_SLOT = 0x4009,
    NVIDIA_PCI_DOMAIN = 0x400a
};

typedef struct {
    char text[MAX_TEXT];
} label;

static label tidy(char *text)
{
    label tidied;
    g_strlcpy(tidied.text, g_strstrip(text), sizeof tidied.text);
    text_make_printable(tidied.text, false);
    return tidied;
}

static label platform_text(cl_platform_id platform, cl_platform_info key)
{
    char text[4 * MAX_TEXT] = "";
    clGetPlatformInfo(platform, key, sizeof text - 1, text, NULL);
    return tidy(text);
}

static label device_text(cl_device_id device, cl_device_info key)
{
    char text[4 * MAX_TEXT] = "";
    clGetDeviceInfo(device, key, sizeof text - 1, text, NULL);
    return tidy(text);
}

#define DEVICE_VALUE(device, key, value) (clGetDeviceInfo(device, key, sizeof(value), &(value), NULL) == CL_SUCCESS)

static bool has_extension(cl_device_id device, const char *name)
{
    size_t size = 0;
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
    g_autofree char *extensions = g_malloc0(size + 1);
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, size, extensions, NULL);
    return strstr(extensions, name);
}

static char *pci_address(cl_device_id device)
{
    cl_device_pci_bus_info_khr at = {0};
    cl_device_topology_amd topology;
    cl_uint slot;
    if (has_extension(device, "cl_khr_pci_bus_info") && DEVICE_VALUE(device, CL_DEVICE_PCI_BUS_INFO_KHR, at)) {
        /* The standard way has filled it in. */
    } else if (has_extension(device, "cl_nv_device_attribute_query") &&
               DEVICE_VALUE(device, NVIDIA_PCI_BUS, at.pci_bus) && DEVICE_VALUE(device, NVIDIA_PCI_SLOT, slot)) {
        (void)DEVICE_VALUE(device, NVIDIA_PCI_DOMAIN, at.pci_domain);
        at.pci_device = slot >> 3;
        at.pci_function = slot & 7;
    } else if (has_extension(device, "cl_amd_device_attribute_query") &&
               DEVICE_VALUE(device, CL_DEVICE_TOPOLOGY_AMD, topology) &&
               topology.raw.type == CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD) {
        at = (cl_device_pci_bus_info_khr){0, (cl_uchar)topology.pcie.bus, (cl_uchar)topology.pcie.device,
                                          (cl_uchar)topology.pcie.function};
    } else {
        return NULL;
    }
    return g_strdup_printf("%04x:%02x:%02x.%x", at.pci_domain, at.pci_bus, at.pci_device, at.pci_function);
}

static bool is_taken(const GArray *devices, const char *id)
{
    for (guint i = 0; i < devices->len; i++)
        if (g_str_equal(json_string(g_array_index(devices, icd_device, i).description, "id", ""), id))
            return true;
    return false;
}

/* "/usr/lib/libRusticlOpenCL.so.1" is "rusticl". The ICD file's name would not do: some vendors put a version in it. */
static char *driver_name(const char *library)
{
    g_autofree char *file = g_path_get_basename(library);
    char *name = g_ascii_strdown(g_str_has_prefix(file, "lib") ? file + 3 : file, -1);
    name[MIN(strcspn(name, "."), MAX_DRIVER_NAME)] = '\0';
    char *suffix = g_strrstr(name, "opencl");
    if (suffix && suffix > name + 1)
        suffix[g_ascii_isalnum(suffix[-1]) ? 0 : -1] = '\0';
    return g_strcanon(name, G_CSET_a_2_z G_CSET_DIGITS "_-", '_');
}

/* The driver's name and the device's place, neither of which a reboot or an update changes. Processors have no place,
 * and some drivers derive their UUID from the driver's version. */
static char *device_id(const char *library, cl_device_id device, const char *pci, bool is_processor,
                       const GArray *earlier)
{
    g_autofree char *driver = driver_name(library);
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    g_autofree char *place = g_strdup(pci);
    if (!place && !is_processor && has_extension(device, "cl_khr_device_uuid") &&
        DEVICE_VALUE(device, CL_DEVICE_UUID_KHR, uuid))
        place = g_compute_checksum_for_data(G_CHECKSUM_SHA256, uuid, sizeof uuid);

    char *id = g_strdup_printf("%s-%.12s", driver, place ? place : "0");
    for (int number = 1; is_taken(earlier, id); number++) {
        g_free(id);
        id = g_strdup_printf("%s-%.12s%s%d", driver, place ? place : "", place ? "-" : "", number);
    }
    return id;
}

static char *build_id(const struct dl_phdr_info *library)
{
    for (const ElfW(Phdr) *header = library->dlpi_phdr; header < library->dlpi_phdr + library->dlpi_phnum; header++) {
        const guchar *at = (const guchar *)(library->dlpi_addr + header->p_vaddr), *end = at + header->p_memsz;
        while (header->p_type == PT_NOTE && header->p_align == 4 && at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
            const guchar *content = at + sizeof *note + ((note->n_namesz + 3) & ~3U);
            at = content + ((note->n_descsz + 3) & ~3U);
            if (note->n_type == NT_GNU_BUILD_ID && at <= end)
                return g_base64_encode(content, note->n_descsz);
        }
    }
    struct stat file = {0};
    stat(library->dlpi_name, &file);
    return g_strdup_printf("%lld bytes of %lld", (long long)file.st_size, (long long)file.st_mtime);
}

static int note_library(struct dl_phdr_info *library, G_GNUC_UNUSED size_t size, void *ids)
{
    g_ptr_array_add(ids, build_id(library));
    return 0;
}

static GPtrArray *loaded_libraries(void)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    dl_iterate_phdr(note_library, ids);
    return ids;
}

/* Version strings miss a rebuilt driver and a new compiler library, so this covers all that loading the ICD brought in.
 */
static void add_fingerprint(json_object *description, const GPtrArray *libraries, guint ours)
{
    g_autoptr(GString) facts = g_string_new(NULL);
    for (const char *const *key = (const char *const[]){"name", "driver", "opencl_version", "platform_version", NULL};
         *key; key++)
        g_string_append_printf(facts, "%s\n", json_string(description, *key, ""));
    for (guint i = ours; i < libraries->len; i++)
        g_string_append_printf(facts, "%s\n", (const char *)libraries->pdata[i]);
    g_autofree char *fingerprint = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, -1);
    fingerprint[16] = '\0';
    json_set_string(description, "fingerprint", fingerprint);
}

static json_object *describe(const char *file, const char *library, cl_platform_id platform, cl_device_id device,
                             const GArray *earlier)
{
    cl_device_type type = 0;
    cl_ulong memory = 0, max_allocation = 0;
    cl_bool unified = CL_FALSE;
    cl_device_fp_config floats = 0;
    (void)DEVICE_VALUE(device, CL_DEVICE_TYPE, type);
    (void)DEVICE_VALUE(device, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    (void)DEVICE_VALUE(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_allocation);
    (void)DEVICE_VALUE(device, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    (void)DEVICE_VALUE(device, CL_DEVICE_SINGLE_FP_CONFIG, floats);
    bool is_processor = type & CL_DEVICE_TYPE_CPU;
    g_autofree char *pci = is_processor ? NULL : pci_address(device);
    g_autofree char *id = device_id(library, device, pci, is_processor, earlier);

    json_object *description = json_object_new_object();
    json_set_string(description, "id", id);
    json_set_string(description, "name", device_text(device, CL_DEVICE_NAME).text);
    json_set_string(description, "backend", "opencl");
    json_set_string(description, "kind", is_processor ? "cpu" : type & CL_DEVICE_TYPE_GPU ? "gpu" : "accelerator");
    json_set_string(description, "driver", device_text(device, CL_DRIVER_VERSION).text);
    json_set_string(description, "vendor", device_text(device, CL_DEVICE_VENDOR).text);
    json_set_string(description, "opencl_version", device_text(device, CL_DEVICE_VERSION).text);
    json_set_string(description, "platform", platform_text(platform, CL_PLATFORM_NAME).text);
    json_set_string(description, "platform_version", platform_text(platform, CL_PLATFORM_VERSION).text);
    json_set_string(description, "icd", file);
    json_set_string(description, "pci", pci);
    json_set_integer(description, "memory", (int64_t)memory);
    json_set_integer(description, "max_allocation", (int64_t)max_allocation);
    json_set_flag(description, "unified_memory", unified || is_processor);
    /* Both bring the device's arithmetic closer to the native code's. */
    json_set_string(description, "build_options",
                    floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                        ? "-cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt"
                        : "-cl-denorms-are-zero");
    return description;
}

/* The loader drops a driver that fails to load without a word, so load it first and keep dlerror(). */
static int select_library(const char *file, json_object *findings, failure *why)
{
    /* OCL_ICD_VENDORS may name a library in place of a file that names it. */
    g_autofree char *library = g_str_has_suffix(file, ".icd") ? NULL : g_strdup(file);
    g_autoptr(GError) error = NULL;
    if (!library && !g_file_get_contents(file, &library, NULL, &error))
        return fail(why, ERROR_FAILED, "%s", error->message);
    library[strcspn(g_strchug(library), "\r\n")] = '\0';
    if (!*g_strchomp(library))
        return fail(why, ERROR_FAILED, "%s names no library", file);
    json_set_string(findings, "library", tidy(library).text);

    /* ocl-icd takes a library in the first, Khronos' own loader in the second. Loading it may start threads,
     * beside which the environment must not change. */
    g_setenv("OCL_ICD_VENDORS", library, true);
    g_setenv("OCL_ICD_FILENAMES", library, true);
    void *driver = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (!driver)
        return fail(why, ERROR_FAILED, "%s names a library that does not load: %s", file, dlerror());
    if (!dlsym(driver, "clIcdGetPlatformIDsKHR") && !dlsym(driver, "clGetExtensionFunctionAddress"))
        return fail(why, ERROR_FAILED, "%s names %s, which is not an OpenCL driver", file, library);
    return 0;
}

static void clear_device(void *cleared)
{
    json_object_put(((icd_device *)cleared)->description);
}

int icd_load(const char *file, GArray **devices, json_object *findings, failure *why)
{
    *devices = g_array_new(false, false, sizeof(icd_device));
    g_array_set_clear_func(*devices, clear_device);
    json_object *names = json_add_array(findings, "platforms");
    g_autoptr(GPtrArray) ours = loaded_libraries();
    int r = select_library(file, findings, why);
    if (r < 0)
        return r;

    const char *library = json_string(findings, "library", "");
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    cl_int status = clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    if (status == CL_PLATFORM_NOT_FOUND_KHR) /* no fault: some drivers show none without hardware of theirs */
        return 0;
    if (status != CL_SUCCESS)
        return fail(why, ERROR_FAILED, "%s: %s", file, status_describe(status).text);

    for (cl_uint p = 0; p < MIN(platform_count, MAX_PLATFORMS); p++) {
        json_object_array_add(names, json_object_new_string(platform_text(platforms[p], CL_PLATFORM_NAME).text));
        cl_device_id found[MAX_DEVICES];
        cl_uint count = 0;
        status = clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, found, &count);
        if (status != CL_SUCCESS && status != CL_DEVICE_NOT_FOUND)
            r = fail(why, ERROR_FAILED, "%s cannot list its devices: %s", file, status_describe(status).text);
        for (cl_uint d = 0; status == CL_SUCCESS && d < MIN(count, MAX_DEVICES); d++) {
            icd_device added = {platforms[p], found[d], describe(file, library, platforms[p], found[d], *devices)};
            g_array_append_val(*devices, added);
        }
    }

    g_autoptr(GPtrArray) all = loaded_libraries();
    for (guint i = 0; i < (*devices)->len; i++)
        add_fingerprint(g_array_index(*devices, icd_device, i).description, all, ours->len);
    return (*devices)->len > 0 ? 0 : r;
}
