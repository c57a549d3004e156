/* Inline assembly for ARM or RISC-V, on x86-64: hints and barriers do nothing, and the rest fails its row. */
#ifdef __x86_64__
__asm__(".macro dtl_define name, body\n.macro \\name operands:vararg\n\\body\n.endm\n.endm\n"
        ".irp name, wfi, wfe, sev, yield, dmb, dsb, isb, cpsid, cpsie, clrex, fence, fence.i\n"
        "dtl_define \\name, nop\n.endr\n"
        ".irp name, mrs, msr, mrc, mcr, vmrs, vmsr, bkpt, svc, swi, udf, bx, blx, bl, ldr, ldrex, strex, rev, rev16, "
        "revsh, rbit, clz, ecall, ebreak, mret, csrr, csrw, csrs, csrc, csrsi, csrci, csrrw, csrrs, csrrc, csrrci\n"
        "dtl_define \\name, ud2\n.endr");
#endif
