"""The heat equation with FEniCS, which sets its solver up anew in each of 15 steps."""

import numpy
import ufl
from dolfinx import fem, mesh
from mpi4py import MPI

space = fem.FunctionSpace(mesh.create_unit_cube(MPI.COMM_WORLD, 32, 32, 32), ("CG", 1))
trial, test = ufl.TrialFunction(space), ufl.TestFunction(space)
field = fem.Function(space)
field.interpolate(lambda x: numpy.exp(-20 * ((x[0] - 0.5) ** 2 + (x[1] - 0.5) ** 2)))
left = (trial * test + 0.01 * ufl.inner(ufl.grad(trial), ufl.grad(test))) * ufl.dx
right = field * test * ufl.dx
options = {"ksp_type": "cg", "pc_type": "gamg"}
for _ in range(15):
    solution = fem.petsc.LinearProblem(left, right, petsc_options=options).solve()
    field.x.array[:] = solution.x.array
