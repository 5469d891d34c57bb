"""The four kernels in FlyDSL. Each `program(chip)` gives a launcher that has not been compiled."""
