"""The table of benchmarks, and finding a dataset under the data root."""
