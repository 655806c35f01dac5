"""Real data that a dependency ships, for the demo."""

from sklearn.datasets import load_breast_cancer

from evolith.tools.spreadsheet import csv_text


def breast_cancer_csv() -> str:
    """Wisconsin Diagnostic Breast Cancer (Wolberg, Street and Mangasarian; CC BY 4.0)."""
    bunch = load_breast_cancer()
    rows = zip(*bunch.data.T.tolist(), bunch.target_names[bunch.target], strict=True)
    return csv_text([[*bunch.feature_names, "diagnosis"], *rows])
