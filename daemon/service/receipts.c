#include "daemon/service/receipts.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "daemon/service/leases.h"

enum {
    WAIT_MS = LEASE_EPILOG_MS + 2000,
    /* Past this, an event stays in its spool until the node connects again. */
    MAX_OWED = 200000,
};

struct receipt {
    uint64_t number;
    int64_t due_ms;
    uint64_t losses; /* the recorder's, when the event came */
    struct receipt *prev;
    struct receipt *next;
    char node[];
};

struct receipts {
    struct service *service;
    struct receipt *owed; /* oldest first */
    size_t count;
    int64_t asked_ms; /* when we asked the recorder to catch up; 0 if not */
};

struct receipts *receipts_create(struct service *service)
{
    struct receipts *receipts = xcalloc(1, sizeof(*receipts));

    receipts->service = service;
    return receipts;
}

void receipts_destroy(struct receipts *receipts)
{
    while (receipts && receipts->owed) {
        struct receipt *next = receipts->owed->next;

        free(receipts->owed);
        receipts->owed = next;
    }
    free(receipts);
}

void receipts_owe(struct receipts *receipts, const char *node, uint64_t number,
                  int64_t now_ms)
{
    struct receipt *receipt;

    if (receipts->count >= MAX_OWED)
        return;
    receipt = xcalloc(1, sizeof(*receipt) + strlen(node) + 1);
    receipt->number = number;
    receipt->losses = recorder_losses(receipts->service->recorder);
    receipt->due_ms = now_ms + WAIT_MS;
    memcpy(receipt->node, node, strlen(node) + 1);
    DL_APPEND(receipts->owed, receipt);
    receipts->count++;
}

static void on_caught_up(void *owner, const json_t *result, const char *failure)
{
    struct receipts *receipts = owner;

    (void)result;
    while (!failure && receipts->owed &&
           receipts->owed->due_ms <= receipts->asked_ms) {
        struct receipt *receipt = receipts->owed;
        Pb__Ack ack = PB__ACK__INIT;

        ack.number = receipt->number;
        /* Else the node keeps it, and sends it when it next connects. */
        if (receipt->losses == recorder_losses(receipts->service->recorder))
            peers_send(receipts->service->peers, receipt->node, &ack.base);
        DL_DELETE(receipts->owed, receipt);
        receipts->count--;
        free(receipt);
    }
    receipts->asked_ms = 0;
}

void receipts_tick(struct receipts *receipts, int64_t now_ms)
{
    if (receipts->asked_ms || !receipts->owed ||
        receipts->owed->due_ms > now_ms)
        return;
    receipts->asked_ms = now_ms;
    recorder_do(receipts->service->recorder, NULL, NULL, on_caught_up,
                receipts);
}
