/* The variables that may be coordinates of a variable, and along which of its axes they lie. */
#ifndef HALOCLINE_INPUT_DATASET_SEARCH_H
#define HALOCLINE_INPUT_DATASET_SEARCH_H

#include "input/dataset_roles.h"

struct search {
    const struct input_variable *data; /* not owned */
    char dimension[INPUT_MAX_RANK][NC_MAX_NAME + 1];
    int count;
    int listed; /* so many come first because the attribute `coordinates` names them */
    struct input_variable *variables; /* then the others, the nearest first */
    struct role *roles;
    bool is_curvilinear; /* no coordinates along single axes can describe the grid */
    bool is_unstructured;
};

#define REMAP_FIRST "remap it to longitudes and latitudes first, as with `cdo remapcon`"

/* The coordinate for a horizontal axis. */
struct choice {
    int position; /* among the data's axes; -1 if there is none */
    int variable; /* in the search; -1 if there is none */
    int along;    /* among the coordinate's own axes */
};

void search_start(struct search *search, const struct input_variable *data);
void search_end(struct search *search);

/* `variable` is an index into the search, and `position` is among the data's axes. */
bool search_lists(const struct search *search, int variable);
bool search_is_vector(const struct search *search, int variable);
/* A vector as the coordinate at a position. */
struct choice search_choose(const struct search *search, int variable, int position);
bool search_lies_along(const struct search *search, int variable, int position);
bool search_same_axis(const struct search *search, int position, const struct input_variable *other,
                      int other_position);

/* The data's axis that one of a coordinate's stands for, or -1. Plain HDF5 has only lengths to go
 * by, so of two that are equal, the one in the same place from the end is taken. */
int search_position_of(const struct search *search, const struct input_variable *other, int along);

/* For data whose coordinates were not found. False if the file seems to hold them all the same, as
 * spreading the data over the grid would then put them in the wrong place. */
bool search_check_bare(const struct search *search, struct error *error);

#endif
