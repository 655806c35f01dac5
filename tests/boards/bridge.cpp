// Clocks a board's top level, with a UART between its pins and standard input and output.
#include <poll.h>
#include <unistd.h>

#include <cstdlib>

#include "Vboard.h"

int main(int, char** arguments) {
    const double bit = atof(arguments[1]);  // in clocks; a real bridge's is never exact
    const long restful = 4000;              // quiet clocks, after which only a byte brings news
    Vboard board;
    long sending_since = -1, receiving_since = -1, active_at = 0, bits_received = 0;
    unsigned char sent = 0, received = 0;
    board.rx = 1;
    for (long now = 0;; now++) {
        if (sending_since < 0 && now > 1000 && now % 16 == 0) {  // after the power-on reset
            pollfd input = {0, POLLIN, 0};
            if (poll(&input, 1, now - active_at > restful ? -1 : 0)) {
                if (read(0, &sent, 1) != 1) return 0;
                sending_since = now;
            }
        }
        if (sending_since >= 0) {
            int place = (now - sending_since) / bit;
            board.rx = (0x600 | sent << 1) >> place & 1;
            if (place == 10) sending_since = -1;
            active_at = now;
        }
        for (int level : {0, 1}) board.clk = level, board.eval();
        if (receiving_since < 0 && !board.tx && now > 1000) receiving_since = now, bits_received = 0;
        if (receiving_since >= 0 && now - receiving_since >= (bits_received + 1.5) * bit) {
            if (bits_received++ < 8) {
                received = received >> 1 | board.tx << 7;
            } else {
                if (board.tx && write(1, &received, 1) != 1) return 0;
                receiving_since = -1;
            }
            active_at = now;
        }
    }
}
