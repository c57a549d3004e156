/* Compiled apart, and called for real through `link`. */
int crc(int byte) { return byte ^ 0x5A; }
