"""Fly beside FlyDSL and Triton. docs/performance.md has the method and the results."""
