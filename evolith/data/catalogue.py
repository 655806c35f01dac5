"""The public data sets that `evolith data` knows, with their terms and checksums."""

import gzip
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class ZipArchive:
    """A zip file. It is checked by its contents, which stay the same when it is packed again."""

    address: str
    members: str  # a pattern for the ends of the paths to unpack, which become their names
    checked: str  # and for those that `sha256` covers, joined in the order of their names
    sha256: str
    folder: str = ""


@dataclass(frozen=True, kw_only=True)
class PublicSet:
    about: str
    terms: str
    credit: str
    address: str  # the others are relative to this one
    sign: str  # a glob that a folder with this set matches
    files: Mapping[str, str] = field(default_factory=dict)  # each with its SHA-256
    listed: str = ""  # a pattern for the files to take from the publisher's SHA256SUMS.txt
    archives: tuple[ZipArchive, ...] = ()
    parts: tuple[str, ...] = ()  # folders that are fetched one at a time
    # What the checksums cover of a file, where copies differ in ways that do not matter.
    essence: Callable[[bytes], bytes] = bytes


def _without_padding(content: bytes) -> bytes:
    return content.translate(None, b" \r")


_BONN = {
    "Z": (
        "9c4a0084-c0d6-3cf6-fe48-8a8767713e67",
        "455d91d8ba6fc5cd0fbd05b5132933a75fdf8c1475b4e009d7ddc2332f89292e",
    ),
    "O": (
        "f324f98f-1ade-e912-b89d-e313ac362b6a",
        "e116ff4cff93ebc63a6e802f4b59c541fda4a7c5e575aae145b102be44be2753",
    ),
    "N": (
        "d4f08e2d-3b27-1a6a-20fe-96dcf644902b",
        "a6aaf20c1b14fb796b80f3b10051082f0423408dbdbb6f7e40564c7788a413ff",
    ),
    "F": (
        "8219dcdd-d184-0474-e0e9-1ccbba43aaee",
        "62c7e07901d84d82c7c633008c715a494b7aecb33f7d051c58e22a549512f600",
    ),
    "S": (
        "7647d3f7-c6bb-6d72-57f7-8f12972896a6",
        "dc84d130d607351c6b0ff7b245dbe0e33d6787771fbae9b0818385d8340c9753",
    ),
}

CATALOGUE = {
    "pima": PublicSet(
        about="Pima Indians Diabetes: a table of 768 × 8",
        terms="CC0",
        credit="Smith et al. 1988",
        # UCI has withdrawn it, so this is a mirror.
        address="https://raw.githubusercontent.com/jbrownlee/Datasets/"
        "d20fcb6402ae34e653d4513b00f39257bb37ed7f/",
        sign="*.csv",
        files={
            "pima-indians-diabetes.data.csv": (
                "6bfe5d0f379d17a0e0819b996407e3c09bf80febd4287f2ed212190dfff154af"
            )
        },
    ),
    "ann-thyroid": PublicSet(
        about="Thyroid disease: tables of 3,772 and 3,428 × 21",
        terms="CC BY 4.0",
        credit="Quinlan, doi:10.24432/C5D010",
        address="https://archive.ics.uci.edu/ml/machine-learning-databases/thyroid-disease/",
        sign="*.data",
        files={
            "ann-train.data": ("3da53a156bda36cb0c97e9f4b6b111c9226c54c4aa00230de5604b787c47e3a6"),
            "ann-test.data": ("c649ea19416e78c7996cfaaa2a9e281cb597d4b075aaa68c494fc3e4ee3aa30b"),
        },
    ),
    "mitdb": PublicSet(
        about="MIT-BIH Arrhythmia: 48 half-hour ECGs with annotated beats, 94 MB",
        terms="ODC-By 1.0",
        credit="Moody and Mark 2001; Goldberger et al. 2000; doi:10.13026/C2F305",
        address="https://physionet.org/files/mitdb/1.0.0/",
        sign="*.dat",
        files={
            "SHA256SUMS.txt": ("b61158a96d5f2ca80edfb354a9a66a6324836c390a84e1966dcee2b907d6be43")
        },
        listed=r"\d+\.(hea|dat|atr)",
    ),
    "chbmit": PublicSet(
        about="CHB-MIT scalp EEG with 198 seizures: 24 cases, fetched singly, as in chbmit/chb01",
        terms="ODC-By 1.0",
        credit="Guttag 2010, doi:10.13026/C2K01R; Shoeb 2009; Goldberger et al. 2000",
        address="https://physionet.org/files/chbmit/1.0.0/",
        sign="*.edf",
        files={
            "SHA256SUMS.txt": ("f1698efeb9fef887e55cedf6eda13386d9a888db663aec48b2aa194b7b753d2b")
        },
        listed=r"chb\d\d/[\w+-]+\.(edf|txt|edf\.seizures)",
        parts=tuple(f"chb{case:02}" for case in range(1, 25)),
    ),
    "daphnet": PublicSet(
        about="Daphnet Freezing of Gait: accelerometers on Parkinson's patients, 17 runs",
        terms="CC BY 4.0",
        credit="Bächlin et al. 2010",
        address="https://archive.ics.uci.edu/static/public/245/",
        sign="S??R??.txt",
        archives=(
            ZipArchive(
                address="daphnet+freezing+of+gait.zip",
                members=r"S\d\dR\d\d\.txt",
                checked=r"S(01R02|02R01|02R02|03R02|03R03|06R02|07R02)\.txt",
                sha256="ed831ce79a8860431fe3c4e350b5c92f8f72253b52da4d9db487daabc767d306",
            ),
        ),
    ),
    "bonn": PublicSet(
        about="Bonn EEG: 500 segments of one channel, of which the 100 in S are seizures",
        terms="reports conflict, so take it as for research only",
        credit="Andrzejak et al. 2001, repositori.upf.edu/handle/10230/42894",
        address="https://www.upf.edu/documents/229517819/234490509/",
        sign="S/S*",
        archives=tuple(
            ZipArchive(
                address=f"{letter}.zip/{key}",
                members=rf"{letter}\d+\.(txt|TXT)",
                checked=".*",
                sha256=sha256,
                folder=letter,
            )
            for letter, (key, sha256) in _BONN.items()
        ),
    ),
    "hapt": PublicSet(
        about="HAPT: a phone's accelerometer and gyroscope in 12 activities, 61 runs of 30 people",
        terms="no commercial use, by its README; publications must cite it",
        credit="Reyes-Ortiz, Oneto, Samà, Parra and Anguita 2015, doi:10.24432/C54G7M",
        address="https://archive.ics.uci.edu/static/public/341/",
        sign="RawData/*.txt",
        archives=(
            ZipArchive(
                address="smartphone+based+recognition+of+human+activities+and+postural+transitions.zip",
                members=r"RawData/\w+\.txt|activity_labels\.txt",
                checked="RawData/.*",
                sha256="41619630ca0d9ab9ffb9f90c708efee21ccb2f073feeb0ccb6cf43a42036495c",
            ),
        ),
        essence=_without_padding,
    ),
    "mnist": PublicSet(
        about="MNIST handwritten digits: 60,000 and 10,000 images of 28 × 28, in IDX files",
        terms="reported as CC BY-SA 3.0",
        credit="LeCun, Cortes and Burges",
        # The mirror that torchvision uses.
        address="https://ossci-datasets.s3.amazonaws.com/mnist/",
        sign="*-ubyte*",
        files={
            "train-images-idx3-ubyte.gz": (
                "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"
            ),
            "train-labels-idx1-ubyte.gz": (
                "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"
            ),
            "t10k-images-idx3-ubyte.gz": (
                "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"
            ),
            "t10k-labels-idx1-ubyte.gz": (
                "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"
            ),
        },
        essence=gzip.decompress,
    ),
    "pendigits": PublicSet(
        about="Pen-based handwritten digits: tables of 7,494 and 3,498 × 16",
        terms="reported as CC BY 4.0",
        credit="Alpaydin and Alimoglu, doi:10.24432/C5MG6K",
        address="https://archive.ics.uci.edu/ml/machine-learning-databases/pendigits/",
        sign="pendigits.t??",
        files={
            "pendigits.tra": "13a29b9cc1b40503c51030840092d32e0e99efcbd5331146f832a2e815bb4c35",
            "pendigits.tes": "70124fa8a06bc820d38591f297271c364b215174410d9711ffafcfc857ff945f",
        },
        essence=_without_padding,
    ),
}
