/* The kinds in which ranks have died. */
#include <inttypes.h>
#include <signal.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/report/phrase.h"
#include "common/verdict/describe.h"
#include "common/verdict/ending.h"
#include "common/verdict/finding.h"
#include "common/verdict/paste.h"

static struct rankset ranks_in_role(const struct picture *picture,
                                    enum death_role role)
{
    struct rankpile pile = {0};
    struct rankset ranks = {0};

    for (size_t i = 0; i < picture->toll.count; i++) {
        const struct death *death = &picture->toll.deaths[i];
        struct rank_range one = {death->rank, death->rank};

        if (death->role == role)
            rankpile_add(&pile, &(struct rankset){&one, 1, 1});
    }
    rankset_add_pile(&ranks, &pile);
    rankpile_clear(&pile);
    return rankset_move(&ranks, picture->arena);
}

/* " in divide (libstripe.so, stripe.c:12)", or "". */
static const char *place_of(const struct picture *picture,
                            const struct death *death)
{
    struct arena *arena = picture->arena;
    const Pb__Frame *site = toll_site(death);
    const Pb__Frame *leaf = site ? death->stack->frames[0] : NULL;
    const char *place;

    if (!site)
        return "";
    place = ending_frame(site, arena);
    if (death->record->cause != PB__CAUSE__FAULTED)
        return arena_printf(arena, " in %s", place);
    if (leaf != site && leaf->module && death->record->fault_code > 0)
        place = arena_printf(arena, "%s, called from %s",
                             ending_frame(leaf, arena), place);
    return arena_printf(arena, " in %s%s%s", place,
                        death->stack->call ? ", during " : "",
                        death->stack->call ? death->stack->call : "");
}

static const char *next_step(const struct picture *picture,
                             const struct death *death, const char *ranks)
{
    struct arena *arena = picture->arena;
    const Pb__Death *record = death->record;
    const char *site =
        death->stack ? describe_site(picture, death->stack) : NULL;

    if (record->cause == PB__CAUSE__OUT_OF_MEMORY)
        return "ask for more memory or run fewer ranks on a node; if the use "
               "keeps growing, look for a leak.";
    if (record->cause == PB__CAUSE__KILLED)
        return arena_printf(arena, "find what sent %s to %s on %s.",
                            ending_signal(record->signal, arena), ranks,
                            death->node);
    if (record->signal == SIGXFSZ)
        return "raise the limit on the size of files (ulimit -f).";
    if ((toll_is_own_fault(record) || death->exception) && site)
        return arena_printf(arena, "check the values that %s had at %s.", ranks,
                            site);
    if (toll_is_own_fault(record) && toll_site(death))
        return arena_printf(arena,
                            "suspect %s, or what it was given. Try another "
                            "version of that library.",
                            ending_frame(toll_site(death), arena));
    if (toll_is_own_fault(record))
        return arena_printf(arena,
                            "look for a backtrace of %s in the job's output, "
                            "or run it again with core files on (ulimit -c).",
                            ranks);
    return arena_printf(arena, "look in the job's output for why %s ended%s%s.",
                        ranks, site ? " at " : "", site ? site : "");
}

/* What the bystanders were doing is chance, so only the culprit counts. */
static uint64_t signature_of(const struct picture *picture,
                             const struct finding *finding,
                             const struct death *death)
{
    uint64_t hash = hash_text(hash_text(HASH_START, finding->kind),
                              ending_label(death, picture->arena));
    const Pb__Frame *site = toll_site(death);
    const char *program = picture->context->executable;

    if (!site)
        return hash_text(hash, program ? text_basename(program) : NULL);
    hash = hash_text(hash, site->function ? site->function : site->module);
    for (size_t i = 0; i < death->stack->n_frames; i++) {
        const Pb__Frame *frame = death->stack->frames[i];

        if (frame->layer == PB__LAYER__APPLICATION && !frame->guessed)
            hash = hash_text(hash,
                             frame->function ? frame->function : frame->module);
    }
    return paste_omits_start(picture, death->stack) ? hash_text(hash, "_start")
                                                    : hash;
}

static void add_notes(const struct picture *picture, struct finding *finding)
{
    const struct death *first = picture->toll.first;
    struct rankset others = ranks_in_role(picture, DEATH_BYSTANDER);

    if (first->record->torch_error) {
        FINDING_NOTE(picture, finding,
                     "It was the first to wind down, which is a guess at the "
                     "cause: ranks that lose a peer raise an exception too.");
        return;
    }
    if (others.range_count > 0)
        FINDING_NOTE(
            picture, finding,
            "%s %s: %s ended afterwards, whatever the launcher says.",
            describe_capital(picture, paste_describe(picture, &others)),
            describe_verb(&others, "is a bystander", "are bystanders"),
            describe_verb(&others, "it", "they"));
    if (first->stack || picture->paste ||
        first->record->cause == PB__CAUSE__KILLED)
        return;
    if (!first->record->traced)
        FINDING_NOTE(picture, finding,
                     "There is no stack: taking one as a rank dies needs root "
                     "and a kernel that allows tracing, or from MPI_Init on "
                     "the probe (jobpulse run --probe on).%s",
                     first->record->cause == PB__CAUSE__EXITED
                         ? " Without either, MPI_Abort looks like an exit."
                         : "");
    else if (first->record->cause != PB__CAUSE__EXITED)
        FINDING_NOTE(picture, finding,
                     "There is no stack: it was lost among too many others, or "
                     "could not be read in time.");
}

static void add_waiters(const struct picture *picture, struct finding *finding)
{
    struct side rest = picture_side(picture, STATES_WAITING, NULL);

    if (rest.party_count > 0)
        finding->summary =
            arena_printf(picture->arena, "%s; %s", finding->summary,
                         describe_side(picture, &rest));
}

static void blame_first(const struct picture *picture, struct finding *finding)
{
    const struct death *first = picture->toll.first;
    struct rankset culprits = ranks_in_role(picture, DEATH_CULPRIT);
    const char *ranks = describe_ranks(picture, &culprits);
    bool left = first->record->cause == PB__CAUSE__EXITED &&
                !first->record->torch_error && !first->exception;
    json_t *ending = ending_json(first->record);

    finding->culprits = picture_side_of(picture, &culprits);
    finding->culprits_guessed = first->record->torch_error;
    finding->summary = arena_printf(
        picture->arena, "%s %s%s%s", ranks,
        first->exception
            ? arena_printf(picture->arena, "raised \"%s\"", first->exception)
            : ending_action(first->record, rankset_count(&culprits) > 1,
                            picture->arena),
        place_of(picture, first), left ? " without MPI_Finalize" : "");
    add_waiters(picture, finding);
    finding->next_step = next_step(picture, first, ranks);
    add_notes(picture, finding);
    finding_set(finding, "world_ended", json_boolean(picture->ended));
    json_object_update(finding->members, ending);
    json_decref(ending);
    if (finding->certain)
        finding_set(
            finding, "signature",
            json_sprintf("%016" PRIx64, signature_of(picture, finding, first)));
}

bool rule_crash(const struct picture *picture, struct finding *finding)
{
    const struct death *first = picture->toll.first;

    if (!first || first->record->cause == PB__CAUSE__KILLED ||
        !(picture->ended || picture->states & STATES_WAITING))
        return false;
    /* A rank that exits while the rest wait for it is lost. */
    if (first->record->cause == PB__CAUSE__EXITED &&
        (!picture->ended || first->record->exit_code == 0))
        return false;
    finding->certain = true;
    blame_first(picture, finding);
    return true;
}

/* For ranks whose deaths tell of no failure, or were not seen. */
static bool blame_the_gone(const struct picture *picture,
                           struct finding *finding)
{
    struct rankset earlier = ranks_in_role(picture, DEATH_EARLIER);
    struct side gone = picture_rest(picture, STATE_BIT(GONE), &earlier);
    struct side rest = picture_side(picture, STATES_WAITING, NULL);
    const char *ending;

    if (gone.count == 0)
        return false;
    ending = gone.party_count == 1 ? gone.parties[0]->group->ending : NULL;
    finding->culprits = gone;
    finding->summary = arena_printf(
        picture->arena, "%s %s gone%s while %s",
        describe_ranks(picture, &gone.ranks),
        describe_verb(&gone.ranks, "is", "are"),
        ending ? arena_printf(picture->arena, " (%s)", ending) : "",
        describe_side(picture, &rest));
    finding->next_step = arena_printf(
        picture->arena,
        "look in the job's output for why %s ended: an error, an exit without "
        "MPI_Finalize, or a kill for lack of memory.",
        describe_ranks(picture, &gone.ranks));
    return true;
}

bool rule_rank_lost(const struct picture *picture, struct finding *finding)
{
    if (!picture->ended && !(picture->states & STATES_WAITING))
        return false;
    if (!picture->toll.first)
        return !picture->ended && blame_the_gone(picture, finding);
    finding->certain = picture->ended;
    blame_first(picture, finding);
    return true;
}

void finding_add_earlier_deaths(const struct picture *picture,
                                struct finding *finding)
{
    struct rankset earlier = ranks_in_role(picture, DEATH_EARLIER);

    if (earlier.range_count > 0)
        FINDING_NOTE(
            picture, finding,
            "%s ended earlier, and the job went on without %s.",
            describe_capital(picture, phrase_ranks(picture->arena, &earlier)),
            describe_verb(&earlier, "it", "them"));
}
