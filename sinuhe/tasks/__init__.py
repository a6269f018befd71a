"""Partitioned work, run in this process, on a process pool or on Dask."""
