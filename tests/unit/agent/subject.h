/* subject.h - starts a program from targets/ and asks a real worker about it.
 * Any failure fails the test. */
#ifndef TESTS_SUBJECT_H
#define TESTS_SUBJECT_H

#include "agent/arch/arch.h"
#include "agent/worker/worker.h"

#define SUBJECT_AGENT BUILD_DIR "/bin/jobpulse-agent"
#define SUBJECT_TARGETS BUILD_DIR "/tests/targets"
#define SUBJECT_TIMEOUT_MS 20000

struct subject {
    struct arena *arena;
    struct worker *worker;
    struct error err;
    uid_t uid; /* for the program and the worker */
    pid_t pid;
    int input;
    int output;
    char *directory; /* see subject_directory() */
};

/* One thread at one moment. */
struct snapshot {
    struct registers registers;
    uint8_t stack[4096];
    size_t size;
};

/* Fixtures for cmocka, whose state is a subject. */
int subject_setup(void **state);
int subject_teardown(void **state);
#define SUBJECT_TEST(test)                                                     \
    cmocka_unit_test_setup_teardown(test, subject_setup, subject_teardown)

/* A directory that all may read, and that goes away with the subject. */
const char *subject_directory(struct subject *subject);

/* Copies a file of the targets' there. Returns its new path. */
char *subject_copy(struct subject *subject, const char *name, const char *as);

/* Ends the previous program, if any. Returns when the new one has said that it
 * is in place. program is absolute, or the name of a target. */
void subject_start(struct subject *subject, const char *program,
                   const char *mode);

/* Lets a program that waits for input go on to its next place. */
void subject_advance(struct subject *subject);

void subject_end(struct subject *subject);

/* What /proc tells of a thread once it waits for input: no registers but the
 * program counter and the stack pointer. */
struct snapshot subject_blocked(struct subject *subject, pid_t tid);

/* All registers of the main thread, and the top of its stack. */
struct snapshot subject_running(struct subject *subject);

/* May return NULL. snapshot is for PB__TASK__UNWIND. */
const Pb__WorkerReply *subject_ask(struct subject *subject, Pb__Task task,
                                   const struct snapshot *snapshot, bool lines);

const Pb__UnwindReply *subject_unwind(struct subject *subject,
                                      struct snapshot snapshot, bool lines);

/* The frames outside the system's libraries, as "main > solve? > MPI_Bcast",
 * where the question mark stands for a guess. */
char *subject_path(struct subject *subject, const Pb__UnwindReply *reply);

/* The innermost frame of this function. */
const Pb__UnwoundFrame *subject_frame(const Pb__UnwindReply *reply,
                                      const char *function);

/* Checks that the frame of function is at the line of the target's source file
 * that has the remark "at: " and mark. */
void subject_assert_line(struct subject *subject, const Pb__UnwindReply *reply,
                         const char *function, const char *file,
                         const char *mark);

/* The text of a file, such as one in /proc. */
char *subject_read(struct subject *subject, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Skips the test, with a reason, unless it runs as root or in CI. */
void subject_need_root(void);

#endif
