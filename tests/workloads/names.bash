#!/bin/bash
# Takes paths apart and sorts them into an array, with nothing but the shell's own commands.
declare -A sizes
for ((i = 0; i < 40000; i++)); do
    path=/var/log/unit$((i % 97))/part-$i.log
    folder=${path%/*}
    name=${path##*/}
    sizes[$folder]=$((${sizes[$folder]:-0} + ${#name}))
done
echo "${#sizes[@]}"
