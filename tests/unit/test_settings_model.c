#include "model_checks.h"

/* A line "key = value | identity" for each entry. */
static char *listing(const char *text, const char *const *overrides)
{
    struct settings s;
    struct error error;
    assert_ok(load_text(&s, text, overrides, &error), &error);
    struct text lines = {0};
    struct setting_entry *entries = settings_list(&s);
    for (const struct setting_entry *entry = entries; entry->key; entry++)
        text_add(&lines, "%s = %s | %s\n", entry->key, entry->value,
                 entry->identity ? entry->identity : "-");
    settings_list_free(entries);
    settings_free(&s);
    return text_take(&lines);
}

static void check_listing(const char *text, const char *const *overrides,
                          const char *const *present, const char *const *absent)
{
    char *lines = listing(text, overrides);
    for (; *present; present++)
        if (!strstr(lines, *present))
            fail_msg("expected \"%s\" in\n%s", *present, lines);
    for (; *absent; absent++)
        if (strstr(lines, *absent))
            fail_msg("did not expect \"%s\" in\n%s", *absent, lines);
    free(lines);
}

static void the_energy_balance_has_its_own_defaults(void **state)
{
    (void)state;
    struct settings s;
    struct error error;
    assert_ok(load_text(&s, PLANET, LIST("radiation.co2_reference=280 ppm"), &error), &error);
    assert_true(s.kind == MODEL_ENERGY_BALANCE && s.scheme == &scheme_implicit &&
                s.climate.sun == SUN_SEASONAL);
    assert_string_equal(s.field[FIELD_DIFFUSIVITY], "0.555");
    assert_string_equal(s.field[FIELD_DAMPING], "2");
    assert_string_equal(s.field[FIELD_EMISSION], "210");
    assert_string_equal(s.units, "degC");
    assert_true(!s.ice.on && s.ice.threshold == -10.0 && s.climate.co2.ppm == 280.0 &&
                !s.climate.co2.path);
    assert_true(s.tolerance == 1e-8 && s.steady_within == 0.0 && !s.average && !s.output_fields);
    assert_true(s.scheme->ops->whole_rows);
    settings_free(&s);
}

static void values_reach_their_members(void **state)
{
    (void)state;
    struct settings s;
    struct error error;
    const char *text =
        PLANET "steady_within = 0.01\n[radiation]\nice_albedo = 0\nco2 = 400;ppm\n"
               "[output]\nevery = 1 y\naverage = on\nfields = Net_Radiation,albedo albedo\n";
    assert_ok(load_text(&s, text, LIST("sun.insolation=340"), &error), &error);
    assert_true(s.ice.on && s.ice.albedo == 0.0 && s.climate.co2.ppm == 400.0 && s.average);
    assert_true(s.steady_within == 0.01 && s.climate.sun == SUN_FIELD);
    assert_int_equal(s.output_fields, 1U << text_find("albedo", output_field_names) |
                                          1U << text_find("net_radiation", output_field_names));
    settings_free(&s);
}

static void steady_needs_no_end(void **state)
{
    (void)state;
    struct settings s;
    struct error error;
    const char *text = "[grid]\ntile=2x2\n[model]\ninitial=0\n[time]\nscheme=steady\nstep=1 d";
    assert_ok(load_text(&s, text, NULL, &error), &error);
    assert_true(s.end.kind == SPAN_STEPS && s.end.steps == 0 && s.step == 0.0);
    settings_free(&s);
}

static void only_what_applies_is_listed(void **state)
{
    (void)state;
    check_listing(PLANE, LIST("time.tolerance=1e-6", "output.average=off"), LIST("model.damping"),
                  LIST("radiation.", "sun.", "tolerance", "steady_within", "average", "fields"));
    check_listing(PLANE, LIST("time.scheme=implicit"),
                  LIST("tolerance", "output.average = off | -"), LIST("steady_within"));
    check_listing(PLANET, NULL, LIST("radiation.co2 = 315 | 315", "steady_within = none | -"),
                  LIST("model.damping"));
    check_listing(PLANET, LIST("time.scheme=steady"), LIST("sun.insolation = annual"),
                  LIST("time.end", "time.step", "steady_within", "average"));
    check_listing(PLANET "[sun]\nconstant = 1300", LIST("sun.insolation=340"),
                  LIST("sun.insolation"), LIST("sun.constant", "sun.obliquity"));
}

static void a_table_is_found_from_where_it_was_named(void **state)
{
    (void)state;
    check_listing(PLANET "[radiation]\nco2 = \"my co2#1.txt\": 3, 4 ; monthly", NULL,
                  LIST("radiation.co2 = /tmp/my co2#1.txt:3,4 | table\n"), LIST("monthly"));
    check_listing(PLANET, LIST("radiation.co2=1850:on.csv"),
                  LIST("radiation.co2 = 1850:on.csv | table\n"), LIST("/tmp"));
}

static void what_does_not_fit_is_refused(void **state)
{
    (void)state;
    /* The case, up to two overrides, and the message. */
    const char *const cases[][4] = {
        {PLANE "[sun]\nconstant = 1", NULL, NULL, ":11: sun.constant: applies only to model.kind"},
        {PLANE, "radiation.b=1", NULL, "radiation.b: applies only"},
        {PLANE, "time.steady_within=1", NULL, "time.steady_within: applies only"},
        {PLANE, "output.fields=albedo", NULL, "output.fields: applies only"},
        {PLANE, "output.average=on", "output.every=1 h", "time.scheme = implicit"},
        {PLANE, "model.kind=energy-balance", NULL, "model.capacity is required"},
        {PLANE, "model.kind=energy-balance", "model.capacity=1", "set grid.geometry = sphere"},
        {PLANE, "time.tolerance=0.1", NULL, "from 1e-15 to 0.01"},
        {PLANET, "model.damping=1", NULL, "radiation.b"},
        {PLANET, "model.units=K", NULL, "not in kelvin"},
        {PLANET, "model.variable=albedo", NULL, "output.fields uses"},
        {PLANET, "output.fields=albdo", NULL, "did you mean 'albedo'?"},
        {PLANET, "output.fields=,", NULL, "no field is named"},
        {PLANET, "output.average=on", "output.every=never", "needs a span"},
        {PLANET, "time.steady_within=0", NULL, "more than 0"},
        {PLANET, "time.scheme=steady", "output.average=on", "no time to average"},
        {PLANET, "time.scheme=steady", "time.steady_within=1", "takes no steps"},
        {PLANET, "time.scheme=steady", "sun.insolation=seasonal", "no seasons"},
        {PLANET, "time.scheme=steady", "radiation.ice_albedo=0.6", "several steady states"},
        {PLANET, "radiation.ice_albedo=62", NULL, "from 0 to 1"},
        {PLANET, "radiation.ice_below=263", NULL, "degrees Celsius"},
        {PLANET, "radiation.co2=0", NULL, "more than 0"},
        {PLANET, "radiation.co2=400,5", NULL, "decimal mark"},
        {PLANET, "radiation.co2=a.txt:3", NULL, "two columns"},
        {PLANET, "radiation.co2=a.txt:0,1", NULL, "at least 1"},
        {PLANET, "radiation.co2=a.txt:2,2", NULL, "must differ"},
        {PLANET, "radiation.co2=no-such.txt", NULL, "no-such.txt: cannot open the table"},
        {PLANET, "sun.eccentricity=1", NULL, "from 0 to 0.99"},
        {PLANET, "sun.insolation=anual", NULL, "expected seasonal, annual or a field"},
        {PLANET, "sun.insolation=340", "sun.constant=1200", "sun.constant: has no effect"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++) {
        struct opened c;
        assert_false(open_case(&c, cases[k][0], LIST(cases[k][1], cases[k][2]), 1));
        assert_says(&c.error, cases[k][3]);
        close_case(&c);
    }
}

static void bands_hold_whole_rows(void **state)
{
    (void)state;
    struct opened c;
    assert_ok(open_case(&c, PLANE, LIST("time.scheme=implicit", "grid.tile=8x2"), 4), &c.error);
    assert_true(c.model.layout[AXIS_X] == 1 && c.model.layout[AXIS_Y] == 4);
    assert_true(c.model.grid->cells[AXIS_X] == 8 && c.model.grid->cells[AXIS_Y] == 8);
    close_case(&c);
    assert_false(open_case(&c, PLANET, LIST("time.scheme=explicit", "parallel.layout=2x2"), 4));
    assert_says(&c.error, "2x2 cuts them; take 1x4");
    close_case(&c);
    assert_false(open_case(&c, PLANE, LIST("time.scheme=steady"), 4));
    assert_says(&c.error, "only 3 for 4 ranks");
    close_case(&c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_energy_balance_has_its_own_defaults),
        cmocka_unit_test(values_reach_their_members),
        cmocka_unit_test(steady_needs_no_end),
        cmocka_unit_test(only_what_applies_is_listed),
        cmocka_unit_test(a_table_is_found_from_where_it_was_named),
        cmocka_unit_test(what_does_not_fit_is_refused),
        cmocka_unit_test(bands_hold_whole_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
