# `make test` translates the tables with dtlc, builds them with the C compiler and runs them.
include ../dtl.mk
