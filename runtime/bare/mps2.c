/* The start-up code for qemu's MPS2 boards, on which the tools run the tests of a Cortex-M. mps2.ld goes with it. */

enum { DTL_CCR = 0xD14, DTL_CPACR = 0xD88, DTL_MPU_CTRL = 0xD94, DTL_MPU_RBAR = 0xD9C, DTL_MPU_RASR = 0xDA0 };

extern unsigned long dtl_data_image[], dtl_data_start[], dtl_data_end[], dtl_bss_end[], dtl_stack_end[];
extern const dtl_code dtl_constructors[], dtl_constructors_end[];
void HardFault_Handler(void), SysTick_Handler(void), dtl_reset(void);

/* The linker script also puts the first two words at address 0. */
__attribute__((__section__(".vectors"), __used__)) static const dtl_code dtl_vectors[16] = {
    (dtl_code)dtl_stack_end, dtl_reset, HardFault_Handler, HardFault_Handler, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, SysTick_Handler
};

/* Makes 2 to the power of `bits` bytes of ordinary memory accessible. */
static void dtl_open_region(int number, unsigned long address, int bits, int is_read_only)
{
    DTL_SYSTEM(DTL_MPU_RBAR) = address | 0x10 | number;
    DTL_SYSTEM(DTL_MPU_RASR) = (is_read_only ? 6ul : 3ul) << 24 | 1ul << 17 | (bits - 1) << 1 | 1;
}

void dtl_reset(void)
{
    volatile unsigned long *word = dtl_data_start;
    const unsigned long *image = dtl_data_image;
    const dtl_code *constructor = dtl_constructors;
    if (!DTL_SYSTEM(DTL_MPU_CTRL)) {
        /* Any other address faults, so that NULL and the board's own devices do. */
        DTL_SYSTEM(DTL_VTOR) = (unsigned long)dtl_vectors;
        dtl_open_region(0, 0x00600000, 21, 1);
        dtl_open_region(1, 0x20400000, 22, 0);
        DTL_SYSTEM(DTL_MPU_CTRL) = 1;
        DTL_SYSTEM(DTL_CPACR) = 0xF << 20;
#ifdef __ARM_ARCH_6M__
        /* The board has an M3, which would allow the unaligned accesses that an M0 does not. */
        DTL_SYSTEM(DTL_CCR) |= 8;
#endif
        __asm__ __volatile__("dsb\n isb");
    }
    while (word < dtl_bss_end) {
        *word = word < dtl_data_end ? *image++ : 0;
        word++;
    }
    while (constructor < dtl_constructors_end)
        (*constructor++)();
    dtl_main();
}
