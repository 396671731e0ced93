#include "broker/survey.h"

#include "broker/device.h"
#include "broker/driver.h"
#include "broker/store.h"
#include "broker/tester.h"
#include "broker/user.h"
#include "model/route.h"
#include "wire/icd.h"

#define NOTE_KEY "opencl" /* no device has this id */

enum {
    PUT_OFF_MS = 500,
    HOTPLUG_QUIET_MS = 500,
    NEW_FOLDERS_MS = 1000,
    HUNG_DRIVER_MS = 5 * 60 * 1000,
    NOTE_LASTS_SECONDS = 60 * 60,
};

typedef struct survey {
    GPtrArray *drivers;
    GHashTable *used_early; /* from module to user */
    bool started, complete;
    bool wanted;       /* put off */
    bool out_of_time;  /* `auto` jobs wait no longer */
    bool saw_gpu;      /* according to the last broker */
    bool seen_enough;  /* recently, in the same circumstances, and there was no GPU */
    bool may_have_gpu; /* that no broker has looked at yet */
    bool recalled;
    uint64_t began;
    double last_ms; /* that the last broker's survey took */
    uv_timer_t later, patience;
    uv_fs_event_t watches[2];
    uint64_t watches_tried; /* loop time */
} survey;

device *survey_best_gpu(const broker *owner)
{
    for (guint i = 0; i < owner->devices->len; i++) {
        device *candidate = owner->devices->pdata[i];
        if (!candidate->lost && route_is_automatic(candidate->description))
            return candidate;
    }
    return NULL;
}

static gboolean order_test(void *module, void *asking, void *gpu)
{
    verdict_subject subject = device_subject(gpu, module);
    viewpoint view = user_viewpoint(asking);
    standing now = standing_of(&subject, &view);
    tester_want(gpu, module, standing_obstacle(&now).need, URGENCY_BACKGROUND);
    return true;
}

static void on_probed(broker *owner)
{
    owner->changed = true;
    if (survey_is_probing(owner))
        return;
    if (!owner->survey->complete)
        owner->survey->last_ms = (double)(uv_now(owner->loop) - owner->survey->began);
    owner->survey->complete = true;
    uv_timer_stop(&owner->survey->patience);

    device *gpu = survey_best_gpu(owner);
    if (gpu)
        g_hash_table_foreach_remove(owner->survey->used_early, order_test, gpu);

    g_autofree char *circumstances = icd_circumstances();
    json_object *note = ledger_add(owner->history->ledger, NULL, NOTE_KEY, LEDGER_NO_USER, g_get_real_time());
    json_set_flag(note, "gpu", gpu != NULL);
    json_set_number(note, "ms", owner->survey->last_ms);
    json_set_string(note, "circumstances", circumstances);
    if (owner->survey->drivers->len > 0)
        store_save(owner->history, NULL, NULL);
}

static void recall(broker *owner)
{
    survey *self = owner->survey;
    if (self->recalled)
        return;
    self->recalled = true;
    json_object *note = ledger_find(owner->history->ledger, NULL, NOTE_KEY, LEDGER_NO_USER);
    g_autofree char *circumstances = icd_circumstances();
    int64_t age = (g_get_real_time() - json_integer(note, "stamp", 0)) / G_USEC_PER_SEC;
    self->saw_gpu = json_flag(note, "gpu");
    self->last_ms = json_number(note, "ms", 0);
    self->seen_enough = !self->saw_gpu && age >= 0 && age < NOTE_LASTS_SECONDS &&
                        g_str_equal(json_string(note, "circumstances", ""), circumstances);
    self->may_have_gpu = !self->seen_enough && icd_may_have_gpu();
}

static gboolean has_icd(const void *candidate, const void *icd)
{
    return g_str_equal(((const driver *)candidate)->icd, icd);
}

static bool is_due(const driver *known, uint64_t age_ms)
{
    if (age_ms > 0 && g_str_equal(json_string(known->report, "state", ""), "hung"))
        age_ms = HUNG_DRIVER_MS;
    return !known->probe && (!known->report || uv_now(known->broker->loop) - known->probed_at >= age_ms);
}

static bool watch_folders(broker *owner);

static void probe_drivers(broker *owner, uint64_t age_ms)
{
    survey *self = owner->survey;
    if (watch_folders(owner))
        age_ms = 0;
    g_autoptr(GPtrArray) icds = icd_list(), gone = g_steal_pointer(&self->drivers);
    self->drivers = g_ptr_array_new();
    for (guint i = 0, at; i < icds->len; i++) {
        bool known = g_ptr_array_find_with_equal_func(gone, icds->pdata[i], has_icd, &at);
        driver *next = known ? g_ptr_array_steal_index(gone, at) : driver_new(owner, icds->pdata[i], on_probed);
        g_ptr_array_add(self->drivers, next);
        if (is_due(next, age_ms))
            driver_probe(next);
    }
    for (guint i = 0; i < gone->len; i++)
        driver_free(gone->pdata[i]);
    if (gone->len > 0 || !self->complete)
        on_probed(owner);
}

static void on_later(uv_timer_t *timer)
{
    broker *owner = timer->data;
    if (owner->survey->started && survey_is_probing(owner))
        uv_timer_start(timer, on_later, HOTPLUG_QUIET_MS, 0); /* that probe may have looked too early */
    else if (owner->survey->started)
        survey_repeat(owner, 0);
    else
        survey_require(owner);
}

static void on_hotplug(uv_fs_event_t *watch, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED int events,
                       G_GNUC_UNUSED int status)
{
    broker *owner = watch->data;
    uv_fs_event_stop(watch); /* if the folder itself has gone, the watch would stay active and deaf */
    watch_folders(owner);
    uv_timer_start(&owner->survey->later, on_later, HOTPLUG_QUIET_MS, 0);
}

/* True if one is watched now that was not before. */
static bool watch_folders(broker *owner)
{
    survey *self = owner->survey;
    const char *folders[G_N_ELEMENTS(self->watches)] = {icd_folder(), "/dev/dri"};
    bool added = false;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (folders[i] && !uv_is_active((uv_handle_t *)&self->watches[i]))
            added |= uv_fs_event_start(&self->watches[i], on_hotplug, folders[i], 0) == 0;
    self->watches_tried = uv_now(owner->loop);
    return added;
}

void survey_notice_new_folders(broker *owner)
{
    survey *self = owner->survey;
    if (self->started && uv_now(owner->loop) - self->watches_tried >= NEW_FOLDERS_MS && watch_folders(owner))
        uv_timer_start(&self->later, on_later, HOTPLUG_QUIET_MS, 0);
}

static void on_out_of_time(uv_timer_t *timer)
{
    broker *owner = timer->data;
    owner->survey->out_of_time = true;
    owner->changed = true;
}

bool survey_require(broker *owner)
{
    survey *self = owner->survey;
    if (self->started || owner->stopping)
        return self->complete;
    recall(owner);
    self->started = true;
    self->began = uv_now(owner->loop);
    uv_timer_stop(&self->later);
    uv_timer_start(&self->patience, on_out_of_time, settings_short_deadline(&owner->settings, 10), 0);

    for (size_t i = 0; i < G_N_ELEMENTS(self->watches); i++) {
        uv_fs_event_init(owner->loop, &self->watches[i]);
        self->watches[i].data = owner;
    }
    probe_drivers(owner, 0);
    return self->complete;
}

void survey_start(broker *owner)
{
    survey *self = owner->survey = g_new0(survey, 1);
    self->drivers = g_ptr_array_new();
    self->used_early = g_hash_table_new(NULL, NULL);
    uv_timer_init(owner->loop, &self->later);
    uv_timer_init(owner->loop, &self->patience);
    self->later.data = self->patience.data = owner;
    if (owner->settings.mode != MODE_PRIVATE)
        survey_require(owner);
}

void survey_stop(broker *owner)
{
    for (guint i = 0; i < owner->survey->drivers->len; i++)
        driver_stop_probe(owner->survey->drivers->pdata[i]);
}

bool survey_is_complete(const broker *owner)
{
    return owner->survey->complete;
}

bool survey_is_probing(const broker *owner)
{
    for (guint i = 0; i < owner->survey->drivers->len; i++)
        if (((const driver *)owner->survey->drivers->pdata[i])->probe)
            return true;
    return false;
}

void survey_repeat(broker *owner, uint64_t age_ms)
{
    if (owner->survey->complete && !owner->stopping && !owner->asleep)
        probe_drivers(owner, age_ms);
}

double survey_expected_ms(broker *owner)
{
    recall(owner);
    return owner->survey->saw_gpu ? owner->survey->last_ms : 0;
}

bool survey_is_worth_waiting_for(broker *owner, bool job_can_gain)
{
    survey *self = owner->survey;
    recall(owner);
    if (self->saw_gpu && job_can_gain)
        return !survey_require(owner) && !self->out_of_time;
    if (!self->started && !self->seen_enough && !self->wanted) {
        self->wanted = true;
        uv_timer_start(&self->later, on_later, PUT_OFF_MS, 0);
    }
    return false;
}

bool survey_expects_gpu(const broker *owner)
{
    return (owner->survey->saw_gpu || owner->survey->may_have_gpu) && !owner->survey->complete;
}

void survey_remember_module(user *asking, json_object *module)
{
    g_hash_table_insert(asking->broker->survey->used_early, module, asking);
}

void survey_catch_up(broker *owner)
{
    if (owner->survey->wanted)
        survey_require(owner);
}

json_object *survey_list_drivers(const broker *owner)
{
    json_object *reports = json_object_new_array();
    for (guint i = 0; i < owner->survey->drivers->len; i++) {
        const driver *known = owner->survey->drivers->pdata[i];
        if (known->report)
            json_object_array_add(reports, json_object_get(known->report));
    }
    return reports;
}
