// A lower-part-OR adder. The low half is a bitwise OR, and the high half is added exactly, with a
// carry guessed from the top bits of the low half.
module loa #(parameter WIDTH = 8, parameter LOW = WIDTH / 2) (
    input [WIDTH-1:0] a,
    input [WIDTH-1:0] b,
    output [WIDTH:0] sum
);
  assign sum[LOW-1:0] = a[LOW-1:0] | b[LOW-1:0];
  assign sum[WIDTH:LOW] = a[WIDTH-1:LOW] + b[WIDTH-1:LOW] + (a[LOW-1] & b[LOW-1]);
endmodule
