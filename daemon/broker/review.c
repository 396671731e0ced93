#include "broker/review.h"

#include "broker/device.h"
#include "broker/journal.h"
#include "broker/store.h"
#include "broker/tester.h"
#include "broker/user.h"
#include "model/rule.h"

static json_object *module_of(const broker *owner, const json_object *rule)
{
    return json_object_object_get(owner->modules, json_string(rule, "module", ""));
}

static char *change_on(const device *where, const json_object *rule)
{
    return rule_covers(rule, where->id) ? rule_change(rule, module_of(where->broker, rule), where->description) : NULL;
}

static void add_finding(GString *findings, const device *where, const json_object *module)
{
    verdict_subject subject = device_subject(where, module);
    json_object *verdict = verdict_find(&subject);
    g_string_append(findings, findings->len ? "; " : "");
    if (!verdict)
        g_string_append_printf(findings, "it has not been tested on %s since", where->id);
    else if (verdict_fault(verdict))
        g_string_append_printf(findings, "it fails its test on %s (%s)", where->id,
                               reason_name(verdict_fault(verdict)));
    else
        g_string_append_printf(findings, "it passes its test on %s", where->id);
}

bool review_describe(const broker *owner, const json_object *rule, char **change, char **finding)
{
    json_object *module = module_of(owner, rule);
    g_autoptr(GString) findings = g_string_new(NULL);
    *change = rule_covers(rule, NULL) ? rule_change(rule, module, NULL) : NULL;
    for (guint i = 0; i < owner->devices->len; i++) {
        g_autofree char *here = change_on(owner->devices->pdata[i], rule);
        if (here && module)
            add_finding(findings, owner->devices->pdata[i], module);
        if (here && !*change)
            *change = g_steal_pointer(&here);
    }
    const char *untested = json_string(rule, "program", NULL) ? "only trying it can tell whether it works"
                                                              : "it has not been tested since";
    *finding = *change ? g_strdup(findings->len ? findings->str : untested) : NULL;
    return *change;
}

/* A rule is logged once for each state of its module, the drivers and their verdicts. Nothing that a client can send
 * counts, so none can fill the journal by rewriting its rules. */
static bool is_news(broker *owner, const json_object *rule, const char *uid)
{
    json_object *module = module_of(owner, rule);
    GString *occasion = g_string_new(NULL);
    for (guint i = 0; i < owner->devices->len; i++) {
        verdict_subject subject = device_subject(owner->devices->pdata[i], module);
        g_string_append_printf(occasion, "%s %s\n", json_string(subject.device, "fingerprint", ""),
                               json_string(verdict_find(&subject), "result", ""));
    }
    char *key = g_strjoin("\n", uid ? uid : "", json_string(rule, "module", ""), json_string(rule, "device", ""), NULL);
    bool differs = g_strcmp0(g_hash_table_lookup(owner->reminders, key), occasion->str) != 0;
    g_hash_table_insert(owner->reminders, key, g_string_free(occasion, false));
    return differs;
}

static bool lift_if_changed(broker *owner, json_object *rule, journal_fields fields)
{
    bool lifted = false, logs = false;
    for (guint i = 0; i <= owner->devices->len && rule_covers(rule, NULL); i++) {
        const device *where = i > 0 ? owner->devices->pdata[i - 1] : NULL;
        g_autofree char *change = where ? change_on(where, rule) : rule_change(rule, module_of(owner, rule), NULL);
        if (!change)
            continue;
        fields.device = where ? where->id : NULL;
        logs = logs || is_news(owner, rule, fields.uid);
        if (logs)
            journal(EVENT_RULE_CHANGED, fields, "%s is enabled again, since %s", fields.module, change);
        rule_expire(rule, fields.device);
        lifted = true;
    }
    return lifted;
}

static void remind(broker *owner, const json_object *rule, journal_fields fields)
{
    g_autofree char *change = NULL, *finding = NULL;
    if (!review_describe(owner, rule, &change, &finding))
        return;
    json_object *module = module_of(owner, rule);
    for (guint i = 0; module && i < owner->devices->len; i++) {
        device *where = owner->devices->pdata[i];
        g_autofree char *here = change_on(where, rule);
        verdict_subject subject = device_subject(where, module), whole_device = device_subject(where, NULL);
        if (here && !where->lost && !verdict_find(&subject) && !verdict_fault(verdict_find(&whole_device)))
            tester_want(where, module, NEED_TEST, URGENCY_BACKGROUND);
    }

    if (is_news(owner, rule, fields.uid))
        journal(EVENT_RULE_REVIEW, fields,
                "%s is disabled for %s%s, but %s, and %s; `gpuctl enable %s%s` lifts the rule", fields.module,
                fields.uid ? "uid " : "", fields.uid ? fields.uid : "everyone", change, finding, fields.module,
                fields.uid ? "" : " --system");
}

static void review_store(store *rules, const char *uid)
{
    bool lifted = false;
    JSON_EACH_VALUE (rules->ledger, rule) {
        journal_fields fields = {.module = json_string(rule, "module", ""), .uid = uid};
        if (!json_flag(rule, "until_change"))
            remind(rules->broker, rule, fields);
        else
            lifted |= lift_if_changed(rules->broker, rule, fields);
    }
    if (lifted && rules->writable)
        store_save(rules, NULL, NULL);
}

void review_rules(broker *owner)
{
    review_store(owner->system_rules, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, owner->users);
    for (user *known; g_hash_table_iter_next(&each, NULL, (void **)&known);)
        review_store(known->rules, known->uid_text);
}
