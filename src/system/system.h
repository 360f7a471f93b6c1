/* What the operating system knows: the time, and the memory that is left. */
#ifndef HALOCLINE_SYSTEM_SYSTEM_H
#define HALOCLINE_SYSTEM_SYSTEM_H

/* Monotonic, from an arbitrary start. */
double clock_seconds(void);

/* The number after `label`, on the first line that starts with it, in a file of /proc or /sys.
 * NaN if there is none. */
double system_file_number(const char *path, const char *label);

/* How often this process's threads have been made to give up their cores. */
long process_preemptions(void);

/* When a process began, in ticks since the boot. 0 if it has ended, or cannot be seen from here. */
unsigned long long process_birth(int process);

/* Waits, for at most `seconds` in all, until whatever standard output and standard error have put
 * into pipes has been read. */
void output_pipes_drain(double seconds);

/* Bytes that the processes of this node, or of this batch job on it, can still take. */
double host_memory_available(void);

/* Bytes that this one process may map (ulimit -v or -d); INFINITY if unlimited. */
double process_memory_limit(void);

#endif
