/* What the operating system knows: the time, and the memory that is left. */
#ifndef HALOCLINE_BASE_SYSTEM_H
#define HALOCLINE_BASE_SYSTEM_H

/* Monotonic, from an arbitrary start. */
double clock_seconds(void);

/* Bytes that the processes of this node, or of this batch job on it, can still take. */
double host_memory_available(void);

/* Bytes that this one process may map (ulimit -v or -d); INFINITY if unlimited. */
double process_memory_limit(void);

#endif
