"""Each module here is a section of the benchmarks.

It has a docstring whose first line describes it, and a function `run(bench: Bench) -> None`.
With `OPT_IN = True` it runs only when it is named.
"""
