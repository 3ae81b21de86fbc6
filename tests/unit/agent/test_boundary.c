/* Where a program enters MPI: tail calls, fingerprints, marks and entries. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"
#include "tests/unit/agent/subject.h"
#include "tests/unit/unit.h"

static const char *const ranks[] = {"rank", "rank-no-plt", "rank-clang"};

static const Pb__UnwindReply *blocked(struct subject *subject, bool lines)
{
    return subject_unwind(subject, subject_blocked(subject, subject->pid),
                          lines);
}

static const Pb__WorkerReply *ask(struct subject *subject, Pb__Task task)
{
    subject_blocked(subject, subject->pid);
    return xcheck((void *)subject_ask(subject, task, NULL, false));
}

static void assert_tail_caller(struct subject *subject, const char *function,
                               const char *path)
{
    const Pb__UnwindReply *reply = blocked(subject, true);
    const Pb__UnwoundFrame *inserted = subject_frame(reply, function);

    assert_string_equal(subject_path(subject, reply), path);
    subject_assert_line(subject, reply, function, "rank.c", function);
    assert_int_equal(inserted->frame->layer, PB__LAYER__APPLICATION);
    assert_int_equal(inserted->address, subject_frame(reply, "main")->address);
    assert_int_equal(inserted->sp, subject_frame(reply, "main")->sp);
    assert_true(inserted->has_fingerprint);
}

static void restores_frames_that_tail_calls_replaced(void **state)
{
    struct subject *subject = *state;

    for (size_t i = 0; i < COUNT_OF(ranks); i++) {
        const Pb__UnwindReply *reply;
        const Pb__UnwoundFrame *call;

        subject_start(subject, ranks[i], NULL);
        assert_string_equal(subject_path(subject, blocked(subject, false)),
                            "main > MPI_Barrier > progress");
        subject_advance(subject);
        subject_advance(subject);
        reply = blocked(subject, false);
        assert_string_equal(subject_path(subject, reply),
                            "main > MPI_Finalize > progress");
        call = subject_frame(reply, "MPI_Finalize");
        assert_string_equal(call->frame->module, "libmpi.so.7");
        assert_int_equal(call->frame->layer, PB__LAYER__COMMUNICATION);
        assert_int_equal(call->address,
                         subject_frame(reply, "progress")->address);
        assert_false(call->has_fingerprint);
        subject_advance(subject);
        assert_tail_caller(subject, "meet",
                           "main > meet > MPI_Barrier > progress");
        subject_advance(subject);
        assert_tail_caller(subject, "leave",
                           "main > leave > MPI_Finalize > progress");
    }
}

static uint64_t fingerprint(const Pb__UnwindReply *reply)
{
    assert_true(subject_frame(reply, "main")->has_fingerprint);
    return subject_frame(reply, "main")->fingerprint;
}

static void fingerprints_tell_rounds_of_a_loop_apart(void **state)
{
    static const char *const programs[] = {"rank", "rank-static"};
    struct subject *subject = *state;

    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        const Pb__UnwindReply *first;
        const Pb__UnwindReply *second;

        subject_start(subject, programs[i], NULL);
        first = blocked(subject, false);
        assert_int_equal(fingerprint(first),
                         fingerprint(blocked(subject, true)));
        assert_int_equal(fingerprint(first),
                         fingerprint(subject_unwind(
                             subject, subject_running(subject), false)));
        subject_advance(subject);
        second = blocked(subject, false);
        assert_int_equal(subject_frame(first, "main")->address,
                         subject_frame(second, "main")->address);
        assert_int_not_equal(fingerprint(first), fingerprint(second));
    }
}

static void marks_change_with_the_call(void **state)
{
    struct subject *subject = *state;
    uint64_t previous = 0;

    subject_start(subject, "rank", NULL);
    for (int call = 0; call < 4; call++) {
        const Pb__MarkReply *mark;

        subject_advance(subject);
        mark = ask(subject, PB__TASK__MARK)->mark;
        assert_true(mark->has_mark);
        assert_int_not_equal(mark->mark, previous);
        assert_int_equal(mark->mark, ask(subject, PB__TASK__MARK)->mark->mark);
        previous = mark->mark;
    }
    subject_start(subject, "shapes-gcc", "plain");
    assert_false(ask(subject, PB__TASK__MARK)->mark->has_mark);
}

/* As "MPI_Barrier MPI_Send ", after checking where each entry points. */
static char *list_entries(struct subject *subject,
                          const Pb__InspectReply *reply)
{
    struct snapshot snapshot = subject_blocked(subject, subject->pid);
    char *list = "";

    for (size_t i = 0; i < reply->n_entries; i++) {
        const char *call = reply->entries[i]->call;

        snapshot.registers.pc = reply->entries[i]->address;
        assert_int_equal(
            subject_frame(subject_unwind(subject, snapshot, false), call)
                ->address,
            snapshot.registers.pc);
        snapshot.registers.pc--;
        assert_false(text_equal(subject_unwind(subject, snapshot, false)
                                    ->frames[0]
                                    ->frame->function,
                                call));
        list = arena_printf(subject->arena, "%s%s ", list, call);
    }
    return list;
}

static void lists_the_calls_that_are_imported(void **state)
{
    struct subject *subject = *state;
    const Pb__InspectReply *reply;

    subject_start(subject, "rank", NULL);
    reply = ask(subject, PB__TASK__INSPECT)->inspect;
    assert_true(reply->uses_mpi);
    assert_string_equal(list_entries(subject, reply), "MPI_Barrier MPI_Send ");
    assert_string_equal(text_basename(reply->context->executable), "rank");
    assert_string_equal(text_basename(reply->context->mpi_library),
                        "libmpi.so.7.1");
}

static void lists_all_calls_where_imports_do_not_tell(void **state)
{
    static const char all[] = "MPI_Barrier MPI_Send MPI_Bcast ";
    struct subject *subject = *state;
    const Pb__InspectReply *reply;

    subject_start(subject, "rank-static", NULL);
    reply = ask(subject, PB__TASK__INSPECT)->inspect;
    assert_true(reply->uses_mpi);
    assert_string_equal(list_entries(subject, reply), all);

    subject_copy(subject, "libmpi.so.7.1", "libmpi.so.7.1");
    subject_start(subject, "shapes-gcc", "plugin");
    reply = ask(subject, PB__TASK__INSPECT)->inspect;
    assert_false(reply->uses_mpi);
    assert_int_equal(reply->n_entries, 0);
    subject_advance(subject);
    reply = ask(subject, PB__TASK__INSPECT)->inspect;
    assert_true(reply->uses_mpi);
    assert_string_equal(list_entries(subject, reply), all);
}

static void names_the_directory_and_its_file_system(void **state)
{
    struct subject *subject = *state;
    const Pb__Context *context;

    assert_int_equal(chdir("/proc/sys"), 0);
    subject_start(subject, "rank", NULL);
    assert_int_equal(chdir("/"), 0);
    context = ask(subject, PB__TASK__INSPECT)->inspect->context;
    assert_string_equal(context->directory, "/proc/sys");
    assert_string_equal(context->file_system, "proc");
}

static void lists_writable_regions(void **state)
{
    struct subject *subject = *state;
    const Pb__RegionsReply *regions;
    struct registers at;
    size_t with_sp = 0;

    subject_start(subject, "rank", NULL);
    at = subject_blocked(subject, subject->pid).registers;
    regions = ask(subject, PB__TASK__REGIONS)->regions;
    for (size_t i = 0; i < regions->n_bounds; i += 2) {
        assert_not_in_range(at.pc, regions->bounds[i],
                            regions->bounds[i + 1] - 1);
        with_sp += at.value[arch.sp] >= regions->bounds[i] &&
                   at.value[arch.sp] < regions->bounds[i + 1];
    }
    assert_int_equal(with_sp, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SUBJECT_TEST(restores_frames_that_tail_calls_replaced),
        SUBJECT_TEST(fingerprints_tell_rounds_of_a_loop_apart),
        SUBJECT_TEST(marks_change_with_the_call),
        SUBJECT_TEST(lists_the_calls_that_are_imported),
        SUBJECT_TEST(lists_all_calls_where_imports_do_not_tell),
        SUBJECT_TEST(names_the_directory_and_its_file_system),
        SUBJECT_TEST(lists_writable_regions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
