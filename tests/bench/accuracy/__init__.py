"""The benchmarks `accuracy` and `healthy`: see docs/accuracy.md."""
