"""The benchmarks. tools/bench/run starts them."""
