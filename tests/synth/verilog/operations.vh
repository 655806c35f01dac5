`define ADD 0
`define SUBTRACT 1
`define LESS 2
`define SHIFT 3
`define SQUARE 4
