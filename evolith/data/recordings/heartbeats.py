"""The usual classes of heartbeats, and the usual split of MIT-BIH's arrhythmia records."""

from collections.abc import Collection, Mapping

from evolith.errors import InputError

# ANSI/AAMI EC57, by PhysioNet's symbols: normal, supraventricular, ventricular, fusion, unknown.
_AAMI = {"N": "NLRBej", "S": "AaJSn", "V": "VEr", "F": "F", "Q": "/fQ?"}
NAMED_MAPS = {"aami": {symbol: name for name, symbols in _AAMI.items() for symbol in symbols}}

# De Chazal, O'Dwyer and Reilly (2004) leave out the four records with paced beats.
NAMED_RECORDS = {
    "DS1": "101 106 108 109 112 114 115 116 118 119 122 124 "
    "201 203 205 207 208 209 215 220 223 230",
    "DS2": "100 103 105 111 113 117 121 123 200 202 210 212 "
    "213 214 219 221 222 228 231 232 233 234",
}
SHARED_PERSON = (
    "Records 201 of DS1 and 202 of DS2 are of one person, as the published split has it."
)


def named_map(
    name: str, then: Mapping[str, str] | None = None, ignore: Collection[str] = ()
) -> dict[str, str]:
    """`then` renames its classes, or single symbols. An ignored class keeps its name."""
    if (classes := NAMED_MAPS.get(name.lower())) is None:
        raise InputError(f"--map: {name!r} is no pair such as A,B=NEW, and the only name is aami")
    then = then or {}
    return dict(then) | {
        symbol: own if own in ignore else then.get(symbol, then.get(own, then.get("*", own)))
        for symbol, own in classes.items()
    }


def record_names(asked: Collection[str]) -> list[str]:
    return [
        name for each in asked for name in NAMED_RECORDS.get(each.upper(), "").split() or [each]
    ]
