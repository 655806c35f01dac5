"""The three modes of `faults` in Python, for a design with its data or for a user's circuit."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any, overload

from amaranth.lib import wiring

from evolith.campaigns import campaign, critical
from evolith.campaigns.circuit_faults import OwnCircuit
from evolith.campaigns.circuit_results import CircuitCampaign, CircuitRanking
from evolith.campaigns.critical import Ranking
from evolith.campaigns.results import Campaign
from evolith.data.inputs import Data
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.synth.user_circuit import CircuitSource, Verilog


@overload
def faults(design: Design, data: Data, **options: Any) -> Campaign: ...
@overload
def faults(design: CircuitSource, **options: Any) -> CircuitCampaign: ...
def faults(design: Any, data: Data | None = None, **options: Any) -> Any:
    """Faulty chips at each of `rates`, or the one with the nets `stuck`.

    For a design, `options` are `test`, `form` and the fields of `CampaignOptions`. For `Verilog` or
    an Amaranth component they are `rates`, `instances`, `stuck` and those of `OwnCircuit`.
    """
    return _run(campaign.faults, OwnCircuit.faults, design, data, options)


@overload
def single_faults(design: Design, data: Data, **options: Any) -> Ranking: ...
@overload
def single_faults(design: CircuitSource, **options: Any) -> CircuitRanking: ...
def single_faults(design: Any, data: Data | None = None, **options: Any) -> Any:
    """Every exposed net stuck at 0, and at 1, ranked by harm.

    `options` are those of `critical.single_faults` for a design, and else of `OwnCircuit`.
    """
    return _run(critical.single_faults, OwnCircuit.single_faults, design, data, options)


@overload
def upsets(design: Design, data: Data, **options: Any) -> Ranking: ...
@overload
def upsets(design: CircuitSource, **options: Any) -> CircuitRanking: ...
def upsets(design: Any, data: Data | None = None, **options: Any) -> Any:
    """Every flip-flop outside `protect`, flipped once, ranked by harm.

    `options` are those of `critical.upsets` for a design, and else of `OwnCircuit`.
    """
    return _run(critical.upsets, OwnCircuit.upsets, design, data, options)


def _run(
    on_design: Callable[..., Any],
    on_circuit: Callable[..., Any],
    tested: Any,
    data: Data | None,
    options: Mapping[str, Any],
) -> Any:
    if not isinstance(tested, Verilog | wiring.Component):
        if not isinstance(tested, Design):
            raise InputError("give a design and its data, `Verilog(...)` or an Amaranth component")
        if data is None:
            raise InputError("a design needs data to score its chips on")
        for name in options.keys() & {"stimulus", "liberty"}:
            raise InputError(f"`{name}` applies only to your own circuit, not to a design")
        return on_design(tested, data, **options)
    if data is not None:
        raise InputError("your own circuit takes no data; pass its inputs as `stimulus`")
    of_circuit, of_mode = (
        {name: options[name] for name in options if name in signature(each).parameters}
        for each in (OwnCircuit, on_circuit)
    )
    for name in sorted(options.keys() - of_circuit.keys() - of_mode.keys()):
        raise InputError(f"`{name}` does not apply to `{on_circuit.__name__}` of your own circuit")
    return on_circuit(OwnCircuit(tested, **of_circuit), **of_mode)
