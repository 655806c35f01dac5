module baud (input clk, rst_n, output tick);
  reg [1:0] count;
  assign tick = count == 2;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) count <= 0;
    else count <= tick ? 0 : count + 1;
endmodule

module uart (input clk, rst_n, send, input [7:0] data, output line, busy);
  wire tick;
  reg [9:0] frame;
  reg [3:0] left;
  baud baud (clk, rst_n, tick);
  assign line = frame[0], busy = left != 0;
  always @(posedge clk or negedge rst_n)
    if (!rst_n) {frame, left} <= {10'h3ff, 4'd0};
    else if (send && !busy) {frame, left} <= {1'b1, data, 1'b0, 4'd10};
    else if (tick && busy) {frame, left} <= {1'b1, frame[9:1], left - 4'd1};
endmodule
