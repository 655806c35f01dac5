"""FPGA boards, the serial link to them, and the microcontroller target."""
