// In the style of the ISCAS circuits. `twice` is redundant, and the library has no three-input OR.
module dff (CK, Q, D);
  input CK, D;
  output reg Q = 0;
  always @(posedge CK) Q <= D;
endmodule

module gates (CK, a, b, c, y, z);
  input CK, a, b, c;
  output y, z;
  wire all, any, once, twice, odd, held;
  nand g1 (all, a, b, c);
  or g2 (any, a, b, held);
  not g3 (once, all), g4 (twice, once);
  xor g5 (odd, twice, any);
  dff f (CK, held, odd);
  nor g6 (y, held, c);
  buf g7 (z, odd);
endmodule
