module fifo (input clock, reset, push, pop, input [7:0] data, output reg [7:0] head, output full, empty);
  reg [7:0] words[0:3];
  reg [2:0] written, read;
  assign empty = written == read, full = written == (read ^ 3'b100);
  always @(posedge clock)
    if (reset) {written, read} <= 0;
    else begin
      if (push && !full) begin
        words[written[1:0]] <= data;
        written <= written + 1;
      end
      if (pop && !empty) begin
        head <= words[read[1:0]];
        read <= read + 1;
      end
    end
endmodule
