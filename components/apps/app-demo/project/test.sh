source ./stats.sh
failures=0

expect() {
  local expected=$1 actual
  shift
  actual=$("$@")
  if [[ $actual == "$expected" ]]; then
    echo "ok    $* = $actual"
  else
    echo "FAIL  $* = $actual, expected $expected"
    failures=$((failures + 1))
  fi
}

expect 4 mean 2 4 6
expect 2 median 3 1 2
expect 5 median 8 2 6 4
expect 10 median 9 100 10

((failures == 0))
