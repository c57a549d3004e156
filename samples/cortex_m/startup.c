/* The board's own start-up code. The tests need nothing of it but what any program does. */
#include <stdint.h>

extern uint32_t _sidata[], _sdata[], _edata[], _sbss[], _ebss[], _estack[];
int main(void);

void Reset_Handler(void)
{
    const uint32_t *image = _sidata;
    for (volatile uint32_t *word = _sdata; word < _edata; word++)
        *word = *image++;
    for (volatile uint32_t *word = _sbss; word < _ebss; word++)
        *word = 0;
    main();
}

void Default_Handler(void)
{
    for (;;) {}
}

void HardFault_Handler(void) __attribute__((weak, alias("Default_Handler")));
void SysTick_Handler(void) __attribute__((weak, alias("Default_Handler")));

__attribute__((section(".isr_vector"), used)) static void (*const vectors[16])(void) = {
    (void (*)(void))_estack, Reset_Handler, Default_Handler, HardFault_Handler, [15] = SysTick_Handler,
};
