# Builds the tests with the board's own start-up code and linker script, and runs them in an emulator.

CROSS_CC ?= arm-none-eabi-gcc
DTLC ?= dtlc

.PHONY: test clean

test: test_uart.elf
	qemu-system-arm -M mps2-an386 -nodefaults -display none -semihosting -kernel $<

test_uart.c: uart.dtl
	$(DTLC) $< -o $@ --depfile test_uart.d

test_uart.elf: test_uart.c startup.c board.ld
	$(CROSS_CC) -Wall -Wextra -Werror -Os $< $(shell $(DTLC) uart.dtl --print-flags) startup.c -T board.ld -nostartfiles -o $@

clean:
	rm -f test_uart.elf test_uart.c test_uart.d

-include test_uart.d
