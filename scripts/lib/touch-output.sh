#!/bin/sh
# Stands in for another system's archiver or resource compiler: it only creates the output file.
for argument; do
  case $argument in
    -out:*) : >"${argument#-out:}" ;;
    *.a | *.lib) : >"$argument" ;;
    # How a build script tells which resource compiler this is.
    '/?') echo 'OVERVIEW: LLVM Resource Converter' ;;
  esac
done
