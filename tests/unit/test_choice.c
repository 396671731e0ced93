/* A simulated machine: cpu and a GPU with known true times, and the choice that has to find them out. */
#include "unit.h"

#include <math.h>

#include "model/choice.h"

typedef struct {
    double overhead_ms, ms_per_megapixel;
} truth;

static struct {
    figures *tables[2];
    truth truths[2];
    double noise;    /* a run takes up to this share longer */
    double crowding; /* how much longer each part of a split takes */
    bool may_split, closed;
    int opened;
    GRand *random;
    choice last;
} machine;

static int set_up(G_GNUC_UNUSED void **state)
{
    machine = (typeof(machine)){{figures_new(), figures_new()}, .crowding = 1, .random = g_rand_new_with_seed(1)};
    return 0;
}

static int tear_down(G_GNUC_UNUSED void **state)
{
    figures_free(machine.tables[0]);
    figures_free(machine.tables[1]);
    g_rand_free(machine.random);
    return 0;
}

static load load_of(uint32_t module, double megapixels)
{
    return (load){megapixels * 1e6, 32, .count = 1, .nodes = {{module, 0}}};
}

static venue venue_of(int device)
{
    return (venue){.own = machine.tables[device], .cpu = machine.tables[0]};
}

static double true_ms(int device, double pixels)
{
    return machine.truths[device].overhead_ms + machine.truths[device].ms_per_megapixel * pixels / 1e6;
}

static double run_part(const load *work, int device, double share, bool is_sample)
{
    double ms = true_ms(device, work->pixels * share) * (1 + machine.noise * g_rand_double(machine.random));
    venue where = venue_of(device);
    if (is_sample)
        forecast_learn(work, &where, ms / share, &(double){ms / share / 2});
    return ms;
}

static double run(load work)
{
    choice *made = &machine.last;
    *made = (choice){.options = {{.venue = venue_of(0)}, {.venue = venue_of(1), .closed = machine.closed}},
                     .count = 2,
                     .may_split = machine.may_split};
    choice_make(made, &work);
    machine.opened += choice_commit(made, &work) == 1;
    if (made->second < 0)
        return run_part(&work, made->first, 1, true);

    double slowdown = made->is_trial ? 1 : machine.crowding;
    double parts[] = {slowdown * run_part(&work, made->first, 1 - made->share, made->is_trial),
                      slowdown * run_part(&work, made->second, made->share, made->is_trial)};
    venue first = venue_of(made->first), second = venue_of(made->second);
    if (!made->is_trial)
        choice_learn_split(&work, &first, &second, made->share, MAX(parts[0], parts[1]), parts);
    return MAX(parts[0], parts[1]);
}

static int samples_of(const load *work, int device)
{
    venue where = venue_of(device);
    const figure *own = figures_find(where.own, forecast_key(work, &where));
    return own ? MIN(own->samples, 2) : 0;
}

/* How many times as long as on the best single device `count` jobs take. The first two runs on each device, whenever
 * they come, are what it takes to be measured, and do not count. */
static double regret(load work, int count)
{
    double total = 0;
    for (int counted = 0; counted < count;) {
        int before = samples_of(&work, 0) + samples_of(&work, 1);
        double ms = run(work);
        if (samples_of(&work, 0) + samples_of(&work, 1) == before) {
            total += ms;
            counted++;
        }
    }
    return total / count / (MIN(true_ms(0, work.pixels), true_ms(1, work.pixels)) * (1 + machine.noise / 2));
}

static double between(double least, double most)
{
    return least * pow(most / least, g_rand_double(machine.random));
}

TEST(once_measured_no_mix_of_jobs_is_a_tenth_slower_than_on_the_best_device)
{
    for (guint32 seed = 0; seed < 1000; seed++) {
        tear_down(NULL);
        set_up(NULL);
        g_rand_set_seed(machine.random, seed);
        machine.truths[0] = (truth){0.05, between(0.2, 100)};
        machine.truths[1] = (truth){between(0.1, 10), between(0.2, 100)};
        machine.noise = 0.1;
        machine.crowding = between(1, 2.5);
        machine.may_split = seed % 2;
        load loads[] = {load_of(7, between(0.004, 100)), load_of(7, between(0.004, 100)), load_of(7, between(1, 24))};
        for (size_t i = 0; i < G_N_ELEMENTS(loads); i++)
            regret(loads[i], 12);
        for (size_t i = 0; i < G_N_ELEMENTS(loads); i++) {
            double ratio = regret(loads[i], 500);
            if (ratio > 1.1)
                fail_msg("seed %u: %.2f times at %.0f pixels", seed, ratio, loads[i].pixels);
        }
    }
}

TEST(finding_out_that_a_gpu_is_ten_times_slower_costs_a_large_job_nothing)
{
    machine.truths[0].ms_per_megapixel = 10;
    machine.truths[1].ms_per_megapixel = 100;
    machine.may_split = true;
    for (int i = 0; i < 1000; i++)
        assert_true(run(load_of(7, 24)) <= true_ms(0, 24e6));
}

TEST(one_slow_run_changes_nothing)
{
    machine.truths[0].ms_per_megapixel = 10;
    machine.truths[1].ms_per_megapixel = 3;
    regret(load_of(7, 1), 10);
    machine.truths[1].ms_per_megapixel = 3000;
    run(load_of(7, 1));
    machine.truths[1].ms_per_megapixel = 3;
    assert_float_equal(regret(load_of(7, 1), 20), 1, 1e-6);
}

TEST(a_device_that_was_busy_is_left_and_later_found_again)
{
    machine.truths[0].ms_per_megapixel = 10;
    machine.truths[1].ms_per_megapixel = 3;
    regret(load_of(7, 1), 10);
    machine.truths[1].ms_per_megapixel = 30;
    regret(load_of(7, 1), FIGURE_SAMPLES + 1);
    assert_int_equal(machine.last.first, 0);
    machine.truths[1].ms_per_megapixel = 3;
    regret(load_of(7, 1), 210);
    assert_true(regret(load_of(7, 1), 500) < 1.03);
}

TEST(a_split_is_balanced_where_it_wins_and_given_up_where_the_devices_hinder_each_other)
{
    machine.truths[0].ms_per_megapixel = 10;
    machine.truths[1] = (truth){20, 4};
    machine.may_split = true;
    regret(load_of(7, 24), 20);
    assert_true(regret(load_of(7, 24), 100) < 0.75);
    machine.crowding = 2;
    regret(load_of(7, 24), 10);
    assert_true(regret(load_of(7, 24), 100) < 1.05);
}

TEST(a_closed_gpu_is_opened_only_for_work_that_repays_it)
{
    machine.truths[0].ms_per_megapixel = 30;
    machine.truths[1].ms_per_megapixel = 10;
    regret(load_of(7, 1), 10);
    regret(load_of(7, 50), 10);
    machine.tables[1]->opening_ms = 190;
    machine.closed = true;
    assert_float_equal(run(load_of(7, 50)), 500, 1e-3);
    for (int i = 1; i <= 25; i++) { /* it stays closed, as if it failed to open */
        assert_float_equal(run(load_of(7, 1)), 30, 1e-3);
        assert_int_equal(machine.opened, i / 10);
    }
}

TEST(a_new_chain_is_the_sum_of_its_modules_and_one_transfer)
{
    venue gpu = venue_of(1), cpu = venue_of(0);
    load first = load_of(7, 1), second = load_of(8, 1), both = {2e6, 32, .count = 2, .nodes = {{7, 0}, {8, 0}}};
    forecast_learn(&first, &gpu, 25, &(double){5});
    assert_true(isinf(forecast_time(&both, &gpu).ms));
    forecast_learn(&second, &gpu, 27, &(double){7});
    forecast_learn(&second, &cpu, 100, &(double){100});
    assert_float_equal(forecast_time(&both, &gpu).ms, 2 * (20 + 5 + 7), 1e-3);
    gpu.off = 2;
    assert_float_equal(forecast_time(&both, &gpu).ms, 2 * (20 + 5 + 100), 1e-3);
}

TEST(a_run_that_was_cut_short_counts_only_if_it_tells_something_new)
{
    load work = load_of(7, 1);
    venue gpu = venue_of(1);
    forecast_learn_cut_short(&work, &gpu, 2, 10);
    assert_true(isinf(forecast_time(&work, &gpu).ms));
    forecast_learn_cut_short(&work, &gpu, 16, 10);
    for (int i = 0; i < FIGURE_SAMPLES; i++)
        forecast_learn_cut_short(&work, &gpu, 1, 10);
    assert_float_equal(forecast_time(&work, &gpu).ms, 16, 1e-6);
    assert_int_equal(forecast_time(&work, &gpu).samples, FIGURE_SETTLED_SAMPLES);
}

TEST(a_new_chain_that_is_cut_short_is_still_the_sum_of_its_modules)
{
    load single = load_of(7, 1), twice = {1e6, 32, .count = 2, .nodes = {{7, 0}, {7, 0}}};
    venue gpu = venue_of(1);
    forecast_learn(&single, &gpu, 100, &(double){100});
    forecast_learn_cut_short(&twice, &gpu, 2, 10);
    forecast_learn_cut_short(&twice, &gpu, 20, 10);
    assert_float_equal(forecast_time(&twice, &gpu).ms, 200, 1e-3);
}

TEST(figures_survive_the_disk_in_bounded_number_and_nonsense_does_not)
{
    for (uint32_t subject = 0; subject < FIGURES_MOST + 10; subject++) {
        figures_add(machine.tables[0], (figure_key){0, UINT32_MAX, 8, 1000}, 2.5);
        figures_add(machine.tables[0], (figure_key){subject + 1, 0, 8, 1000}, 1);
    }
    AUTO_JSON *entry = json_object_new_object();
    figures_write(machine.tables[0], entry);
    g_autoptr(figures) read = figures_read(entry);
    assert_int_equal(read->all->len, FIGURES_MOST);
    assert_float_equal(figures_estimate(read, (figure_key){0, UINT32_MAX, 8, 1000}).least, 2.5, 1e-6);
    assert_null(figures_find(read, (figure_key){1, 0, 8, 1000}));

    AUTO_JSON *damaged = JSON({
        "figures" : [
            1, "", "1 2 3", "1 2 3 0 0 0 1", "1 2 3 4 0 0 nan", "1 2 3 4 0 0 -1", "1 2 3 4 0 1 1", "1e12 2 3 4 0 0",
            "1 2 3 4 0 0 1 1 1 1 1"
        ]
    });
    g_autoptr(figures) none = figures_read(damaged);
    assert_int_equal(none->all->len, 0);
}

TEST(a_radius_weighs_and_a_gain_does_not)
{
    AUTO_JSON *module = JSON({
        "name" : "blur",
        "hash" : "1",
        "parameters" : [ {"name" : "sigma", "type" : "pixels", "default" : "8"}, {"name" : "gain", "type" : "number"} ]
    });
    load_node usual = load_weigh(module, "", 1);
    assert_int_equal(load_weigh(module, "gain=100, Sigma = 8.1", 1).weight, usual.weight);
    assert_int_equal(load_weigh(module, "sigma=32", 0.25).weight, usual.weight);
    assert_int_not_equal(load_weigh(module, "sigma=32", 1).weight, usual.weight);
    json_set_string(module, "hash", "2");
    assert_int_not_equal(load_weigh(module, "", 1).module, usual.module);
}

#define WITH_MACHINE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_MACHINE(once_measured_no_mix_of_jobs_is_a_tenth_slower_than_on_the_best_device),
        WITH_MACHINE(finding_out_that_a_gpu_is_ten_times_slower_costs_a_large_job_nothing),
        WITH_MACHINE(one_slow_run_changes_nothing),
        WITH_MACHINE(a_device_that_was_busy_is_left_and_later_found_again),
        WITH_MACHINE(a_split_is_balanced_where_it_wins_and_given_up_where_the_devices_hinder_each_other),
        WITH_MACHINE(a_closed_gpu_is_opened_only_for_work_that_repays_it),
        WITH_MACHINE(a_new_chain_is_the_sum_of_its_modules_and_one_transfer),
        WITH_MACHINE(a_run_that_was_cut_short_counts_only_if_it_tells_something_new),
        WITH_MACHINE(a_new_chain_that_is_cut_short_is_still_the_sum_of_its_modules),
        WITH_MACHINE(figures_survive_the_disk_in_bounded_number_and_nonsense_does_not),
        cmocka_unit_test(a_radius_weighs_and_a_gain_does_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
