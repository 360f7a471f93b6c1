/* The two ways to neighbours that an exchange is made of: a relay through MPI, and copies between
 * the cards of peers. Each serves a set of neighbours, as in route.h, and its calls are those of
 * exchange.h. Private to this folder. */
#ifndef HALOCLINE_HALO_TRANSPORT_H
#define HALOCLINE_HALO_TRANSPORT_H

#include "base/world.h"
#include "halo/exchange.h"
#include "halo/route.h"

/* The tile and the communicator are only borrowed. */
struct transport_plan {
    struct device *device;
    const struct tile *tile;
    struct exchange_setup setup;
    unsigned neighbours;
    MPI_Comm communicator;
};

/* One exchange in flight. */
struct round {
    const struct array *field;
    struct stream *stream;
    struct phase_clock *clock;
};

static inline void round_pack(struct device *device, struct round round, struct pack *call)
{
    call->field = array_at(round.field, 0, 0);
    call->pitch = round.field->pitch;
    phase_begin(round.clock, call->unpack ? PHASE_UNPACK : PHASE_PACK, round.stream);
    device->ops->pack(device, round.stream, call);
    phase_end(round.clock, round.stream);
}

struct relay *relay_create(const struct transport_plan *plan);
void relay_destroy(struct relay *relay);
void relay_begin(struct relay *relay, struct round round);
bool relay_progress(struct relay *relay);
void relay_unpack(struct relay *relay); /* once its progress is true */

struct peers *peers_create(const struct transport_plan *plan);
void peers_destroy(struct peers *peers);
void peers_begin(struct peers *peers, struct round round);
bool peers_progress(struct peers *peers);
void peers_unpack(struct peers *peers);

/* Collective. Whether every rank can open the memory of all others on its node. */
bool peers_check(const struct halo_site *site, struct error *error);

#endif
