#include "broker/broker.h"

#include "broker/device.h"
#include "broker/dispatch.h"
#include "broker/marker.h"
#include "broker/review.h"
#include "broker/roster.h"
#include "broker/runner.h"
#include "broker/store.h"
#include "broker/survey.h"
#include "broker/tester.h"
#include "broker/timing.h"
#include "broker/user.h"

static store *open_state(broker *self, const char *name, ledger_kind kind)
{
    ledger_file file = {.path = g_build_filename(self->settings.state_directory, name, NULL), .kind = kind};
    return store_open(self, file, true);
}

void broker_start(broker *self, uv_loop_t *loop, const broker_events *events)
{
    self->loop = loop;
    self->events = events;
    self->modules = json_object_new_object();
    self->devices = g_ptr_array_new();
    self->workers = g_ptr_array_new();
    self->stores = g_ptr_array_new();
    self->users = g_hash_table_new(NULL, NULL);
    self->jobs = g_hash_table_new(g_int64_hash, g_int64_equal);
    self->last_buffer = (uint64_t)g_get_monotonic_time(); /* an id from before a restart then names no buffer */
    self->reminders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    self->marker_lock = -1;
    self->marker_byte = g_random_int_range(1, G_MAXINT32);
    uv_timer_init(loop, &self->health_timer);
    self->health_timer.data = self;

    AUTO_JSON *cpu = json_tokener_parse("{\"id\": \"cpu\", \"backend\": \"cpu\"}");
    self->cpu = device_new(self, cpu);
    roster_start(self);

    bool is_system = self->settings.mode == MODE_SYSTEM;
    if (is_system)
        ledger_file_make_folder(self->settings.state_directory, 0755);
    ledger_file system_rules = {.path = g_build_filename(self->settings.system_directory, "rules.json", NULL),
                                .kind = LEDGER_OF_RULES,
                                .world_readable = true};
    self->system_rules = store_open(self, system_rules, is_system || geteuid() == 0);
    self->verdicts = open_state(self, "verdicts.json", LEDGER_OF_VERDICTS);
    self->history = open_state(self, "history.json", LEDGER_OF_NOTES);
    device_recall(self->cpu);
    if (!is_system)
        user_get(self, geteuid());
    survey_start(self);
}

void broker_settle(broker *self)
{
    dispatch_woken(self);
    if (!self->ready || self->stopping)
        return;
    do {
        if (self->changed) {
            self->changed = false;
            marker_judge_abandoned(self);
            review_rules(self);
            dispatch_again(self);
            self->events->policy_changed(self);
        }
        for (guint i = 0; i < self->devices->len; i++)
            tester_advance(self->devices->pdata[i]);
        dispatch_woken(self);
    } while (self->changed);
}

void broker_refresh(broker *self, user *asking)
{
    store_refresh(self->system_rules);
    store_refresh(self->verdicts);
    user_refresh(asking);
    survey_notice_new_folders(self);
}

static void interrupt_devices(broker *self)
{
    for (guint i = 0; i < self->devices->len; i++) {
        tester_interrupt(self->devices->pdata[i]);
        runner_interrupt(self->devices->pdata[i]);
    }
}

/* Contexts rarely outlive a suspend, and what fails across one proves nothing. */
void broker_sleep(broker *self, bool asleep)
{
    self->asleep = asleep;
    self->changed = true;
    interrupt_devices(self);
    if (!asleep)
        survey_repeat(self, 0);
}

void broker_stop(broker *self)
{
    if (self->stopping)
        return;
    self->stopping = true;
    survey_stop(self);
    interrupt_devices(self);
    runner_interrupt(self->cpu);
    dispatch_abort_all(self);
}

void broker_save_history(broker *self)
{
    device_announce_changes(self);
    store_flush(self->history);
    timing_save(self, false);
}

bool broker_is_saving(const broker *self)
{
    for (guint i = 0; i < self->stores->len; i++)
        if (store_is_saving(self->stores->pdata[i]))
            return true;
    return false;
}

bool broker_is_occupied(const broker *self)
{
    for (guint i = 0; i < self->devices->len; i++)
        if (tester_has_work(self->devices->pdata[i]))
            return true;
    return survey_is_probing(self);
}
