"""Running Stan: the toolchain, the compile cache, sampling and the convergence gate."""
