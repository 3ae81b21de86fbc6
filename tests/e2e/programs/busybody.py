"""Each 0.1 s, until a file named stop appears: reads 200,000 bytes, writes
100,000, sends itself 50,000 over TCP, and reports a step. Healthy."""
import os
import socket
import tempfile
import time

import jobpulse

with socket.create_server(("127.0.0.1", 0)) as server:
    sender = socket.create_connection(server.getsockname())
    receiver, _ = server.accept()
scratch = tempfile.TemporaryFile()
began = time.monotonic()
step = 0
while not os.path.exists("stop"):
    os.pwrite(scratch.fileno(), bytes(100_000), 0)
    for _ in range(2):
        os.pread(scratch.fileno(), 100_000, 0)
    sender.sendall(bytes(50_000))
    receiver.recv(50_000, socket.MSG_WAITALL)
    step += 1
    jobpulse.step(step)
    time.sleep(max(0, began + step / 10 - time.monotonic()))
