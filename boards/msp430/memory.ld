/* The addresses come from chip.py. */
ENTRY(start)
SECTIONS {
    .data ram_start : { *(.data .data.*) }
    .bss : { *(.bss .bss.* COMMON) . = ALIGN(2); }
    .text flash_start : { *(.text .text.* .rodata .rodata.*) . = ALIGN(2); }
    .reset 0xfffe : { KEEP(*(.reset)) }
}
