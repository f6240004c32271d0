/* For mps2-an505, unless flash_origin and ram_origin are defined. */
MEMORY {
  FLASH (rx) : ORIGIN = DEFINED(flash_origin) ? flash_origin : 0x10000000, LENGTH = 4M
  RAM (rw) : ORIGIN = DEFINED(ram_origin) ? ram_origin : 0x38000000, LENGTH = 2M
}
ENTRY(Reset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) } > FLASH
  .rodata : { *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .init_array : { KEEP(*(.init_array*)) } > FLASH
  ASSERT(SIZEOF(.init_array) == 0, "the program has static constructors")
  .data : ALIGN(4) { data_begin = .; *(.data*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
  data_image = LOADADDR(.data);
  .bss (NOLOAD) : { *(.bss*) *(COMMON) . = ALIGN(4); bss_end = .; } > RAM

  stack_top = ORIGIN(RAM) + LENGTH(RAM);
  stack_limit = stack_top - 32K;
  ASSERT(bss_end <= stack_limit, "the statics leave no room for the stack")
}
