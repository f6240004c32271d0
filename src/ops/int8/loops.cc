#include "ops/int8/loops.h"

#include <cstddef>

#if LISSOM_DSP
namespace lissom::ops::int8 {

// clang-format off

// RequantizeSmall for the register `sum`.
#define LISSOM_REQUANTIZE(sum, doubled_significand, flipped_shift, rounding) \
  "smmlar " #sum ", " #sum ", " #doubled_significand ", " #sum "\n"          \
  "add " #sum ", " #sum ", " #sum ", asr #31\n"                              \
  "asr " #sum ", " #sum ", " #flipped_shift "\n"                             \
  "qadd " #sum ", " #sum ", " #rounding "\n"                                 \
  "ssat " #sum ", #8, " #sum ", asr #1\n"

// r0, r1: a word of inputs as pairs. r2, r3: weights. r4-r7: sums. r8: inputs. r9, r10: rows 0 and 2
// of the weights. r11: step. r12: offset. lr: inputs_end.
#define LISSOM_ADD_ROW(sum, address)    \
  "ldr r2, " address "\n"               \
  "sxtb16 r3, r2\n"                     \
  "smlad " #sum ", r0, r3, " #sum "\n"  \
  "sxtb16 r3, r2, ror #8\n"             \
  "smlad " #sum ", r1, r3, " #sum "\n"

[[gnu::naked]] void AddRowProducts(const RowsJob&) {
  asm(R"(
    push {r4-r11, lr}
    ldm r0, {r0, r1, r8, r9, r11, r12, lr}
1:  push {r0, r1, r8, r9}
    ldm r0, {r4-r7}
    add r10, r9, r11, lsl #1
2:  ldr r1, [r8], #4
    sxtab16 r0, r12, r1
    sxtab16 r1, r12, r1, ror #8
  )"
    LISSOM_ADD_ROW(r5, "[r9, r11]")
    LISSOM_ADD_ROW(r4, "[r9], #4")
    LISSOM_ADD_ROW(r7, "[r10, r11]")
    LISSOM_ADD_ROW(r6, "[r10], #4")
  R"(
    cmp r8, lr
    bne 2b
    pop {r0, r1, r8, r9}
    stm r0!, {r4-r7}
    add r9, r9, r11, lsl #2
    cmp r0, r1
    bne 1b
    pop {r4-r11, pc}
  )");
}

// r0-r3: a pair of each pixel. r4-r7: sums. r8: weights. r9: the tile. r10, r11: a word of weights
// and a pair of them. r12: the job's `significands`. lr: the channel.
#define LISSOM_ADD_PAIRS(unpack, a, b, c) \
  "sxtb16 r11, r10" unpack "\n"           \
  "ldm r9!, {r0-r3}\n"                    \
  "smlad r4, r0, r11, " #a "\n"           \
  "smlad r5, r1, r11, " #b "\n"           \
  "smlad r6, r2, r11, " #c "\n"           \
  "smlad r7, r3, r11, r7\n"

static_assert(offsetof(TileJob, significands) == 12 && offsetof(TileJob, end) == 12 + 20 &&
              offsetof(TileJob, weights) == 12 + 24 && offsetof(TileJob, finish_slowly) == 12 + 28);

[[gnu::naked]] void MultiplyTile(const TileJob&) {
  asm(R"(
    add r12, r0, #12
    @ The later steps are unrolled eight times, and entered part of the way through.
    ldr r1, [r0, #8]
    ldr r2, [r12, #20]
    subs r2, r2, r1
    subs r2, #32
    ubfx r2, r2, #5, #3
    movs r3, #52                @ Bytes of code in a step.
    adr.w r0, 4f
    mls r0, r2, r3, r0
    orr r0, r0, #1
    push {r0, r4-r11, lr}
    ldr r8, [r12, #24]
    mov lr, #0
    .balign 4                   @ ADR needs the section to be aligned.
1:  ldmdb r12, {r1, r7, r9}
    ldr r10, [r8]
    add r8, r1
    cbz r7, 2f
    ldr r7, [r7, lr, lsl #2]
2:
  )"
    LISSOM_ADD_PAIRS("", r7, r7, r7)
    LISSOM_ADD_PAIRS(", ror #8", r4, r5, r6)
  R"(
    ldr pc, [sp]
3:  .rept 8
    ldr r10, [r8], #4
  )"
    LISSOM_ADD_PAIRS("", r4, r5, r6)
    LISSOM_ADD_PAIRS(", ror #8", r4, r5, r6)
  R"(
    .endr
4:  ldr r0, [r12, #20]
    cmp r9, r0
    bne 3b
    ldm r12, {r0-r3, r10}
    ldr r0, [r0, lr, lsl #2]
    ldrsb r1, [r1, lr]
    mvns r1, r1
    bmi 6f
    lsls r0, r0, #1
  )"
    LISSOM_REQUANTIZE(r4, r0, r1, r10)
    LISSOM_REQUANTIZE(r5, r0, r1, r10)
    LISSOM_REQUANTIZE(r6, r0, r1, r10)
    LISSOM_REQUANTIZE(r7, r0, r1, r10)
  R"(
    add r2, lr
    strb r4, [r2]
    strb r5, [r2, r3]
    strb r6, [r2, r3, lsl #1]
    add r2, r3
    strb r7, [r2, r3, lsl #1]
5:  add lr, lr, #1
    cmp lr, r3
    bne 1b
    pop {r0, r4-r11, pc}
6:  push {r3-r8, r12, lr}
    sub r0, r12, #12
    mov r1, lr
    add r2, sp, #4
    ldr r3, [r12, #28]
    blx r3
    pop {r3-r8, r12, lr}
    b 5b
  )");
}

// r0-r5: a column. r6-r8: the rows. r9-r11: their steps. r12: offset. lr: the next column.
[[gnu::naked]] void WidenColumns(const ColumnSource&, int32_t, Column*, const Column*) {
  asm(R"(
    push {r3-r11, lr}
    mov lr, r2
    ldm r0, {r6-r12}
    mla r6, r1, r9, r6
    mla r7, r1, r10, r7
    mla r8, r1, r11, r8
1:  ldr r0, [r6]
    ldr r1, [r7]
    ldr r5, [r8]
    add r6, r9
    add r7, r10
    add r8, r11
    pkhbt r3, r0, r1, lsl #16
    pkhtb r4, r1, r0, asr #16
    sxtab16 r0, r12, r3
    sxtab16 r1, r12, r4
    sxtab16 r2, r12, r5
    sxtab16 r3, r12, r3, ror #8
    sxtab16 r4, r12, r4, ror #8
    sxtab16 r5, r12, r5, ror #8
    stm lr!, {r0-r5}
    ldr r0, [sp]
    cmp lr, r0
    bne 1b
    pop {r3-r11, pc}
  )");
}

// r0-r2, r3-r5: half a column of inputs and of weights. r6-r9: sums. r10: the columns. r11: the
// group. r12: output. lr: its end.
#define LISSOM_ADD_HALF_COLUMN(low, high)  \
  "ldm r10!, {r0-r2}\n"                    \
  "ldm r11!, {r3-r5}\n"                    \
  "smlad " #low ", r0, r3, " #low "\n"     \
  "smlad " #high ", r1, r4, " #high "\n"   \
  "smlabb " #low ", r2, r5, " #low "\n"    \
  "smlatt " #high ", r2, r5, " #high "\n"

static_assert(offsetof(ChannelGroup, last_scales) == 112);

[[gnu::naked]] void MultiplyColumns(const ChannelGroup&, const Column*, int8_t*, const int8_t*) {
  asm(R"(
    push {r4-r11, lr}
    mov r11, r0
    mov r10, r1
    mov r12, r2
    mov lr, r3
1:  ldm r11!, {r6-r9}
    .rept 3
  )"
    LISSOM_ADD_HALF_COLUMN(r6, r8)
    LISSOM_ADD_HALF_COLUMN(r7, r9)
  R"(
    .endr
    ldm r11!, {r0-r5}
    sub r10, r10, r5
  )"
    LISSOM_REQUANTIZE(r6, r0, r1, r4)
    LISSOM_REQUANTIZE(r7, r2, r3, r4)
    "ldm r11, {r0-r3, r5}\n"
    LISSOM_REQUANTIZE(r8, r0, r1, r4)
    LISSOM_REQUANTIZE(r9, r2, r3, r4)
  R"(
    strb r6, [r12]
    strb r7, [r12, #1]
    strb r8, [r12, #2]
    strb r9, [r12, #3]
    add r12, r5
    sub r11, r11, #112
    cmp r12, lr
    bne 1b
    pop {r4-r11, pc}
  )");
}
// clang-format on

}  // namespace lissom::ops::int8
#endif
