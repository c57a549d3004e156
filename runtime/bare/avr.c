/* The port for an ATmega with USART0, such as the 328P or the 2560: the USART for the output, and the watchdog for the time
   limit. An AVR has no faults. A jump into nothing ends at address 0, and is seen as a restart. */

#ifndef DTL_MILLISECONDS
#define DTL_MILLISECONDS 4000
#endif
/* 115200 baud at 16 MHz. */
#ifndef DTL_BAUD_DIVISOR
#define DTL_BAUD_DIVISOR 16
#endif

#define DTL_WEAK __attribute__((__weak__))
#define DTL_IO(address) (*(volatile unsigned char *)(address))
enum {
    DTL_SMCR = 0x53, DTL_MCUSR = 0x54, DTL_WDTCSR = 0x60, DTL_UCSR0A = 0xC0, DTL_UCSR0B = 0xC1, DTL_UBRR0L = 0xC4,
    DTL_UDR0 = 0xC6, DTL_WDRF = 8, DTL_WDE = 8, DTL_WDCE = 0x10, DTL_U2X = 2, DTL_TXEN = 8, DTL_UDRE = 0x20
};

/* The two stores have to be within four cycles. */
static void dtl_set_watchdog(unsigned char setting)
{
    __asm__ __volatile__("wdr\n sts %0, %1\n sts %0, %2"
                         : : "n"(DTL_WDTCSR), "r"((char)(DTL_WDCE | DTL_WDE)), "r"(setting));
}

DTL_WEAK int dtl_port_start(void)
{
    const int was_late = DTL_IO(DTL_MCUSR) & DTL_WDRF;
    unsigned char period = 0;
    while (period < 9 && 16u << period < DTL_MILLISECONDS)
        period++;
    DTL_IO(DTL_MCUSR) = 0;
    dtl_set_watchdog(DTL_WDE | (period & 8) << 2 | (period & 7));
    DTL_IO(DTL_UCSR0A) = DTL_U2X;
    DTL_IO(DTL_UBRR0L) = DTL_BAUD_DIVISOR;
    DTL_IO(DTL_UCSR0B) = DTL_TXEN;
    return was_late;
}

DTL_WEAK void dtl_port_put(char byte)
{
    __asm__ __volatile__("wdr");
    while (!(DTL_IO(DTL_UCSR0A) & DTL_UDRE))
        continue;
    DTL_IO(DTL_UDR0) = byte;
}

DTL_WEAK void dtl_port_restart(void)
{
    __asm__ __volatile__("clr r30\n clr r31\n ijmp");
}

/* simavr ends when the processor sleeps with interrupts off. */
DTL_WEAK void dtl_port_end(int status)
{
    (void)status;
    dtl_set_watchdog(0);
    DTL_IO(DTL_SMCR) = 1;
    __asm__ __volatile__("cli\n sleep");
}

/* A row builds its inputs in RAM, also those that the unit reads as if they were in flash. So only an address among the
   unit's constants means flash. Padding before those keeps them from having the same number as one in RAM. */
#ifdef DTL_PAD_FLASH
__asm__(".pushsection .trampolines, \"ax\"\n.skip 0x4100\n.popsection");
#endif
unsigned char dtl_read_flash(const void *address)
{
    extern const char dtl_constants[] __asm__("__trampolines_end"), dtl_constants_end[] __asm__("__ctors_start");
    const dtl_size at = (dtl_size)address;
    return at >= (dtl_size)dtl_constants && at < (dtl_size)dtl_constants_end ? dtl_load_program_byte(at) : *(const char *)at;
}

/* Nothing else would stop a stack that grows into the variables. */
void dtl_check_stack(void)
{
    extern char dtl_end_of_variables[] __asm__("__heap_start");
    if ((char *)__builtin_frame_address(0) < dtl_end_of_variables + 64)
        dtl_crash(DTL_OVERFLOWED);
}
