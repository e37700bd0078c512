"""The passes and the exact solvers on real data, scaled as `train` would."""

import os
from pathlib import Path

import numpy as np
import scipy.sparse
import torch_perceptron as tp
from datasets import Matrix
from measure import Table
from networks import read
from optima import add_solvers
from passes import EPOCHS, add_passes
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale

PUBLIC = (
    "tables/spambase.data tables/Telco-Customer-Churn.csv libsvm/a1a.t libsvm/agaricus.txt.train"
)


def real_sets() -> list[tuple[Matrix, Matrix]]:
    """Breast cancer; even against odd digits; Fashion-MNIST's tops and shirts; the public files."""
    (cancer, sick), (digits, digit) = (
        load(return_X_y=True) for load in (load_breast_cancer, load_digits)
    )
    images, kind = (part.numpy() for part in read("train"))
    tops = np.isin(kind, (0, 6))
    sets = [
        (scale(cancer), sick),
        (scale(digits), digit % 2),
        (images[tops].reshape(-1, 784), kind[tops] // 6),
    ]
    for name in PUBLIC.split() if (folder := os.environ.get("PERCEPTRON_TEST_DATA")) else ():
        pipeline = tp.train(file := Path(folder or "", name), epochs=1)
        x = pipeline.transform(file)
        labels = tp.data.read(file, None, {}).y.numpy()
        parts = (x.values(), x.col_indices(), x.crow_indices()) if x.is_sparse_csr else None
        sets.append((scipy.sparse.csr_matrix(parts, x.shape) if parts else x.numpy(), labels))
    return [(x.astype(np.float32), y.astype(np.int64)) for x, y in sets]


def real(shrink: int) -> None:
    sets = real_sets()[: None if shrink == 1 else 2]
    for title, add in ((f"{EPOCHS} passes", add_passes), ("Exact solvers", add_solvers)):
        table = Table(f"{title} on real data")
        for x, y in sets:
            add(table, x, y, shrink > 1)
        table.summarize()
