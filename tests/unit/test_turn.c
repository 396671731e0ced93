#include "unit.h"

#include "model/turn.h"

enum {
    SECOND = 1000000,
    STEP = 1000,
};

/* For how long an export stands still while it is asked to during the first `asked_for` of every `period`. */
static int64_t standing_in_a_minute(int64_t period, int64_t asked_for)
{
    patience export = {0};
    int64_t stood = 0;
    for (int64_t now = 5 * SECOND; now < 65 * SECOND; now += STEP)
        stood += turn_stand_still(&export, now, now % period < asked_for) > 0 ? STEP : 0;
    return stood;
}

TEST(an_export_makes_way_for_the_whole_of_each_occasional_preview)
{
    assert_int_equal(standing_in_a_minute(SECOND, SECOND / 2), 30 * SECOND);
}

TEST(previews_without_end_leave_an_export_a_third_of_the_time)
{
    assert_in_range(standing_in_a_minute(SECOND, SECOND), 39 * SECOND, 41 * SECOND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_export_makes_way_for_the_whole_of_each_occasional_preview),
        cmocka_unit_test(previews_without_end_leave_an_export_a_third_of_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
