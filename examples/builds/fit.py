"""Minimizes the objective with SciPy, calling its gradient through ctypes.

gadc objective.c --wrt w
cc -O2 -shared -fPIC objective.c objective_grad.c -lm -o libobjective.so
python3 fit.py
"""

import ctypes

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

array = np.ctypeslib.ndpointer(np.float64, flags="C_CONTIGUOUS")
loss_grad = ctypes.CDLL("./libobjective.so").loss_grad
loss_grad.argtypes = [ctypes.c_int, array, array, array, array]
loss_grad.restype = ctypes.c_double

t = np.array([0.0, 1.0, 2.0])
y = np.array([1.0, 3.0, 4.0])


def value_and_gradient(w: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
    d_w = np.zeros_like(w)  # The gradient is added to it.
    return loss_grad(len(t), w, t, y, d_w), d_w


result = minimize(value_and_gradient, np.zeros(2), jac=True)
print(f"w = {result.x[0]:.4f} {result.x[1]:.4f}")
