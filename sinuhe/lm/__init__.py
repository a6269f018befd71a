"""The n-gram language model: estimating it, querying it, and its ARPA files."""
