from evolith.synth.register_names import assigned_names


def test_a_name_is_assigned_only_if_its_own_selects_reach_the_arrow():
    verilog = """
        if (enable[1]) count[2:0] <= 0;
        ring[address[3:0]][7:0] <= sample;
        held  <= given[3];
    """
    assert assigned_names(verilog) == {"count", "ring", "held"}


def test_a_long_list_of_bits_assigns_nothing():
    ports = ", ".join(f".p{bit}(state[{bit}])" for bit in range(50_000))
    assert assigned_names(f"copy first ({ports}); last <= 1;") == {"last"}
