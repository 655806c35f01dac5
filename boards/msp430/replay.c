// The trainer's two device calls, answered from a recording and checked against it.
#include "classifier_trainer.h"

typedef struct {
    int32_t address; // -1 for a run
    uint64_t value;
    classifier_reading_t reading;
} call_t;

// The simulator loads TAPE_CALLS of them at a time into spare flash.
static const call_t *next = (const call_t *)TAPE + TAPE_CALLS;
volatile uint32_t matched;
uint16_t saved_stack;

// Loading resets the chip, so the simulator resumes at `reloading` with every register lost.
__attribute__((noinline)) static void reload(void) {
    __asm__ volatile("mov r1, &saved_stack\n"
                     ".type reloading, @function\n"
                     "reloading: mov &saved_stack, r1" ::
                         : "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "r13", "r14",
                           "r15", "memory");
    next = (const call_t *)TAPE;
}

static const call_t *recorded(void) {
    if (next == (const call_t *)TAPE + TAPE_CALLS) reload();
    return next++;
}

void classifier_device_program(classifier_address_t address, classifier_value_t value) {
    const call_t *call = recorded();
    if (call->address == (int32_t)address && call->value == value) matched++;
}

const classifier_reading_t *classifier_device_run(void) {
    const call_t *call = recorded();
    if (call->address < 0) matched++;
    return &call->reading;
}

int main(void) {
    classifier_train();
    return 0;
}
