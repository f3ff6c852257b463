"""Both papers' experiments, beside the default pipeline: `python -m benchmarks.papers`."""
