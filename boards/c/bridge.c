// The trainer's two device calls, passed over standard input and output to host.py.
#include "classifier_trainer.h"

#include <stdio.h>
#include <stdlib.h>

// A simulated device is far faster on many examples at once, so they are run AHEAD at a time.
static classifier_reading_t readings[AHEAD];
static size_t next = AHEAD;
static unsigned long taken;

void classifier_device_program(classifier_address_t address, classifier_value_t value) {
    printf("%lu %lu %llu\n", taken, (unsigned long)address, (unsigned long long)value);
    next = AHEAD; // what was run ahead is out of date
}

const classifier_reading_t *classifier_device_run(void) {
    if (next == AHEAD) {
        printf("%lu\n", taken);
        fflush(stdout);
        if (fread(readings, sizeof readings, 1, stdin) != 1) exit(1);
        next = 0;
    }
    taken++;
    return &readings[next++];
}

int main(void) {
    classifier_train();
    return 0;
}
