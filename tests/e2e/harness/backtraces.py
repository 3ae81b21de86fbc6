"""Backtraces as tools print them, and what `analyze` should make of each."""
from pathlib import Path

REAL = Path(__file__).parents[1] / "traces" / "real"


def gdb(call, caller, line=9, base=0x7f10aa000000, prefix=""):
    frames = [
        f"#0  {base + 0x1c4:#018x} in opal_progress () from /l/libopen-pal.so",
        f"#1  {base + 0x2f0:#018x} in P{call} () from /l/libmpi.so.40",
        f"#2  {0x402000 + line:#018x} in {caller} (n=8) at tide.c:{line}",
        f"#3  {0x401b00 + line:#018x} in main () at tide.c:{line + 50}"]
    return "".join(f"{prefix}{frame}\n" for frame in frames)


BCAST = gdb("MPI_Bcast", "load")
REDUCE = gdb("MPI_Allreduce", "norm", 31)


def quoted(text):
    return "".join(f"> {line}\n" for line in text.splitlines())


def intel(headline, *rows, prefix=""):
    lines = [f"forrtl: {headline}", "Image  PC  Routine  Line  Source",
             "tide.exe  000000000040A1B3  for__signal_handl  Unknown  Unknown",
             "libpthread-2.31.s  00007F10A9E128C0  Unknown  Unknown  Unknown",
             *rows, "tide.exe  0000000000401B07  MAIN__  18  tide.F90"]
    return "".join(f"{prefix}{line}\n" for line in lines)


def killed(call, prefix=""):
    return intel(
        "error (78): process killed (SIGTERM)",
        f"libmpi.so.12.0.0  00007F10AA4410F0  P{call}  Unknown  Unknown",
        "tide.exe  0000000000402B10  ocean_mp_halo_  40  ocean.F90",
        prefix=prefix)


def segv(prefix=""):
    return intel("severe (174): SIGSEGV, segmentation fault occurred",
                 "tide.exe  0000000000402A10  ocean_mp_advect_  212  ocean.F90",
                 prefix=prefix)


def spy(pid, *frames, command="python train.py"):
    return (f"Process {pid}: {command}\nPython v3.11.4 (/sw/python3.11)\n\n"
            f'Thread {pid} (idle): "MainThread"\n'
            + "".join(f"    {frame}\n" for frame in frames))


def traceback(prefix, function, error):
    lines = ["Traceback (most recent call last):",
             '  File "/u/train.py", line 20, in <module>', "    main()",
             f'  File "/u/train.py", line 7, in {function}', "    x = y[0]",
             error]
    return "".join(f"{prefix}{line}\n" for line in lines)


BARRIER = ("barrier (torch/distributed/distributed_c10d.py:100)",
           "save (train.py:88)", "<module> (train.py:140)")
OPEN_MPI = """\
[cn07:05100] *** Process received signal ***
[cn07:05100] Signal: Segmentation fault (11)
[cn07:05100] [ 0] /lib64/libc.so.6(+0x3e6f0)[0x7f10a9d3e6f0]
[cn07:05100] [ 1] ./tide(_ZN4tide4stepEv+0x4c)[0x402a10]
[cn07:05100] [ 2] ./tide[0x401b07]
[cn07:05100] *** End of error message ***
"""
UCX = """\
[cn07:5100 :0:5102] Caught signal 11 (Segmentation fault: address not mapped)
==== backtrace (tid:   5102) ====
 0 0x0000000000012cf0 __funlockfile()  :0
 1 0x0000000000002a10 tide::step()  /home/u/tide.c:31
 2 0x0000000000001b07 main()  ???:0
=================================
"""
GFORTRAN = """\
Program received signal SIGSEGV: Segmentation fault - invalid memory reference.
Backtrace for this error:
#0  0x7f10a9d3e6ef in ???
#1  0x402a10 in __ocean_MOD_advect
\tat /home/u/ocean.F90:212
"""
HANDLER = """\
#0  0x00007f10a9e0c1aa in __lll_lock_wait_private () from /lib64/libc.so.6
#1  0x00007f10a9e0d1aa in malloc () from /lib64/libc.so.6
#2  0x0000000000402c10 in on_fault (sig=11) at tide.c:5
#3  <signal handler called>
#4  0x0000000000402a10 in step () at tide.c:31
#5  0x0000000000401b07 in main () at tide.c:60
"""
PADB = """\
Stack trace(s) for thread: 1
-----------------
[0-7] (8 processes)
-----------------
main() at tide.c:60
-----------------
[0-2,4-7] (7 processes)
-----------------
PMPI_Barrier() at ?:?
-----------------
[0-1] (2 processes)
-----------------
opal_progress() at ?:?
-----------------
[3] (1 processes)
-----------------
save() at tide.c:44
"""
THREADS = """\
Thread 2 (Thread 0x7f10a8ffe700 (LWP {1}) "tide"):
#0  0x00007f10a9e0c1aa in epoll_wait () from /lib64/libc.so.6
#1  0x00007f10a9e0d1aa in start_thread () from /lib64/libc.so.6
Thread 1 (Thread 0x7f10ab001740 (LWP {0}) "{2}"):
"""
NO_MODULES = """\
#0  0x00000000004a0010 in poll_fabric (ep=0x1) at net.c:10
#1  0x00000000004a0110 in ucp_worker_progress (w=0x1) at ucp_worker.c:10
#2  0x00000000004a0210 in PMPI_Bcast (n=1) at pbcast.c:100
#3  0x0000000000402009 in load (n=8) at /src/tide.c:9
"""

# The text, the kind, the culprits, the groups, and words of the report.
CASES = {
    "one stack": (
        BCAST, "unknown", "", [":1:MPI_Bcast"], "thread apply all bt"),
    "a shell loop": (
        BCAST * 3, "collective_stall", "", [":3:MPI_Bcast"], "3 processes"),
    "a minority without ranks": (
        BCAST + REDUCE * 2, "collective_mismatch", "",
        [":1:MPI_Bcast", ":2:MPI_Allreduce"], "trace 1 <- look here"),
    "headings": (
        f"Ranks 0-1 are in:\n{BCAST}\nand ranks 2 to 7 are in:\n{REDUCE}",
        "collective_mismatch", "0-1",
        ["0-1:2:MPI_Bcast", "2-7:6:MPI_Allreduce"], "tide.c:9"),
    "a heading that counts": (
        f"** Rank 0 **\n{BCAST}\nThe other six processes are in:\n{REDUCE}",
        "collective_mismatch", "0", ["0:1:MPI_Bcast", ":6:MPI_Allreduce"],
        "6 processes"),
    "headings that name another rank": (
        f"All except rank 0:\n{BCAST}\nThis one waits for rank 2:\n{BCAST}",
        "collective_stall", "", [":2:MPI_Bcast"], "2 processes"),
    "a heading for different stacks": (
        f"Here are ranks 0 and 5:\n{BCAST}{REDUCE}", "collective_mismatch", "",
        [":1:MPI_Allreduce", ":1:MPI_Bcast"], "No single culprit"),
    "a variable called rank": (
        BCAST.replace("#3", "        rank = 2\n#3") + BCAST,
        "collective_stall", "", [":2:MPI_Bcast"], "0 of 9 lines"),
    "ranks that greet": (
        f"rank 0 on cn07\nrank 1 on cn07\n{BCAST}",
        "unknown", "", [":1:MPI_Bcast"], "One process"),
    "missing ranks": (
        f"rank 0:\n{BCAST}rank 1:\n{BCAST}rank 5:\n{REDUCE}",
        "collective_mismatch", "", ["0-1:2:MPI_Bcast", "5:1:MPI_Allreduce"],
        "no stack of ranks 2-4"),
    "files named by rank": (
        {"rank_3.txt": BCAST, "rank.4/stderr": BCAST},
        "collective_stall", "", ["3-4:2:MPI_Bcast"], "Ranks 3-4"),
    "files named by pid": (
        {"gdb_5100.txt": BCAST, "gdb_5101.txt": BCAST},
        "collective_stall", "", [":2:MPI_Bcast"], "gdb_5100.txt"),
    "a reply": (
        f"{BCAST * 2}\nAnn wrote:\n{quoted(BCAST * 2)}",
        "collective_stall", "", [":2:MPI_Bcast"], "2 repeats"),
    "a reply without quotes": (
        f"{BCAST}\n-----Original Message-----\n{BCAST}",
        "unknown", "", [":1:MPI_Bcast"], "1 repeat"),
    "an excerpt in a reply": (
        "".join(BCAST.splitlines(True)[1:3]) + f"\nAnn wrote:\n{quoted(BCAST)}",
        "unknown", "", [":1:MPI_Bcast"], "One process"),
    "a session": (
        "0x00007f10aa0001c4 in opal_progress () from /l/libopen-pal.so\n"
        f"(gdb) bt\n{BCAST}(gdb) frame 2\n{BCAST.splitlines()[2]}\n9\tf(n);\n"
        "(gdb) c\nContinuing.\n^C\nProgram received signal SIGINT, Interrupt.\n"
        f"(gdb) bt\n{REDUCE}",
        "unknown", "", [":1:MPI_Allreduce"], "may be slow"),
    "threads and a launcher": (
        THREADS.format(70, 71, "mpirun") + "#0  0x0000000000401000 in ?? ()\n"
        + THREADS.format(80, 82, "tide") + BCAST
        + THREADS.format(81, 83, "tide") + BCAST
        + THREADS.format(80, 82, "tide") + BCAST,
        "collective_stall", "", [":2:MPI_Bcast"], "(pid 80, pid 81)"),
    "no modules, and cut short": (
        NO_MODULES + BCAST, "collective_stall", "", [":2:MPI_Bcast"],
        "transport UCX"),
    "a crash in disguise": (
        f"rank 0:\n{BCAST}rank 1:\n{HANDLER}", "rank_stuck", "1",
        ["0:1:MPI_Bcast", "1:1:sleeping"], "crash in disguise"),
    "the same alone, after Markdown": (
        HANDLER.replace("  <signal handler called>", ""), "unknown", "",
        [":1:sleeping"], "crash in disguise"),
    "one labelled frame": (
        "rank 19 in job 1 caused collective abort of all ranks\n"
        "exit status of rank 19: killed by signal 9\n"
        "Program received signal SIGFPE, Arithmetic exception.\n"
        "34: 0x00002aaab3c1d6f2 in ADIOI_Stripe () from /l/libmpi.so.12\n",
        "crash", "34", ["19:1:bystander", "34:1:SIGFPE"],
        "ADIOI_Stripe (libmpi.so.12)"),
    "the same, far apart": (
        "34:MPT: #6 0x00002aaab3c1d6f2 in ADIOI_Stripe () from /l/libmpi.so\n"
        "and much earlier\n> Program received signal SIGFPE, Arithmetic\n",
        "crash", "34", ["34:1:SIGFPE"], "suspect ADIOI_Stripe"),
    "only MPI's frames": (
        "#0  0x00002aaab3c1d6f2 in opal_progress () from /l/libopen-pal.so\n",
        "unknown", "", [":1:waiting"], "an unnamed MPI call"),
    "the others, however many": (
        f"Ranks 0-1:\n{BCAST}while the others are in:\n{REDUCE}",
        "collective_mismatch", "", ["0-1:2:MPI_Bcast", ":1:MPI_Allreduce"],
        "minority is not known"),
    "a core file": (
        "Program terminated with signal SIGSEGV, Segmentation fault.\n"
        "#0  0x0000000000402a10 in step () at tide.c:31\n(gdb) bt\n"
        "#0  0x0000000000402a10 in step () at tide.c:31\n"
        "#1  0x0000000000401b07 in main () at tide.c:60\n",
        "crash", "", [":1:SIGSEGV"], "main > step"),
    "a fault among bystanders": (
        killed("MPI_Bcast", "0: ") + segv("1: ") + killed("MPI_Bcast", "2: "),
        "crash", "1", ["0,2:2:bystander", "1:1:SIGSEGV"], "ocean::advect"),
    "the same without labels": (
        killed("MPI_Bcast") + segv() + killed("MPI_Bcast")
        + "srun: error: cn07: task 5: Segmentation fault (core dumped)\n",
        "crash", "5", ["5:1:SIGSEGV", ":2:bystander"], "are bystanders"),
    "a time limit": (
        "slurmstepd: error: *** STEP 1.0 ON cn07 CANCELLED DUE TO TIME LIMIT\n"
        + killed("MPI_Bcast", "0: ") + killed("MPI_Barrier", "1: ")
        + killed("MPI_Barrier", "2: "),
        "collective_mismatch", "0", ["0:1:MPI_Bcast", "1-2:2:MPI_Barrier"],
        "time limit"),
    "three formats and a launcher": (
        UCX + GFORTRAN + OPEN_MPI + "mpirun noticed that process rank 6 with "
        "PID 5100 on node cn07 exited on\nsignal 11 (Segmentation fault).\n",
        "crash", "6", ["6:1:SIGSEGV"], "2 repeats"),
    "mangled names": (OPEN_MPI, "crash", "", [":1:SIGSEGV"], "in tide::step"),
    "interleaved": (
        "".join(line * 2 for line in GFORTRAN.splitlines(True)),
        "crash", "", [":2:SIGSEGV"], "mixed without labels"),
    "PyTorch and its data loader": (
        spy(1, *BARRIER) + spy(2, *BARRIER)
        + spy(3, "_worker_loop (torch/utils/data/_utils/worker.py:9)")
        + spy(4, "run (api.py:9)", command="python /bin/torchrun train.py")
        + spy(5, "read (data.py:12)", "<module> (train.py:130)"),
        "rank_stuck", "", [":1:sleeping", ":2:barrier"], "left out 2"),
    "Python alone": (
        spy(1, *BARRIER[1:]) + spy(2, *BARRIER[1:]),
        "unknown", "", [":2:sleeping"], "py-spy dump --native"),
    "a repeating timer": (
        (REAL / "faulthandler-timeout.txt").read_text() * 3,
        "unknown", "", [":1:computing"], "2 repeats"),
    "an exception and a lost peer": (
        traceback("[rank0]: ", "sync", "OSError: Connection reset by peer")
        + traceback("[rank1]: ", "load", "IndexError: out of range"),
        "crash", "1", ["0:1:bystander", "1:1:IndexError"], "train.py:7"),
    "padb": (
        PADB, "rank_stuck", "3", ["0-2,4-7:7:MPI_Barrier", "3:1:computing"],
        "tide.c:44"),
    "mpirun's traces": (
        f"STACK TRACE FOR PROC [[9,1],0] (cn07, PID 5100)\n{BCAST}"
        f"STACK TRACE FOR PROC [[9,1],1] (cn08, PID 5100)\n{BCAST}",
        "collective_stall", "", ["0-1:2:MPI_Bcast"], "Ranks 0-1"),
    "glibc": (
        "/sw/lib/libmpi.so.12(MPI_Barrier+0x30a) [0x7f10aa44a5a0]\n"
        "./tide(step+0x10) [0x402a10]\n",
        "unknown", "", [":1:MPI_Barrier"], "(step)"),
    "AMReX": (
        {"Backtrace.3": " 0: ./tide() [0x402a10]\n    tide::step(int)\n"
         "/u/tide.cpp:31\n\n 1: ./tide() [0x401b07]\n    main\n/u/m.cpp:9\n"},
        "unknown", "", ["3:1:computing"], "main > tide::step tide.cpp:31"),
    "PyTorch's C++": (
        "  what():  CUDA error: an illegal memory access\n"
        "frame #0: c10::Error::Error(int) + 0x96 (0x7f10a5a0 in /libc10.so)\n"
        "frame #1: at::fill(at::Tensor&) + 0x16 (0x7f11a5a0 in /libat.so)\n",
        "crash", "", [":1:CUDA error"], "in at::fill"),
    "OpenFOAM": (
        "[3] #0  Foam::error::printStack(Foam::Ostream&) at ??:?\n"
        "[3] #1  Foam::sigFpe::sigHandler(int) at ??:?\n"
        '[3] #2  ? in "/lib64/libc.so.6"\n'
        "[3] #3  Foam::divide(Foam::Field<double>&) at ??:?\n",
        "crash", "3", ["3:1:SIGFPE"], "in Foam::divide"),
    "PETSc": (
        "[12]PETSC ERROR: #1 MatSolve() at matrix.c:9\n"
        "[12]PETSC ERROR: #2 main() at ex1.c:40\n",
        "crash", "12", ["12:1:PETSC ERROR"], "matrix.c:9"),
}
