#!/bin/sh
# Builds KenLM's lmplz, build_binary and query from its source package, into .tools/kenlm.
# Needs CMake, a C++ compiler, zlib and Boost (program_options, system, thread and test).
set -eu
command -v lmplz > /dev/null && command -v query > /dev/null && exit 0
mkdir -p .tools/kenlm
cd .tools/kenlm
pip download --quiet --no-deps --no-binary kenlm kenlm==0.3.0
tar xf kenlm-0.3.0.tar.gz
cmake -S kenlm-0.3.0 -B . -DCMAKE_BUILD_TYPE=Release
cmake --build . --parallel 2 --target lmplz build_binary query
