/* Which keys go with which kind of model and which scheme. */
#include "settings/setting_values.h"

#include <stdlib.h>
#include <strings.h>

#define ONLY_CLIMATE "applies only to model.kind = energy-balance"

static void unlist(struct settings *settings, const char *key)
{
    struct setting_value *value = settings_value(settings, key);
    free(value->listed);
    free(value->identity);
    value->listed = value->identity = NULL;
}

static bool fit_diffusion(struct settings *settings, struct error *error)
{
    for (int k = 0; k < key_count; k++)
        if (keys[k].flags & KEY_CLIMATE && settings->values->of_key[k].text)
            return settings_refuse(settings, keys[k].name, error, ONLY_CLIMATE);
    if (settings->steady_within > 0.0)
        return settings_refuse(settings, "time.steady_within", error, ONLY_CLIMATE);
    if (settings->output_fields & OUTPUT_RADIATION)
        return settings_refuse(settings, "output.fields", error,
                               ONLY_CLIMATE ", except for flux_x and flux_y");
    unlist(settings, "time.steady_within");
    if (!settings->output_fields)
        unlist(settings, "output.fields");
    return true;
}

/* --set cannot take a key away, so a field that it gives replaces the file's orbit. */
static bool drop_orbit(struct settings *settings, struct error *error)
{
    static const char *const orbit[] = {"sun.constant", "sun.eccentricity", "sun.obliquity",
                                        "sun.perihelion"};
    const bool overridden = settings_value(settings, "sun.insolation")->line == ON_COMMAND_LINE;
    for (int k = 0; k < COUNT_OF(orbit); k++) {
        const struct setting_value *value = settings_value(settings, orbit[k]);
        if (value->text && (!overridden || value->line == ON_COMMAND_LINE))
            return settings_refuse(settings, orbit[k], error,
                                   "has no effect, since sun.insolation is a field; change that "
                                   "field, or make it seasonal or annual");
        unlist(settings, orbit[k]);
    }
    return true;
}

static bool fit_energy_balance(struct settings *settings, struct error *error)
{
    static const char *const kelvin[] = {"K", "degK", "deg_K", "kelvin", NULL};
    if (!settings->scheme->ops->whole_rows)
        return settings_refuse(settings, "time.scheme", error,
                               "%s is only for model.kind = diffusion; take implicit",
                               settings->scheme->name);
    if (settings_given(settings, "model.damping"))
        return settings_refuse(
            settings, "model.damping", error,
            "applies only to model.kind = diffusion; the energy balance has radiation.b");
    if (!settings_require(settings, "model.capacity",
                          " for the energy balance, in J/m2/K; 10 m of water have 4.2e7", error))
        return false;
    if (text_find(settings->units, kelvin) >= 0)
        return settings_refuse(settings, "model.units", error,
                               "the energy balance is in degrees Celsius, not in kelvin");
    if (!settings_given(settings, "radiation.co2")) {
        settings->climate.co2.ppm = settings->climate.co2_reference;
        settings_resolve(settings, "radiation.co2", number_text(settings->climate.co2.ppm).chars);
    }
    return settings->climate.sun != SUN_FIELD || drop_orbit(settings, error);
}

static bool fit_steady(struct settings *settings, struct error *error)
{
    if (settings->ice.on)
        return settings_refuse(
            settings, "radiation.ice_albedo", error,
            "with ice feedback there can be several steady states, and time.scheme = steady cannot "
            "choose; take implicit, with time.steady_within");
    if (settings->kind == MODEL_ENERGY_BALANCE && settings->climate.sun == SUN_SEASONAL)
        return settings_refuse(
            settings, "sun.insolation", error,
            "with time.scheme = steady there are no seasons; take annual, or a field");
    if (settings->steady_within > 0.0)
        return settings_refuse(
            settings, "time.steady_within", error,
            "time.scheme = steady takes no steps to finish early; leave this out, or make it none");
    if (settings->average)
        return settings_refuse(settings, "output.average", error,
                               "time.scheme = steady has no time to average over");
    settings->end = (struct span){.kind = SPAN_STEPS};
    settings->step = 0.0;
    unlist(settings, "time.end");
    unlist(settings, "time.step");
    unlist(settings, "time.steady_within");
    unlist(settings, "output.average");
    return true;
}

static bool fit_steps(struct settings *settings, struct error *error)
{
    const struct span every = settings->output_every;
    if (settings->average && !settings->scheme->ops->keeps_sums)
        return settings_refuse(settings, "output.average", error,
                               "%s diffusion keeps no means; set time.scheme = implicit",
                               settings->scheme->name);
    if (settings->average && every.kind != SPAN_STEPS && every.kind != SPAN_TIME)
        return settings_refuse(settings, "output.average", error,
                               "needs a span in output.every to average over, such as 1 y");
    if (!settings->scheme->ops->keeps_sums)
        unlist(settings, "output.average");
    if (!settings->scheme->solves && !settings->scheme->polynomial)
        unlist(settings, "time.tolerance");
    return true;
}

static bool fit_deep_layer(const struct settings *settings, struct error *error)
{
    const char *why = " for a deep layer";
    if (!settings_given(settings, "deep.capacity") && !settings_given(settings, "deep.exchange") &&
        !settings_given(settings, "deep.initial"))
        return true;
    if (strcasecmp(settings->variable, "deep") == 0)
        return settings_refuse(settings, "model.variable", error,
                               "the deep layer has the name '%s'", settings->variable);
    return settings_require(settings, "deep.capacity", why, error) &&
           settings_require(settings, "deep.exchange", why, error);
}

static bool fit_output(struct settings *settings, struct error *error)
{
    const int named = text_find(settings->variable, output_field_names);
    const unsigned taken =
        settings->output_fields | (settings->kind == MODEL_ENERGY_BALANCE ? OUTPUT_RADIATION : 0);
    if (named >= 0 && taken >> named & 1)
        return settings_refuse(settings, "model.variable", error,
                               "output.fields uses the name '%s'", settings->variable);
    if (!settings_given(settings, "time.update_every"))
        unlist(settings, "time.update_every");
    if (!settings_given(settings, "output.keep"))
        unlist(settings, "output.keep");
    return settings->point_count == 0 ||
           settings_require(settings, "series.every", " for [points], such as 1 d", error);
}

bool settings_fit_model(struct settings *settings, struct error *error)
{
    if (!(settings->kind == MODEL_DIFFUSION ? fit_diffusion(settings, error)
                                            : fit_energy_balance(settings, error)))
        return false;
    return fit_deep_layer(settings, error) && fit_output(settings, error) &&
           (settings->scheme->is_steady ? fit_steady(settings, error) : fit_steps(settings, error));
}
