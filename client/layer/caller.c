#include "layer/caller.h"

#include <string.h>
#include <unwind.h>

#include "base/environment.h"
#include "layer/link.h"

enum {
    FRAMES = 20, /* a module's code lies within a dozen */
};

typedef struct {
    const host *host; /* NULL for the loader's code and ours */
    const char *module;
} site;

typedef struct {
    caller who;
    int frames;
} search;

const char *module_named_as_kernel(const char *kernel)
{
    return kernel;
}

static char *object_to_stranger(G_GNUC_UNUSED cl_device_id device)
{
    return g_strdup("nothing is known of what it does when a kernel is refused");
}

static const host stranger = {.module_of_kernel = module_named_as_kernel, .find_objection = object_to_stranger};
static const host *const hosts[] = {&darktable_host, &opencv_host, &gegl_host};

const char *code_file(const Dl_info *code)
{
    const char *slash = strrchr(code->dli_fname, '/');
    return slash ? slash + 1 : code->dli_fname;
}

void *code_symbol(const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *symbol = dlsym(handle, name);
    dlclose(handle);
    return symbol;
}

static site look_up(const char *return_address)
{
    Dl_info code;
    const char *module = NULL;
    if (!return_address || !dladdr(return_address - 1, &code) || !code.dli_fname)
        return (site){&stranger, NULL};
    if (g_str_equal(code_file(&code), LAYER_FILE) || g_str_has_prefix(code_file(&code), "libOpenCL"))
        return (site){0};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
        if (hosts[i]->owns(&code, &module))
            return (site){hosts[i], module};
    return (site){&stranger, NULL};
}

/* dladdr() searches a library's symbols one by one. It also takes the dynamic linker's lock, under which a library's
 * constructor may be calling OpenCL, so ours is not held meanwhile. */
static site site_of(void *return_address)
{
    static GMutex lock;
    static GHashTable *sites;
    g_mutex_lock(&lock);
    if (!sites)
        sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const site *known = g_hash_table_lookup(sites, return_address);
    site found = known ? *known : (site){0};
    g_mutex_unlock(&lock);
    if (known)
        return found;

    found = look_up(return_address);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    g_hash_table_insert(sites, return_address, g_memdup2(&found, sizeof found));
    return found;
}

/* The direct caller decides the host: a library that uses OpenCL within darktable does not cope as darktable does. */
static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *data)
{
    search *self = data;
    site here = site_of((void *)_Unwind_GetIP(frame));
    if (!self->who.host)
        self->who.host = here.host;
    if (here.host == self->who.host && here.module)
        self->who.module = here.module;
    bool is_found = self->who.host && (self->who.module ? !self->who.host->outermost_counts : !self->who.host->name);
    return is_found || ++self->frames == FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

caller caller_find(cl_device_id device, const char *kernel)
{
    search stack = {.who.device = device};
    _Unwind_Backtrace(visit_frame, &stack);
    caller who = stack.who;
    who.host = who.host ? who.host : &stranger;
    if (!who.module && kernel && *kernel && who.host->module_of_kernel)
        who.module = who.host->module_of_kernel(kernel);
    return who;
}

const char *caller_objection(const caller *who)
{
    typedef struct answer {
        const struct answer *next;
        caller asker;
        const char *objection;
    } answer;
    static const answer *_Atomic answers;
    for (const answer *known = answers; known; known = known->next)
        if (known->asker.host == who->host && known->asker.device == who->device)
            return known->objection;

    g_autofree char *objection = who->host->find_objection(who->device);
    answer *added = g_new(answer, 1);
    *added = (answer){answers, *who, g_intern_string(objection)};
    while (!atomic_compare_exchange_weak(&answers, &added->next, added))
        continue;
    if (objection)
        link_note(NOTE_OBSERVING, who, 0, objection);
    return added->objection;
}

const char *caller_objection_to_module(const caller *who)
{
    const char *objection = caller_objection(who);
    if (!objection && who->module && who->host->is_tested && !who->host->is_tested(who->module))
        return "this module's fallback has not been tested";
    return objection;
}

bool caller_is_to_be_refused(const caller *who, const char **objection)
{
    const char *known = caller_objection_to_module(who);
    *objection = NULL;
    if (!who->module || !link_is_disabled(who->module, device_name(who->device)))
        return false;
    /* The host may have changed its settings since it was first asked, which was during its start. */
    g_autofree char *fresh = known ? NULL : who->host->find_objection(who->device);
    *objection = known ? known : g_intern_string(fresh);
    return !*objection;
}
