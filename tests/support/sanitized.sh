#!/usr/bin/env bash
# Runs a test, and fails if a sanitizer reported anything in it or in a program that it started.
# An exit code would not do: tests expect errors, and kill programs without waiting for them.
set -u
reports=$(mktemp -d)
trap 'rm -r "$reports"' EXIT
export {ASAN,UBSAN,TSAN}_OPTIONS="log_path=$reports/report:print_stacktrace=1"
"$@"
status=$?
find "$reports" -type f -exec cat {} + | grep '' && exit 1
exit "$status"
