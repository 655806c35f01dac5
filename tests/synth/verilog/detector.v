// Finds 110 on the falling edge. It has initial values and no reset.
module detector (input tck, bit_in, output found, output reg [3:0] count = 5);
  reg [2:0] state = 3'b001;
  assign found = state[2] && !bit_in;
  always @(negedge tck) begin
    case (state)
      3'b001: state <= bit_in ? 3'b010 : 3'b001;
      default: state <= bit_in ? 3'b100 : 3'b001;
    endcase
    if (found) count <= count + 1;
  end
endmodule
