"""A made-up hang of 100,000 ranks on 3,125 nodes, with all that a report can
hold, and text in it that would do harm as markup."""
from harness import past

RANKS = 100000
CULPRIT = 77777
NODES = [f"c{number:04}" for number in range(RANKS // 32)]
HOSTILE = "</script><!--<img src=x onerror=alert(1)>\x1b[31m\"'&amp;"
AS_SHOWN = HOSTILE.replace("\x1b", "\\x1b")
COLUMNS = 256


def group(ranks, count, nodes, function, call=None):
    frames = [dict(function=name, module="ocean", layer="application",
                   file="ocean.f90", line=10 * depth)
              for depth, name in enumerate([function, "advance", "main"], 1)]
    inner = [dict(function=name, module="libmpi.so.40", layer="communication")
             for name in ["opal_progress", f"P{call}"] if call]
    return dict(ranks=ranks, count=count, nodes=nodes, call=call,
                state="waiting" if call else "computing",
                frames=inner + frames)


def groups():
    """As many as a report lists. The largest has 20,000 ranges."""
    scattered = ",".join(map(str, range(0, 40000, 2)))
    between = ",".join(map(str, range(1, 40000, 2)))
    return [
        group(scattered, 20000, NODES[:1250], "reduce", "MPI_Allreduce"),
        group(f"{between},40253-{CULPRIT - 1},{CULPRIT + 1}-{RANKS - 1}",
              RANKS - 20254, NODES, "exchange", "MPI_Waitall"),
        *(group(str(40000 + n), 1, [NODES[1250]], f"edge_{n}", "MPI_Recv")
          for n in range(253)),
        group(str(CULPRIT), 1, [NODES[CULPRIT // 32]], HOSTILE)]


def waits():
    wait = dict(rank=0, operation="receive", call="MPI_Recv", peer=CULPRIT,
                communicator=HOSTILE, tag=7, sequence=None, waits_for=CULPRIT)
    send = wait | dict(rank=CULPRIT, operation="send", call="MPI_Send", peer=0)
    where = dict(communicator=HOSTILE, sequence=9)
    return dict(
        shape="chain", proved=True, cycle_ranks="", stuck_ranks="",
        end_ranks=str(CULPRIT), path=[wait],
        collectives=[where | dict(call="MPI_Allreduce", waiting_ranks="0-5",
                                  missing_ranks="6")],
        mismatch=where | dict(differs="root", versions=[
            dict(ranks="0-5", call="MPI_Bcast", root=0)]),
        near_miss=dict(send=send | dict(tag=8), receive=wait, pending=True))


def evidence():
    stall = dict(node="c0000", ranks="3", child=None, system_call="write",
                 file=HOSTILE, file_count=1, mount="/scratch", source=None,
                 file_system="lustre", blocked_seconds=90, storage="blocks",
                 shortage=None, lock=None, wchan=None, kernel_stack=[])
    link = dict(node="c0000", address="192.0.2.1", ranks="0", peer_node=None,
                peer_address="192.0.2.2", peer_ranks="", silent_seconds=40,
                attempts=6, queued_bytes=2048)
    port = dict(node="c0000", port=HOSTILE, counter="symbol_error", rise=12)
    return dict(
        waits=waits(), io=dict(stalls=[stall], omitted=0),
        network=dict(tcp_bytes=0, rdma_bytes=None, dead_links=[link],
                     port_faults=[port]),
        checkpoint=dict(last_complete=None, partial_files=1,
                        partial_bytes=4096, obstacle="disk_full",
                        partial=[dict(path=HOSTILE, bytes=4096, ranks="3")]))


def job(hour, uid):
    """As past.job()."""
    incident = past.incident(
        "rank_stuck", "ab" * 8, size=RANKS, groups=groups(), notes=[HOSTILE],
        summary=f"Rank {CULPRIT} computes in {HOSTILE} while the others wait.",
        culprit_ranks=str(CULPRIT), culprit_nodes=[NODES[CULPRIT // 32]],
        culprit_basis="observed", next_step=HOSTILE, **evidence())
    made = past.job(hour, uid, NODES, incident, executable=HOSTILE,
                    name=HOSTILE)
    made["world"] |= dict(size=RANKS, seen_ranks=f"0-{RANKS - 1}")
    return made


def chart(start, seconds, advancing):
    """The ranks advance for so many columns, and then hang."""
    hung = COLUMNS - advancing
    edges = [row * RANKS // 128 for row in range(129)]
    rows = [dict(ranks=f"{first}-{end - 1}", states="a" * advancing + hung * (
                "c" if first <= CULPRIT < end else "w"))
            for first, end in zip(edges, edges[1:])]
    rates = [9e5 + n % 7 * 2e4 for n in range(advancing)] + [0] * hung
    bursts = [4e9 * (n % 40 == 39) for n in range(advancing)] + [None] * hung
    return dict(start=start, columns=COLUMNS, step_seconds=seconds / COLUMNS,
                rows=rows, series=dict(
                    progress=dict(unit="calls/s", values=rates),
                    written=dict(unit="bytes/s", values=bursts),
                    network=dict(unit="bytes/s", values=rates)))


def add_history(data):
    """Gives the data of job()'s saved page what only a live job leaves:
    activity, a death, and an earlier incident that resolved."""
    report = data["report"]
    hang, = report["incidents"]

    def minute(number):
        return f"{report['job']['started'][:14]}{number:02}:00.000Z"

    report["incidents"].insert(0, hang | dict(
        id=0, kind="job_idle", began=minute(5), detected=minute(6),
        resolved=minute(7)))
    report["timeline"] = [dict(time=minute(9), event="death", world="w",
                               ranks="9", node=NODES[0], signal="SIGKILL")]
    data["activity"]["worlds"] = [
        chart(minute(0), 3600, COLUMNS // 2)
        | dict(world="w", size=RANKS, recent=chart(minute(56), 240, 0))]
