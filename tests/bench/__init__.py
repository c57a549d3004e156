"""The benchmark. `make bench` runs it; each measurement is a module in `parts`."""
