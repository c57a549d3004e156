# Rules that turn every .dtl table in a folder into a CUnit program, and run it. Copy this file into your project.

CFLAGS ?= -Wall -Wextra -Werror
DTLC ?= dtlc
TESTS := $(patsubst %.dtl,test_%,$(wildcard *.dtl))

.PHONY: test clean $(TESTS:%=run_%)

test: $(TESTS:%=run_%)

$(TESTS:%=run_%): run_%: %
	./$<

# The depfile names the unit and its headers, so that a change to any of them rebuilds the test.
$(TESTS:%=%.c): test_%.c: %.dtl
	$(DTLC) $< -o $@ --depfile test_$*.d

$(TESTS): test_%: test_%.c
	$(CC) $(CFLAGS) $< $(shell $(DTLC) $*.dtl --print-flags) -o $@ -lcunit -lm

clean:
	rm -f $(TESTS) $(TESTS:%=%.c) $(TESTS:%=%.d)

-include $(TESTS:%=%.d)
