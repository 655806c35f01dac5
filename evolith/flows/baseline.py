"""A plain floating-point model, to put a circuit's figures in proportion."""

from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evolith.data.dataset import Dataset
from evolith.data.metrics import Metrics, measure
from evolith.model.design import Design


def logistic_regression(design: Design, train: Dataset, test: Dataset) -> Metrics:
    model = make_pipeline(
        SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression(max_iter=2000)
    )
    model.fit(train.x.reshape(len(train), -1), train.class_indices(design.labels))
    chances = model.predict_proba(test.x.reshape(len(test), -1))
    positive = design.labels.index(design.positive)
    truth = test.class_indices(design.labels)
    return measure(truth, chances.argmax(axis=1), chances, positive, test.clusters())
