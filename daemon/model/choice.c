#include "model/choice.h"

#include <math.h>

enum {
    LEAST_SPLIT_PIXELS = 1 << 21,
    LEAST_BAND_PIXELS = 1 << 18, /* a smaller band would time little but overhead */
    LEAST_SPLIT_MS = 8,
};

static const double TRIAL_ALLOWANCE = 0.01;    /* of the jobs' time, for each way that loses */
static const double DOUBTFUL_ALLOWANCE = 0.02; /* while its figure rests on few samples */
static const double BAND_SHARE = 1.0 / 16;
static const double SPLIT_PROMISE = 0.8, SPLIT_GAIN = 0.95; /* of the quickest single time: ideally, and as measured */

double choice_total_ms(const option *candidate)
{
    return candidate->expected.ms + (candidate->closed ? candidate->venue.own->opening_ms : 0);
}

static bool has_earned_trial(const figure *own, estimate expected, double loss)
{
    return own && own->passed_over_ms * (expected.least < expected.ms ? DOUBTFUL_ALLOWANCE : TRIAL_ALLOWANCE) >= loss;
}

/* Of the job, for a trial: as much as it should manage in the time that the rest takes. 1 for all of it. */
static double trial_share(const choice *self, const load *work, double expected_ms, double best_ms)
{
    if (!self->may_split || work->pixels < LEAST_SPLIT_PIXELS || (isfinite(expected_ms) && expected_ms <= 2 * best_ms))
        return 1;
    double share = isinf(expected_ms) ? BAND_SHARE : best_ms / expected_ms;
    return MAX(share, LEAST_BAND_PIXELS / work->pixels);
}

static bool is_due(const choice *self, const option *candidate, const load *work, double best_ms)
{
    estimate expected = candidate->expected;
    if (candidate->busy)
        return false;
    /* A first run loads and allocates, and a narrow band may time little but overhead. */
    if (expected.samples == 0 || ((expected.samples == 1 || expected.is_falling) && !candidate->closed))
        return true;
    double loss = choice_total_ms(candidate) - best_ms, share = trial_share(self, work, expected.ms, best_ms);
    if (loss < expected.ms - expected.least)
        return true;
    /* A band is reckoned as if nothing ran beside it. A close race is no reason to keep both devices awake. */
    loss = share < 1 ? choice_total_ms(candidate) - (1 - share) * expected.ms : MAX(loss, best_ms / 4);
    return has_earned_trial(figures_find(candidate->venue.own, forecast_key(work, &candidate->venue)), expected, loss);
}

int choice_quickest(const choice *self, int except)
{
    int best = -1;
    for (int i = 0; i < (int)self->count; i++)
        if (i != except && (best < 0 || choice_total_ms(&self->options[i]) < choice_total_ms(&self->options[best])))
            best = i;
    return best;
}

static bool try_another(choice *self, const load *work)
{
    for (size_t turn = 1; turn <= self->count; turn++) {
        int index = (int)(turn % self->count); /* cpu last */
        const option *candidate = &self->options[index];
        if (index == self->first || !is_due(self, candidate, work, self->ms))
            continue;
        self->share = trial_share(self, work, candidate->expected.ms, self->ms);
        *(self->share < 1 ? &self->second : &self->first) = index;
        return true;
    }
    return false;
}

figure_key choice_split_key(const load *work, const venue *first, const venue *second)
{
    figure_key key = forecast_key(work, second);
    key.subject = load_mix(key.subject, forecast_key(work, first).subject + (first->own == first->cpu));
    return key;
}

typedef struct {
    int first, second;
    double ideal_ms;
} pairing;

static bool find_pair(const choice *self, const load *work, pairing *pair)
{
    int best = choice_quickest(self, -1), next = choice_quickest(self, best);
    if (!self->may_split || next < 0 || work->pixels < LEAST_SPLIT_PIXELS)
        return false;
    double quick = choice_total_ms(&self->options[best]), slow = choice_total_ms(&self->options[next]);
    *pair = (pairing){MIN(best, next), MAX(best, next), quick * slow / (quick + slow)};
    return isfinite(slow) && quick >= LEAST_SPLIT_MS && pair->ideal_ms < SPLIT_PROMISE * quick;
}

static void consider_split(choice *self, const load *work)
{
    pairing pair;
    if (!find_pair(self, work, &pair) || self->options[pair.first].busy || self->options[pair.second].busy)
        return;
    const option *first = &self->options[pair.first], *second = &self->options[pair.second];
    figure_key key = choice_split_key(work, &first->venue, &second->venue);
    const figure *own = figures_find(second->venue.own, key);
    estimate seen = figures_estimate(second->venue.own, key);
    double opening = choice_total_ms(second) - second->expected.ms;
    if (is_due(self, &self->options[self->first], work, isfinite(seen.ms) ? seen.ms : pair.ideal_ms) &&
        !(seen.ms > self->ms))
        return;
    bool wins = seen.least + opening < SPLIT_GAIN * self->ms;
    if (!wins && !has_earned_trial(own, seen, MAX(seen.ms + opening - self->ms, self->ms / 4)))
        return;
    self->first = pair.first;
    self->second = pair.second;
    self->share = own && own->share > 0 ? own->share : pair.ideal_ms / choice_total_ms(second);
    self->ms = MIN(self->ms, seen.ms);
}

void choice_make(choice *self, const load *work)
{
    for (option *each = self->options; each < self->options + self->count; each++)
        each->expected = forecast_time(work, &each->venue);
    self->first = choice_quickest(self, -1);
    self->second = -1;
    self->share = 0;
    self->ms = choice_total_ms(&self->options[self->first]);
    self->is_trial = try_another(self, work);
    if (!self->is_trial)
        consider_split(self, work);
}

static void note_use(figures *table, figure_key key, bool used, double ms)
{
    figure *own = figures_touch(table, key);
    own->passed_over_ms = used ? 0 : own->passed_over_ms + ms;
}

int choice_commit(const choice *self, const load *work)
{
    if (isinf(self->ms))
        return -1;
    bool is_split = self->second >= 0 && !self->is_trial;
    pairing pair;
    if (find_pair(self, work, &pair)) {
        const venue *second = &self->options[pair.second].venue;
        note_use(second->own, choice_split_key(work, &self->options[pair.first].venue, second), is_split, self->ms);
    }

    int missed = -1;
    for (int i = 0; i < (int)self->count; i++) {
        const option *each = &self->options[i];
        figures *table = each->venue.own;
        bool used = i == self->first || i == self->second;
        note_use(table, forecast_key(work, &each->venue), used && !is_split, self->ms);
        /* As with renting skis: opening it once that much is lost never costs more than twice the least. */
        table->forgone_ms = each->closed && !used ? table->forgone_ms + MAX(self->ms - each->expected.ms, 0) : 0;
        if (table->forgone_ms > table->opening_ms)
            missed = i;
    }
    if (missed >= 0) /* if it fails to open, the next try has to be earned anew */
        self->options[missed].venue.own->forgone_ms = 0;
    return missed;
}

void choice_learn_split(const load *work, const venue *first, const venue *second, double share, double ms,
                        const double part_ms[2])
{
    figure_key key = choice_split_key(work, first, second);
    figures_add(second->own, key, ms);
    double whole_first = part_ms[0] / (1 - share), whole_second = part_ms[1] / share;
    double even = whole_first + whole_second > 0 ? whole_first / (whole_first + whole_second) : share;
    figures_touch(second->own, key)->share = CLAMP((share + even) / 2, BAND_SHARE, 1 - BAND_SHARE);
}
