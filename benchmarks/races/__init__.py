"""The races that benchmarks/nodes.py runs."""
