"""What the benchmarks share: data, timing, and the calls of the peers."""
