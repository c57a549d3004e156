/* On x86 this attribute asks for other parameters than a microcontroller's handler has. Renamed, it is ignored. */
#pragma GCC diagnostic ignored "-Wattributes"
#define interrupt dtl_interrupt
#define __interrupt__ dtl_interrupt
