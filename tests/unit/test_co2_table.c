#include "climate/climate.h"
#include "parse/year_table.h"

#include "model_checks.h"

#define PLAIN "2000 300\n2002 400\n2003 380\n"

/* The file is padded with zeros up to `size`, if that is more than `bytes`. */
static bool open_bytes(struct opened *c, const char *text, size_t bytes, size_t size,
                       const char *columns)
{
    char path[] = "/tmp/co2-XXXXXX";
    int file = mkstemp(path);
    assert_true(file >= 0);
    assert_int_equal(write(file, text, bytes), bytes);
    assert_int_equal(ftruncate(file, (off_t)size), 0);
    assert_int_equal(close(file), 0);
    const struct label key = label_format("radiation.co2=%s%s", path, columns);
    const bool ok = open_case(c, PLANET, LIST(key.chars), 1);
    assert_int_equal(unlink(path), 0);
    return ok;
}

static bool open_table(struct opened *c, const char *text, const char *columns)
{
    return open_bytes(c, text, strlen(text), strlen(text), columns);
}

static uint64_t fingerprint_of(const char *text, const char *columns)
{
    struct opened c;
    assert_ok(open_table(&c, text, columns), &c.error);
    const uint64_t sum = climate_fingerprint(c.model.climate);
    close_case(&c);
    return sum;
}

static void a_number_holds_for_all_time(void **state)
{
    (void)state;
    struct opened c;
    assert_ok(open_case(&c, PLANET, LIST("radiation.co2=630"), 1), &c.error);
    assert_near(climate_forcing(c.model.climate, 1e9), 5.35 * log(2.0), 1e-13);
    assert_null(climate_co2_path(c.model.climate));
    assert_true(climate_covers(c.model.climate, 0.0, 1e20, &c.error));
    close_case(&c);
}

static void a_table_is_interpolated_and_must_cover_the_run(void **state)
{
    (void)state;
    struct opened c;
    assert_ok(open_table(&c, PLAIN, ""), &c.error);
    const double ppm[] = {300.0, 325.0, 350.0, 375.0, 400.0, 390.0, 380.0};
    for (int k = 0; k < COUNT_OF(ppm); k++)
        assert_near(climate_co2(c.model.climate, 0.5 * k * YEAR_SECONDS), ppm[k], 1e-10);
    assert_true(climate_covers(c.model.climate, 0.0, 3.0 * YEAR_SECONDS + 1.0, &c.error));
    assert_false(climate_covers(c.model.climate, -0.01 * YEAR_SECONDS, 0.0, &c.error));
    assert_false(climate_covers(c.model.climate, 0.0, 3.5 * YEAR_SECONDS, &c.error));
    assert_says(&c.error, "covers the years 2000 to 2003, and the run needs 2000 to 2003.5");
    close_case(&c);
}

static void all_forms_give_the_same_numbers(void **state)
{
    (void)state;
    const char *const forms[][2] = {
        {"\xef\xbb\xbfyear,ppm\r\n2000,300\r\n,\r\n2002, 400,\r\n2003,\t380.0", ""},
        {"sep=;\nYear;CO2 (ppm)\n2000;300\n;\n2002;400\n2003;380\n", ""},
        {"# one, two\n% three\n 2000\t\t300 # a, b\n\n; 2001 1\n2002\t400\n2.003e3 380\n", ""},
        {"\"site\",\"ppm\",\"year\"\n\"a, b\",\"300\",\"2000\"\n,400,2002\nc d,380,2003\n", ":3,2"},
        {"a;2000;300\n; a note\n;2002;400\nb;2003;380;c\n", ":2,3"},
        {"Mauna Loa\t2000\t300\nMauna Loa, HI\t2002\t400\nAlert\t2003\t380\n", ":2,3"},
        {"Site 1\t7\t2000\t300\nSite 1\t\t2002\t400\nSite 1\t9\t2003\t380\n", ":3,4"},
        {"R&amp;D,2000,300\na;b,2002,400\nc,2003,380\n", ":2,3"},
        {"2000 300 ; from ice\n2002\t400;air, dry\n2003 380 ;\n", ""},
        {"2000, 300 ; from ice\n2002,400 ; air\n2003,380\n", ""},
        {"# caf\xe9\n\"year\",\"CO2\n(ppm)\"\n2000,\xa0"
         "300\n\xef\xbb\xbf"
         "2002,400\n2003,380",
         ""},
    };
    const uint64_t plain = fingerprint_of(PLAIN, "");
    for (int k = 0; k < COUNT_OF(forms); k++)
        assert_int_equal(fingerprint_of(forms[k][0], forms[k][1]), plain);
    assert_int_not_equal(fingerprint_of("2000 300\n2002 400\n2003 380.001\n", ""), plain);

    char wide[2 * sizeof PLAIN] = "\xff\xfe";
    for (size_t k = 0; k < strlen(PLAIN); k++)
        wide[2 + 2 * k] = PLAIN[k];
    struct opened c;
    assert_ok(open_bytes(&c, wide, sizeof wide, sizeof wide, ""), &c.error);
    assert_int_equal(climate_fingerprint(c.model.climate), plain);
    close_case(&c);
}

static void bad_tables_name_the_line(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"year;ppm\n2000;300,5\n", "", ":2: ppm: '300,5' has a comma"},
        {"2000,5\t300,5\n", "", ":1: year: '2000,5' has a comma"},
        {"2000,300,5\n", "", "the decimal mark is a point"},
        {"2000;300\n2001,5\n", "", ":2: commas part this row"},
        {"2000,5 ; none\n2001;300\n", "", ":1: year: '2000,5' has a comma"},
        {"1 850 ; 285\n2001;300\n", "", ":1: year: '1 850' is not a number"},
        {"\"a\nb\",1999,300\nc,2000,300\nc,2003,300\n", ":2,3", ":2: a cell in quotes"},
        {"-1e308 300\n1e308 400\n", "", ":1: the year must be from"},
        {"2000 1 300\n", "", ":1: there are 3 columns; pick"},
        {"2000 1 300\n", ":3,4", ":1: there is no ppm in column 4"},
        {"2000 300 1\n2001\t\t1\n", ":1,2", ":2: there are 2 columns, and the first row has 3"},
        {PLAIN "2003 390\n", "", ":4: the years must rise"},
        {PLAIN "2004 -99.99\n", "", ":4: ppm must be more than 0"},
        {PLAIN "2004 NaN\n", "", ":4: ppm: 'NaN' is not a number"},
        {PLAIN "2004,\n", "", ":4: there is no ppm"},
        {PLAIN "the end\n", "", ":4: year: 'the' is not a number"},
        {"l999 300\n" PLAIN, "", ":1: year: 'l999' is not a number"},
        {"2000-01-01,300\n", "", ":1: year:"},
        {"2000 300\n", "", "at least two rows"},
        {"", "", "at least two rows"},
    };
    struct opened c;
    for (int k = 0; k < COUNT_OF(cases); k++) {
        assert_false(open_table(&c, cases[k][0], cases[k][1]));
        assert_says(&c.error, "radiation.co2: /tmp/co2-");
        assert_says(&c.error, cases[k][2]);
        close_case(&c);
    }
    assert_false(open_bytes(&c, PLAIN, strlen(PLAIN), LONGEST_TABLE + 1, ""));
    assert_says(&c.error, "at most 16 MiB");
    close_case(&c);
}

static void the_mauna_loa_record_is_read(void **state)
{
    (void)state;
    const char *folder = getenv("HALOCLINE_TEST_DATA");
    if (!folder)
        skip();
    char *key = text_format("radiation.co2=%s/co2_mm_mlo.txt:3,4", folder);
    struct opened c;
    assert_ok(open_case(&c, PLANET, LIST(key, "time.start_year=1958"), 1), &c.error);
    assert_near(climate_co2(c.model.climate, 0.2877 * YEAR_SECONDS), 317.45, 1e-9);
    assert_true(climate_covers(c.model.climate, YEAR_SECONDS, 63.0 * YEAR_SECONDS, &c.error));
    assert_false(climate_covers(c.model.climate, 0.0, YEAR_SECONDS, &c.error));
    close_case(&c);
    free(key);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_holds_for_all_time),
        cmocka_unit_test(a_table_is_interpolated_and_must_cover_the_run),
        cmocka_unit_test(all_forms_give_the_same_numbers),
        cmocka_unit_test(bad_tables_name_the_line),
        cmocka_unit_test(the_mauna_loa_record_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
