"""A parameter scan with mpi4py.futures: 60 integrations of unequal length."""

import numpy
from mpi4py.futures import MPIPoolExecutor
from scipy.integrate import solve_ivp


def integrate(mu):
    def slope(_, y):
        return [y[1], mu * (1 - y[0] ** 2) * y[1] - y[0]]

    return solve_ivp(slope, (0, 40), [2, 0], rtol=1e-6).y[0, -1]


if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        list(pool.map(integrate, numpy.linspace(0.5, 80, 60)))
