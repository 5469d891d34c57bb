# Moves a test to a fresh folder outside the checkout, with no way back to the build's tools.
# The test's argument is the checkout.
set -euxo pipefail
root=$1
folder=$(mktemp -d -t 'fly à part.XXXXXX')
trap 'rm -rf "$folder"' EXIT
cd "$folder"
export PATH=/usr/bin:/bin
unset PYTHONPATH

# Imports fall back on the checkout's kernels, so ask for a file that only this library has.
# import_from LIBRARY: prints a program that does.
import_from() {
  echo 'fly.import "norm/rmsnorm.mlir"' > "$1/only-here.mlir"
  echo 'fly.import "only-here.mlir"'
}

# saxpy_works FLY: it writes a code object, and gives NumPy's result in the simulator.
saxpy_works() {
  local python=$root/build/env/test/bin/python
  cp "$root/examples/saxpy.mlir" .
  "$1" compile saxpy.mlir --target gfx950 -o saxpy.hsaco
  llvm-readobj-22 --file-headers saxpy.hsaco | grep GFX950
  "$python" -c "import numpy; numpy.save('x.npy', numpy.arange(999, dtype='f4'))"
  "$1" run saxpy.mlir --device sim --target gfx950 --save 2=y.npy -- 3 x.npy x.npy
  "$python" -c "import numpy; assert (numpy.load('y.npy') == 4 * numpy.arange(999)).all()"
}
