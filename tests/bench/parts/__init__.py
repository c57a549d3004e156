"""One module per measurement, found by its name.

The first line of its docstring is its title. It has `measure(bench: Bench) -> None`, which prints Markdown. With
`IS_LONG = True` it runs only when it is named.
"""
