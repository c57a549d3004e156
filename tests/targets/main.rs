//! The whole cycle with cross compilers, in emulators.

mod agreement;
#[path = "../support/csmith.rs"]
mod csmith;
#[path = "../support/project.rs"]
mod project;

const M0: &str = "arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb";
const M4: &str = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16";
const M7: &str = "arm-none-eabi-gcc -mcpu=cortex-m7 -mthumb -mfloat-abi=hard -mfpu=fpv5-d16";
const AVR: &str = "avr-gcc -mmcu=atmega328p";
/// The folder has the kernel's headers, which only a package that excludes the cross compilers would bring.
const X86: &str = "gcc -m32 -msse2 -mfpmath=sse -idirafter /usr/include/x86_64-linux-gnu";
const POWERPC: &str = "powerpc-linux-gnu-gcc";
const AARCH64: &str = "aarch64-linux-gnu-gcc";
const TARGETS: [&str; 7] = [M0, M4, M7, AVR, X86, POWERPC, AARCH64];
