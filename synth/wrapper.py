"""Which cells of a mapped design are its wrapper: the end registers, and the handshake."""

from evolith.synth.mapping import CellInstance, Mapped

# As hw/classifier.py names them.
_INPUT, _RESULT = "sample_payload", "result_payload"
_REGISTERS, _FRAME_CHECK = {_INPUT, _RESULT, "sample_valid", "result_valid"}, "frame_check"


def wrapper_cells(mapped: Mapped) -> list[CellInstance]:
    """All but the classifier's own logic, which is the stages' flip-flops, whatever feeds or clocks
    them, and whatever lies on a path from an example or a stage to the result."""
    sources = set(mapped.netlist.inputs["i__payload"].tolist())
    to_result, to_stage = set(mapped.netlist.outputs["o__payload"].tolist()), set[int]()
    flops = [instance for instance in mapped.instances if instance.cell.flip_flop]
    logic, wrapper = mapped.instances[len(flops) :], []
    for flop in flops:
        known = {each.wire for each in flop.holds.wires}
        parts = {name.split(".")[0] for name in known if "." in name}
        if known & _REGISTERS or parts == {_FRAME_CHECK}:
            wrapper.append(flop)
            sources.update(flop.outputs().values() if _INPUT in known else ())
            to_result.update(set(flop.inputs().values()) - {flop.clock} if _RESULT in known else ())
        else:
            sources.update(flop.outputs().values())
            to_stage.update(flop.inputs().values())
    for cell in logic:
        if not sources.isdisjoint(cell.inputs().values()):
            sources.update(cell.outputs().values())
    for cell in reversed(logic):
        outputs = set(cell.outputs().values())
        if outputs & to_stage:
            to_stage.update(cell.inputs().values())
        elif outputs & to_result & sources:
            to_result.update(cell.inputs().values())
        else:
            wrapper.append(cell)
    return wrapper
