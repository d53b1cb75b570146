"""lmscore beside its peers. docs/benchmarks.md has the method and the latest figures."""
