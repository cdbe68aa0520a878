"""Solves Poisson's equation with PETSc: poisson.py first-rank|own-rows says who fills the matrix."""

import sys

from petsc4py import PETSc

side = 420


def assemble() -> PETSc.Mat:
    matrix = PETSc.Mat().createAIJ([side * side, side * side], nnz=(5, 2))
    if sys.argv[1] == "own-rows":
        rows = range(*matrix.getOwnershipRange())
    else:
        rows = range(side * side if PETSc.COMM_WORLD.rank == 0 else 0)
    for row in rows:
        y, x = divmod(row, side)
        matrix[row, row] = 4
        for offset, exists in (-side, y > 0), (side, y < side - 1), (-1, x > 0), (1, x < side - 1):
            if exists:
                matrix[row, row + offset] = -1
    matrix.assemble()
    return matrix


def solve(matrix: PETSc.Mat) -> None:
    solution, right_side = matrix.createVecs()
    right_side.set(1)
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType("cg")
    solver.getPC().setType("jacobi")
    solver.setTolerances(rtol=1e-10)
    solver.solve(right_side, solution)


solve(assemble())
