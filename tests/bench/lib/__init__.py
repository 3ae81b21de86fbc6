"""What the benchmarks share. Put tests/bench on PYTHONPATH to import it."""
