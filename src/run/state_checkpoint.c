#include "run/state_checkpoint.h"

#include "case/identity.h"
#include "run/history.h"

#include <stdlib.h>

bool state_checkpoint(struct restart_variables variables, const struct restart_source *start,
                      const char *path, struct error *error)
{
    struct state *state = variables.state;
    const struct plan *plan = state->plan;
    char *settings = settings_lines(&plan->settings);
    double epoch = (double)start->date.epoch;
    if (start->date.epoch != plan->settings.start_year)
        restart_variables_add(&variables, "date", "epoch", &epoch, NULL);
    history_list_variables(&variables);
    char *numbers = restart_variables_numbers(&variables);
    struct label fields = checksum_text(plan->validation.checksum);
    const struct checkpoint_header header = {
        .integer = {[CHECKPOINT_NX] = plan->model.grid->cells[AXIS_X],
                    [CHECKPOINT_NY] = plan->model.grid->cells[AXIS_Y],
                    [CHECKPOINT_STEP] = state->step,
                    [CHECKPOINT_START_YEAR] = plan->settings.start_year},
        .number = {[CHECKPOINT_DT] = plan->dt, [CHECKPOINT_START_SECONDS] = start->date.seconds},
        .text = {[CHECKPOINT_VERSION] = PACKAGE_VERSION,
                 [CHECKPOINT_VARIABLE] = plan->settings.variable,
                 [CHECKPOINT_SETTINGS] = settings,
                 [CHECKPOINT_IDENTITY] = start->identity,
                 [CHECKPOINT_PARENT] = start->parent ? start->parent : "",
                 [CHECKPOINT_FIELDS_CHECKSUM] = fields.chars,
                 [CHECKPOINT_STATE_CHECKSUM] = state->statistics.checksum.chars,
                 [CHECKPOINT_RESTART_NUMBERS] = numbers},
    };
    const bool written = checkpoint_write(plan->context, path, header, plan->tile.cells,
                                          state->host, restart_variables_arrays(&variables), error);
    free(numbers);
    free(settings);
    return written;
}
