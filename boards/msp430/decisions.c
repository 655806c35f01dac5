// One decision after another, on whatever the simulator has put in `input`.
#include "classifier.h"

classifier_input_t input[CLASSIFIER_INPUTS];
volatile int decision;

__attribute__((noinline)) void waiting(void) {
    __asm__ volatile("" ::: "memory");
}

int main(void) {
    for (;;) {
        waiting();
        decision = classifier_classify(input);
    }
}
