`include "operations.vh"
module alu #(parameter WIDTH = 8) (
    input  logic signed [WIDTH-1:0] a, b,
    input  logic [2:0] op,
    output logic signed [WIDTH-1:0] y,
    output logic zero
);
  logic [7:0] squares[0:7];
  initial $readmemh("squares.hex", squares);
  always_comb
    case (op)
      `ADD: y = a + b;
      `SUBTRACT: y = a - b;
      `LESS: y = a < b;
      `SHIFT: y = a >>> b[1:0];
      `SQUARE: y = squares[a[2:0]];
      default: y = a ^ b;
    endcase
  assign zero = y == 0;
endmodule
