"""Prints the name of each signal that it gets, and ends at SIGALRM."""
import os
import signal

NAMES = "TERM INT HUP QUIT USR1 USR2 CONT WINCH XCPU ALRM"
WANTED = {signal.Signals[f"SIG{name}"] for name in NAMES.split()}

signal.pthread_sigmask(signal.SIG_BLOCK, WANTED)
print("ready", os.getpid(), flush=True)
while (number := signal.sigwait(WANTED)) != signal.SIGALRM:
    print(number.name, flush=True)
