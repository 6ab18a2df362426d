"""The steps from Python functions to machine code. They stand on Numba's own passes.

`functions` takes each function through them: `folding` works out what is constant, Numba infers
the types of the rest, `guard` refuses what would not mean the same as in Python, and `lowering`
makes LLVM code. `entry` joins it all, and only then is it optimised, once.
"""
