#!/usr/bin/env bash
# Writes the Debian package and the wheel of the release build to build/packages.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install-packages.sh dpkg-dev file
scripts/python-env.sh package scripts/package-requirements.txt
out=build/packages stage=build/package-stage
rm -rf $out $stage
mkdir -p $out $stage
(cd $stage && cpack --config ../CPackConfig.cmake -B deb >/dev/null)
mv $stage/deb/*.deb $out

# The Python package is also an installation of libFly.so and the kernel library.
cmake --install build --strip --prefix $stage/tree >/dev/null
cp -r python $stage/python
mkdir -p $stage/python/fly/lib
cp -L $stage/tree/lib/libFly.so $stage/python/fly/lib
rm -r $stage/tree/share/doc
cp -r $stage/tree/share $stage/python/fly
tools=build/env/package/bin
$tools/pip wheel --quiet --disable-pip-version-check --no-deps --no-build-isolation -w $out $stage/python
$tools/wheel tags --remove --platform-tag "linux_$(uname -m)" $out/*.whl >/dev/null
rm -r $stage
ls $out/*
