/* What `halocline compare --exchange` needs of the halo library beyond its public calls. */
#ifndef HALOCLINE_API_PROBE_H
#define HALOCLINE_API_PROBE_H

#include "halo/exchange.h"

#include <halocline_halo.h>

struct probe {
    struct link link;          /* for the halos that are made from now on */
    struct phase_clock *clock; /* for the exchanges that begin from now on; may be NULL */
    double bytes_sent;         /* each exchange adds this rank's */
    struct device *device;     /* the context's */
};

/* Collective, with a public call's status. Opens the context's device. The probe must outlive the
 * context. */
int probe_attach(struct probe *probe, halocline_context *context);

/* Until the stream is idle, while it watches for neighbours that have died. */
void probe_wait(halocline_halo *halo, struct stream *stream);

#endif
