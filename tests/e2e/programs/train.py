"""Trains a small model on Gloo, under torchrun. With a fault, rank 1 strays
from the others at step 3."""
import argparse
import os
import queue
import threading
import time

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset


class Samples(Dataset):
    """Sample 12 takes this many seconds of work."""

    def __init__(self, seconds):
        self.seconds = seconds

    def __len__(self):
        return 1 << 20

    def __getitem__(self, index):
        end = time.monotonic() + self.seconds * (index == 12)
        while time.monotonic() < end:
            pass
        return torch.full((64,), index % 7 / 7)


def stray(fault):
    if fault == "lock":
        lock = threading.Lock()
        with lock:
            lock.acquire()
    elif fault == "queue":
        queue.Queue().get()
    elif fault == "sleep":
        time.sleep(1000)
    elif fault == "broadcast":
        dist.broadcast(torch.zeros(1), 0)
    elif fault == "recv":
        dist.recv(torch.zeros(1), 0)
    elif fault == "raise" and os.getenv("TORCHELASTIC_RESTART_COUNT") == "0":
        raise ValueError("no such label")


def train(options):
    odd = dist.get_rank() == 1
    model = DistributedDataParallel(torch.nn.Linear(64, 64))
    loader = DataLoader(Samples(options.slow_sample * odd), batch_size=4,
                        num_workers=1 if options.workers else 0,
                        multiprocessing_context=options.workers)
    for step, batch in enumerate(loader):
        if odd and step == 3 and options.before == "backward":
            stray(options.fault)  # before the gradients
        model(batch).square().mean().backward()
        if odd and step == 3 and options.before == "all_reduce":
            stray(options.fault)  # before the vote
        if options.nap:
            time.sleep(options.nap)
        if step == 0:
            end = time.monotonic() + options.seconds
        done = torch.tensor(float(step > 3 and time.monotonic() > end))
        dist.all_reduce(done)
        if done:
            break
    dist.barrier()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--fault")
    parser.add_argument("--before", default="all_reduce")
    parser.add_argument("--workers")
    parser.add_argument("--seconds", type=float, default=0)
    parser.add_argument("--nap", type=float)
    parser.add_argument("--slow-sample", type=float, default=0)
    dist.init_process_group("gloo")
    train(parser.parse_args())
    dist.destroy_process_group()
