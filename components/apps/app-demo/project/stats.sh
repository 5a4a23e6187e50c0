# Statistics on whole numbers.

mean() {
  local sum=0 number
  for number; do ((sum += number)); done
  echo $((sum / $#))
}

median() {
  local sorted=($(printf '%s\n' "$@" | sort))
  local low=$((($# - 1) / 2)) high=$(($# / 2))
  mean "${sorted[low]}" "${sorted[high]}"
}
