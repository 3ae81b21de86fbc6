/* procfs.h - the files of /proc that never wait for the process they describe.
 *
 * dir is a descriptor of /proc/PID, which stays with that process even if its
 * pid is used again. Functions return 0, or -1 if the process or thread is
 * gone, may not be read, or the text is malformed. */
#ifndef COMMON_PROCFS_H
#define COMMON_PROCFS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_stat {
    char name[16];
    char state; /* R, S, D, T, t, Z, ... */
    pid_t parent;
    uint64_t faults;
    uint64_t cpu_ticks;
    uint64_t child_cpu_ticks; /* of children that it has reaped */
    uint64_t threads;
    uint64_t start_ticks;
    uint64_t mapped_bytes;
    uint64_t image; /* changes when the process runs another program */
};

struct proc_status {
    uid_t uid;
    pid_t tracer;
    bool dumping_core;
};

struct proc_syscall {
    bool running; /* then nothing else is set */
    long number;  /* -1 when blocked or stopped outside a system call */
    uint64_t arguments[6];
    uint64_t sp;
    uint64_t pc;
};

struct proc_schedstat {
    uint64_t run_ns;
    uint64_t runnable_ns; /* on a CPU, or waiting for one */
};

struct proc_io {
    uint64_t read_bytes;
    uint64_t written_bytes;
};

/* Returns the descriptor of /proc/PID, or -1. */
int procfs_open(pid_t pid);

/* Whether that errno tells of our own lack of means, and not of a process. */
bool procfs_is_shortage(int error);

/* Reads the start of a file as a string. tid 0 means the process's file. */
int procfs_read(int dir, pid_t tid, const char *name, char *text, size_t size);

int procfs_stat(int dir, pid_t tid, struct proc_stat *stat);
int procfs_stat_of(pid_t pid, struct proc_stat *stat);

/* fd is an open stat file: the cheapest way to read one again and again. */
int procfs_stat_again(int fd, struct proc_stat *stat);

int procfs_status(int dir, struct proc_status *status);
int procfs_syscall(int dir, pid_t tid, struct proc_syscall *call);
int procfs_schedstat(int dir, pid_t tid, struct proc_schedstat *times);
int procfs_io(int dir, pid_t tid, struct proc_io *io);

/* The size of the code that it has mapped beside its program's, or 0. */
uint64_t procfs_library_kb(pid_t pid);

/* What the thread is called in its own PID namespace, or 0. */
pid_t procfs_inner_tid(int dir, pid_t tid);

/* What the descriptor is open on, cut to size. No file system is asked. */
int procfs_descriptor(int dir, int fd, char *target, size_t size);

/* Stores the numeric entries of the directory name, up to max of them. Returns
 * how many there are, at most max + 1. */
size_t procfs_list(int dir, const char *name, int *numbers, size_t max);

/* The number after key, such as "pos:", at the start of a line; else 0. */
uint64_t procfs_field(const char *text, const char *key, int base);

int procfs_parse_stat(const char *text, struct proc_stat *stat);
int procfs_parse_syscall(const char *text, struct proc_syscall *call);

/* Whether no thread is left. A zombie with threads has only lost its first. */
static inline bool procfs_exited(const struct proc_stat *stat)
{
    return (stat->state == 'Z' || stat->state == 'X') && stat->threads <= 1;
}

#endif
