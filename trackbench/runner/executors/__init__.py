"""The places where jobs are done: in this process, in a worker, or on a cluster."""
