// The start of a program, and the routines that clang calls but does not bring.
#include <stddef.h>
#include <stdint.h>

#define MPY (*(volatile uint16_t *)0x130)
#define MAC (*(volatile uint16_t *)0x134)
#define OP2 (*(volatile uint16_t *)0x138)
#define RESLO (*(volatile uint16_t *)0x13a)
#define RESHI (*(volatile uint16_t *)0x13c)

typedef union {
    uint32_t whole;
    uint16_t half[2];
} Long;

typedef union {
    uint64_t whole;
    uint32_t half[2];
} LongLong;

// The simulator loads the data and clears the rest, so only the stack is left to set up.
__asm__(".section .text.start,\"ax\",@progbits\n"
        ".global start\n"
        ".type finished, @function\n" // the simulator knows no symbol without a type
        "start: mov #stack_top, r1\n"
        "       call #main\n"
        "finished: jmp finished\n"
        ".section .reset,\"a\",@progbits\n"
        ".short start\n");

static inline uint32_t result(void) {
    return (Long){.half = {RESLO, RESHI}}.whole;
}

uint16_t __mspabi_mpyi_hw(uint16_t a, uint16_t b) {
    MPY = a, OP2 = b;
    return RESLO;
}

uint32_t __mspabi_mpyl_hw(uint32_t a, uint32_t b) {
    const Long x = {a}, y = {b};
    MPY = x.half[0], OP2 = y.half[0];
    const uint16_t low = RESLO;
    RESLO = RESHI;
    MAC = x.half[0], OP2 = y.half[1];
    MAC = x.half[1], OP2 = y.half[0];
    return (Long){.half = {low, RESLO}}.whole;
}

uint64_t __mspabi_mpyll_hw(uint64_t a, uint64_t b) {
    const LongLong x = {a}, y = {b};
    const Long p = {x.half[0]}, q = {y.half[0]};
    MPY = p.half[0], OP2 = q.half[0];
    uint64_t total = result();
    OP2 = q.half[1];
    total += (uint64_t)result() << 16;
    MPY = p.half[1], OP2 = q.half[0];
    total += (uint64_t)result() << 16;
    OP2 = q.half[1];
    uint32_t high = result();
    high += __mspabi_mpyl_hw(x.half[0], y.half[1]) + __mspabi_mpyl_hw(x.half[1], y.half[0]);
    return total + ((uint64_t)high << 32);
}

// A word at a time, and then a bit at a time.
#define SHIFT(name, type, sign)             \
    type name(type a, int places) {         \
        uint8_t left = places;              \
        while (left >= 16) {                \
            a sign 16, left -= 16;          \
            __asm__("" : "+r"(left));       \
        }                                   \
        while (left--) {                    \
            a sign 1;                       \
            __asm__("" : "+r"(left)); /* or the loop would become a call of itself */ \
        }                                   \
        return a;                           \
    }
SHIFT(__mspabi_slll, uint32_t, <<=)
SHIFT(__mspabi_srll, uint32_t, >>=)
SHIFT(__mspabi_sral, int32_t, >>=)
SHIFT(__ashldi3, uint64_t, <<=)
SHIFT(__lshrdi3, uint64_t, >>=)
SHIFT(__ashrdi3, int64_t, >>=)

void *memset(void *to, int value, size_t count) {
    for (uint8_t *byte = to; count--;) *byte++ = value;
    return to;
}

void *memcpy(void *to, const void *from, size_t count) {
    const uint8_t *source = from;
    for (uint8_t *byte = to; count--;) *byte++ = *source++;
    return to;
}
