"""Real data that a dependency ships, for the demo."""

import csv
import io

from sklearn.datasets import load_breast_cancer


def breast_cancer_csv() -> str:
    """Wisconsin Diagnostic Breast Cancer (Wolberg, Street and Mangasarian; CC BY 4.0)."""
    bunch = load_breast_cancer()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*bunch.feature_names, "diagnosis"])
    for row, target in zip(bunch.data.tolist(), bunch.target, strict=True):
        writer.writerow([*row, bunch.target_names[target]])
    return text.getvalue()
