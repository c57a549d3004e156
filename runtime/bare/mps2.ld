/* Both memories are used through their mirrors, where no firmware expects anything. `dtl_shift` moves every address. */
ENTRY(dtl_reset)
MEMORY {
    BOOT (r) : ORIGIN = 0, LENGTH = 8
    FLASH (rx) : ORIGIN = 0x00600000, LENGTH = 2M
    RAM (rw) : ORIGIN = 0x20400000, LENGTH = 4M
}
SECTIONS {
    .boot : { LONG(dtl_stack_end) LONG(dtl_reset | 1) } > BOOT
    .text : {
        KEEP(*(.vectors))
        . += dtl_shift;
        *(.text .text.* .rodata .rodata.*)
        . = ALIGN(4);
        dtl_constructors = .;
        KEEP(*(.preinit_array SORT(.init_array.*)))
        KEEP(*(.init_array))
        dtl_constructors_end = .;
    } > FLASH
    .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; } > FLASH
    /* The stack comes first, so that it faults when it overflows. */
    .stack (NOLOAD) : { . += 256K + dtl_shift; dtl_stack_end = .; } > RAM
    .data : ALIGN(64) { dtl_data_start = .; __data_start__ = .; *(.data .data.*) } > RAM AT > FLASH
    dtl_data_image = LOADADDR(.data);
    /* The linker puts the unit's own sections of variables here, so they are restored with .data. */
    .bss (NOLOAD) : ALIGN(4) {
        dtl_data_end = .;
        *(.bss .bss.* COMMON)
        *(EXCLUDE_FILE(*runtime.o) .noinit)
        . = ALIGN(4);
        dtl_bss_end = .;
        __bss_end__ = .;
    } > RAM
    .noinit (NOLOAD) : { *(.noinit) . = ALIGN(8); PROVIDE(end = .); } > RAM
}
