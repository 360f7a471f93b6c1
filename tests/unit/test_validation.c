#include "model_checks.h"

static bool validate_case(const char *text, const char *const *overrides,
                          struct validation *validation, struct error *error)
{
    struct opened c;
    assert_ok(open_case(&c, text, overrides, 1), &c.error);
    const bool ok = model_validate(&c.model, INT64_MAX, false, validation, error);
    close_case(&c);
    return ok;
}

static struct validation validation_of(const char *text, const char *const *overrides)
{
    struct validation validation = {0};
    struct error error;
    assert_ok(validate_case(text, overrides, &validation, &error), &error);
    return validation;
}

static void bad_fields_of_the_energy_balance_are_refused(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"model.initial=288-40*sin(lat*pi/180)^2", "seems to be in kelvin"},
        {"radiation.albedo=lat > 80 ? 62 : 0.3", "radiation.albedo: is outside 0 to 1 in 4 cells"},
        {"radiation.albedo=-0.1", "radiation.albedo: is outside 0 to 1"},
        {"radiation.b=-2", "radiation.b: is negative"},
        {"radiation.a=1/(lon-45)", "radiation.a: is not a finite number in 17 cells"},
        {"sun.insolation=lat", "sun.insolation: is negative"},
        {"sun.insolation=point(10, -85)",
         "sun.insolation: point() lies in a cell that is left out"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        struct validation validation;
        struct error error;
        assert_false(
            validate_case(PLANET, LIST(cases[k][0], "model.mask=lat > -80"), &validation, &error));
        assert_says(&error, cases[k][1]);
    }
}

static void the_checksum_sees_each_field(void **state)
{
    (void)state;
    const char *const changes[] = {"radiation.a=211", "radiation.b=3", "radiation.albedo=lon/360",
                                   "sun.insolation=341"};
    const uint64_t plain = validation_of(PLANET, LIST("sun.insolation=340")).checksum;
    for (int k = 0; k < COUNT_OF(changes); k++)
        assert_int_not_equal(validation_of(PLANET, LIST("sun.insolation=340", changes[k])).checksum,
                             plain);
}

static void the_limit_of_the_energy_balance_ignores_the_radius(void **state)
{
    (void)state;
    const double limit = validation_of(PLANET, LIST("time.scheme=explicit")).stability_limit;
    const struct validation same =
        validation_of(PLANET, LIST("model.kind=diffusion", "grid.radius=1",
                                   "model.diffusivity=0.555", "model.damping=2"));
    assert_near(limit, same.stability_limit, 1e-14 * limit);
}

static void only_explicit_steps_need_a_limit(void **state)
{
    (void)state;
    const char *text = PLANE "[model]\ncapacity = 1e-200\ndiffusivity = 1e150\n";
    struct validation validation;
    struct error error;
    assert_false(validate_case(text, NULL, &validation, &error));
    assert_says(&error, "leave no step");
    assert_true(validation_of(text, LIST("time.scheme=implicit")).stability_limit == 0.0);
    assert_true(validation_of(text, LIST("time.scheme=steady")).cells_in_use == 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_fields_of_the_energy_balance_are_refused),
        cmocka_unit_test(the_checksum_sees_each_field),
        cmocka_unit_test(the_limit_of_the_energy_balance_ignores_the_radius),
        cmocka_unit_test(only_explicit_steps_need_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
