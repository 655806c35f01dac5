// One sample after another, on whatever the simulator has put in `input`.
#include "classifier.h"

classifier_input_t input[CLASSIFIER_INPUTS];
classifier_state_t state;
volatile int decision;
volatile char has_started; // loading a sample restarts the program, but leaves the RAM alone

__attribute__((noinline)) void waiting(void) {
    __asm__ volatile("" ::: "memory");
}

int main(void) {
    if (!has_started) classifier_reset(&state);
    has_started = 1;
    for (;;) {
        waiting();
        decision = classifier_step(&state, input);
    }
}
