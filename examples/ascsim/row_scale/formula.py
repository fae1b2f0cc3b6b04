import numpy as np
from numpy.typing import NDArray


def formula(
    x: NDArray[np.floating], weight: NDArray[np.floating], bias: float
) -> NDArray[np.float64]:
    return x.astype(np.float64) * weight + bias
