/* Random histories of rules, verdicts, updates and restarts, against a model of what the manual promises. */
#include "unit.h"

#include "model/rule.h"
#include "model/standing.h"

enum {
    TWO = 2, /* modules, devices and users; and the owners of rules: the first user and the system */
    ALL = TWO,
    MINUTE = 60,
    DAY = 24 * 60 * MINUTE,
};

typedef struct {
    bool exists, until_change;
    bool spares[TWO]; /* by device */
    bool changed[TWO];
} model_rule;

typedef struct {
    bool wrong, awaits_test;
    int64_t certain_until, possible_until;
} model_suspicion;

typedef struct {
    const char *tested; /* NULL, "ok" or "quarantined" */
    model_suspicion by_user[TWO];
} model_cell;

typedef struct {
    GRand *random;
    int64_t now; /* seconds */
    json_object *rules[TWO], *verdicts, *modules, *devices;
    model_rule said[TWO][TWO + 1][TWO + 1]; /* by owner, module and device */
    model_cell cells[TWO][TWO];             /* by module and device */
} world;

static int pick(world *self, int count)
{
    return g_rand_int_range(self->random, 0, count);
}

static json_object *one_of(json_object *descriptions, int index)
{
    return json_object_array_get_idx(descriptions, (size_t)index); /* NULL for ALL */
}

static verdict_subject subject_of(world *self, int module, int device)
{
    return (verdict_subject){self->verdicts, one_of(self->devices, device), one_of(self->modules, module),
                             self->now * G_USEC_PER_SEC};
}

static void disable(world *self)
{
    int owner = pick(self, TWO), module = pick(self, TWO + 1), device = pick(self, TWO + 1);
    rule_terms terms = {"", "someone", pick(self, 2)};
    rule_make(self->rules[owner], one_of(self->modules, module), json_string(one_of(self->devices, device), "id", NULL),
              self->devices, &terms, self->now * G_USEC_PER_SEC);
    self->said[owner][module][device] =
        (model_rule){.exists = true, .until_change = terms.until_change, .spares = {device == 1, device == 0}};
}

static int lift(model_rule rules[TWO + 1], int device)
{
    int lifted = 0;
    for (model_rule *rule = rules; rule <= rules + ALL; rule++) {
        if (!rule->exists || (device != ALL && rule->spares[device]))
            continue;
        lifted++;
        if (device != ALL && rule == rules + ALL)
            rule->spares[device] = true;
        else
            rule->exists = false;
    }
    return lifted;
}

static void enable(world *self)
{
    int owner = pick(self, TWO), module = pick(self, TWO + 1), device = pick(self, TWO + 1);
    int lifted = lift(self->said[owner][module], device);
    if (module == ALL && lifted == 0)
        lifted = lift(self->said[owner][0], device) + lift(self->said[owner][1], device);
    assert_int_equal(rule_lift(self->rules[owner], json_string(one_of(self->modules, module), "name", NULL),
                               json_string(one_of(self->devices, device), "id", NULL), self->now * G_USEC_PER_SEC),
                     lifted);
}

static reason pick_fault(world *self)
{
    return (const reason[]){REASON_WRONG_PIXELS, REASON_HUNG, REASON_CRASHED, REASON_BUILD_FAILED}[pick(self, 4)];
}

static void test_module(world *self)
{
    int module = pick(self, TWO), device = pick(self, TWO), verifier = pick(self, TWO + 1);
    verdict_subject subject = subject_of(self, module, device);
    finding found = {.fault = pick(self, 4) ? REASON_NONE : pick_fault(self)};
    verdict_record(&subject, &found);
    model_cell *cell = &self->cells[module][device];
    cell->tested = found.fault ? "quarantined" : "ok";
    if (found.fault)
        return;
    cell->by_user[0].awaits_test = cell->by_user[1].awaits_test = false;
    if (verifier < TWO) {
        verdict_acquit(&subject, verifier);
        cell->by_user[verifier] = (model_suspicion){0};
    }
}

static void fail_job(world *self)
{
    int module = pick(self, TWO), device = pick(self, TWO), user = pick(self, TWO);
    verdict_subject subject = subject_of(self, module, device);
    finding found = {.fault = pick_fault(self)};
    verdict_suspect(&subject, user, &found);
    model_suspicion *suspicion = &self->cells[module][device].by_user[user];
    suspicion->wrong |= found.fault == REASON_WRONG_PIXELS;
    suspicion->awaits_test = true;
    suspicion->possible_until = self->now + DAY;
    if (found.fault == REASON_HUNG)
        suspicion->certain_until = self->now + 10 * MINUTE;
}

static void update(world *self)
{
    bool of_driver = pick(self, 2);
    int which = pick(self, TWO);
    g_autofree char *fresh = g_strdup_printf("%u", g_rand_int(self->random));
    json_set_string(one_of(of_driver ? self->devices : self->modules, which), of_driver ? "fingerprint" : "hash",
                    fresh);
    for (int module = 0; module <= ALL; module++)
        for (int device = 0; device < TWO; device++) {
            if ((of_driver ? device : module) != which)
                continue;
            if (module != ALL)
                self->cells[module][device] = (model_cell){0};
            for (int i = 0; i < TWO * (TWO + 1); i++)
                self->said[i % TWO][module][i / TWO].changed[device] = true;
        }
}

static void let_time_pass(world *self)
{
    self->now += (const int[]){1, 9 * MINUTE, DAY}[pick(self, 3)];
}

static void restart(world *self)
{
    json_object **ledger = (json_object * *[]){&self->rules[0], &self->rules[1], &self->verdicts}[pick(self, 3)];
    CLEANUP(free_memory) char *text = ledger_print(*ledger);
    json_object_put(*ledger);
    assert_int_equal(ledger_parse(text, strlen(text), ledger, &(failure){0}), 0);
}

static bool is_disabled(const world *self, int module, int device, int user)
{
    bool disabled = false;
    for (int i = user == 0 ? 0 : 4; i < 8; i++) {
        const model_rule *rule = &self->said[i / 4][i & 2 ? ALL : module][i & 1 ? ALL : device];
        disabled |= rule->exists && !rule->spares[device] && !(rule->until_change && rule->changed[device]);
    }
    return disabled;
}

static void check(world *self, int module, int device, int user)
{
    verdict_subject subject = subject_of(self, module, device);
    AUTO_JSON *none = json_object_new_object();
    standing now = standing_of(&subject, &(viewpoint){user == 0 ? self->rules[0] : none, self->rules[1], user});
    const char *state = standing_state(&now);
    assert_int_equal(standing_obstacle(&now).reason == REASON_NONE, g_str_equal(state, "ok"));

    const model_cell *cell = &self->cells[module][device];
    const model_suspicion *suspicion = &cell->by_user[user];
    bool is_fresh = suspicion->awaits_test && self->now < suspicion->possible_until - DAY + 10 * MINUTE;
    bool may_be_suspected = suspicion->awaits_test || self->now < suspicion->possible_until;
    if (is_disabled(self, module, device, user))
        assert_string_equal(state, "disabled");
    else if (suspicion->wrong || is_fresh || self->now < suspicion->certain_until)
        assert_string_equal(state, "quarantined");
    else if (!may_be_suspected || !g_str_equal(state, "quarantined"))
        assert_string_equal(state, cell->tested ? cell->tested : "untested");
}

TEST(any_history_leaves_each_module_where_the_manual_says)
{
    static void (*const events[])(world *) = {disable,  enable, enable,        enable,        test_module, test_module,
                                              fail_job, update, let_time_pass, let_time_pass, restart};
    for (guint32 seed = 0; seed < 40; seed++) {
        world self = {.random = g_rand_new_with_seed(seed),
                      .rules = {JSON({}), JSON({})},
                      .verdicts = JSON({}),
                      .modules = JSON([ {"name" : "liquify", "hash" : "0"}, {"name" : "sharpen", "hash" : "0"} ]),
                      .devices = JSON([ {"id" : "a", "fingerprint" : "0"}, {"id" : "b", "fingerprint" : "0"} ])};
        for (int step = 0; step < 400; step++) {
            void (*event)(world *) = events[pick(&self, G_N_ELEMENTS(events))];
            if (seed % 2 || (event != disable && event != update)) /* these two hide the long lives of verdicts */
                event(&self);
            for (int i = 0; i < TWO * TWO * TWO; i++)
                check(&self, i & 1, i >> 1 & 1, i >> 2);
        }
        json_object *all[] = {self.rules[0], self.rules[1], self.verdicts, self.modules, self.devices};
        for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
            json_object_put(all[i]);
        g_rand_free(self.random);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_history_leaves_each_module_where_the_manual_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
