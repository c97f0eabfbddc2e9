"""The benchmarks: footfall beside its peers."""
