"""`evolith predict` and `evolith score`."""

import sys
from typing import TYPE_CHECKING

from evolith.cli.common import (
    DataPath,
    Decimal,
    DesignPath,
    FormOption,
    Header,
    Json,
    Label,
    LeanOption,
    print_json,
    print_lines,
)
from evolith.cli.front import print_table, print_terms
from evolith.report.terms import glossed
from evolith.report.wording import (
    against_trivial,
    caveat_lines,
    class_weights,
    event_lines,
    figure,
    hours,
    metric_lines,
    percent,
)

if TYPE_CHECKING:
    from evolith.data.beat_metrics import BeatMetrics
    from evolith.flows.score import Caveats, Score


def predict(
    design: DesignPath,
    data: DataPath,
    header: Header = None,
    decimal: Decimal = None,
    form: FormOption = None,
    lean: LeanOption = None,
    as_json: Json = False,
) -> None:
    """Print the circuit's label for each example. A label column is optional.

    If it finds events, print their recordings, times and labels; DATA may then be a raw recording.
    """
    from evolith.data.inputs import TableFile, load
    from evolith.flows.score import predict

    file = TableFile(data, header=header, decimal=decimal)
    prediction = predict(load(design).in_form(form), file, with_codes=as_json, lean=lean)
    _note(prediction)
    if as_json:
        print_json(prediction)
    elif prediction.events is not None:
        for event in prediction.events:
            when = f"sample {event.sample}" if event.time_s is None else f"{event.time_s:.3f}"
            print(event.recording, when, event.label, sep="\t")
    else:
        print(*prediction.labels, sep="\n")


def score(
    design: DesignPath,
    data: DataPath,
    label: Label = None,
    header: Header = None,
    decimal: Decimal = None,
    form: FormOption = None,
    as_json: Json = False,
) -> None:
    """Measure accuracy, AUC and more.

    On the data of the fit, only the held-out part counts.
    """
    from evolith.data.inputs import TableFile, load
    from evolith.flows.score import score

    result = score(
        load(design).in_form(form), TableFile(data, label, header=header, decimal=decimal)
    )
    if as_json:
        _note(result)
        print_json(result)
    else:
        print_score(result)


def print_score(result: "Score") -> None:
    _note(result)
    print(f"On {result.basis()}:")
    if result.beats:
        _print_beats(result, result.beats)
        return
    lines = metric_lines(result, result.positive)
    lines[result.measure] += f"; {against_trivial(result)}"
    if result.measure != "accuracy":
        lines["accuracy"] += f"; the commonest class has {percent(result.trivial_accuracy)}"
    if result.measure == "weighted accuracy":
        lines["an example's weight"] = class_weights(result, result.labels)
    print_lines(glossed(lines))
    if result.unaware:
        exact, measure = result.reference.figure if result.reference else None, result.measure
        print("The GP features, beside their reference:")
        print_lines(
            {
                "feature quality": percent(result.feature_quality),
                f"{measure} if unaware of their errors": figure(result.unaware.figure, measure),
                f"{measure} on the reference": figure(exact, measure),
            }
        )
    if events := result.events:
        print(f"By event, over {hours(events.hours)}:")
        print_lines(event_lines(events))


def _print_beats(result: "Score", beats: "BeatMetrics") -> None:
    from evolith.report.beats import class_rows, comparison_rows, matching, overall_lines

    print_table(matching(result), class_rows(beats))
    if lines := overall_lines(result, beats):
        print("In all:")
        print_lines(lines)
    if result.records and len(result.records) > 1:
        print_table("By record:", comparison_rows("record", result.records, result.positive))
    print_terms("sensitivity, predictivity, F1")


def _note(caveats: "Caveats") -> None:
    lines = caveat_lines(caveats)
    sys.stderr.writelines(f"{line}\n" for line in lines)
