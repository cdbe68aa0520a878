#!/usr/bin/env bash
# A small cluster on one machine: network namespaces on a bridge, all inside a namespace of our own.
#
#   unshare --map-root-user --net --mount hosts.sh --cluster COUNT COMMAND...
#   hosts.sh HOST COMMAND...      as the launcher's ssh
#
# The host 10.99.0.N is named nodeN, starts commands in a clean environment, and has a monotonic
# clock that is N x 1000 s ahead.
set -euo pipefail

if [[ $1 != --cluster ]]; then
  while [[ $1 == -* ]]; do shift; done
  number=${1##*.}
  shift
  exec ip netns exec "node$number" unshare --uts --time --fork --monotonic $((number * 1000)) \
    env -i PATH="$PATH" HOME=/ ASAN_OPTIONS="${ASAN_OPTIONS:-}" \
    sh -c "echo node$number >/proc/sys/kernel/hostname; $*"
fi

mount -t tmpfs none /run
ip link set lo up
ip link add switch type bridge
ip address add 10.99.0.254/24 dev switch
ip link set switch up
for number in $(seq "$2"); do
  ip netns add "node$number"
  ip link add "port$number" master switch up type veth peer name eth0 netns "node$number"
  ip -n "node$number" address add "10.99.0.$number/24" dev eth0
  ip -n "node$number" link set eth0 up
  ip -n "node$number" link set lo up
done
exec "${@:3}"
