# Bash completion for landfall. Where it offers nothing, the shell completes file names.

_landfall_options() {
  "$1" "$2" --help 2>/dev/null | sed -n 's/^  \(-.,\)\{0,1\}\(--[a-z-]*\).*/\2/p'
}

# After the options of `run` comes another program's command line.
_landfall_run_command_start() {
  local index=2
  while ((index < COMP_CWORD)) && [[ ${COMP_WORDS[index]} == -* ]]; do
    if [[ ${COMP_WORDS[index]} == --no-* ]]; then
      ((index += 1))
    elif [[ ${COMP_WORDS[index + 1]} == = ]]; then
      ((index += 3))
    else
      ((index += 2))
    fi
  done
  echo "$index"
}

_landfall() {
  local program=$1 word=$2 previous=$3 subcommand=${COMP_WORDS[1]} choices=
  local kinds="hidden_completion batched_arrival held_completion connection_setup stalled_progress
    late_sender late_receiver collective_imbalance slow_collective oversubscription deadlock
    serialisation load_imbalance small_operations message_backlog slow_transfer unsafe_exchange
    costly_call launch_error communication_bound placement slowdown idle_cores file_io"
  COMPREPLY=()

  if [[ $subcommand == run ]] && ((COMP_CWORD > 1)); then
    local start
    start=$(_landfall_run_command_start)
    if ((start < COMP_CWORD)); then
      return 0
    elif ((start == COMP_CWORD)) && [[ $word != -* ]]; then
      [[ -z $word || $word == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word")
      return 0
    fi
  fi

  if ((COMP_CWORD == 1)); then
    choices="run watch summary compare scale predict survey view render export index recover serve --help --version"
  else
    case $previous in
      --problem) choices="fixed growing" ;;
      --to) [[ $subcommand == export ]] && choices="csv calls accesses steps samples phases files file-calls folded perfetto html" ;;
      --show) choices="timeline steps ranks tree heatmap matrix sizes arrivals time" ;;
      --heat | --sort) choices="computing waiting caused mpi io without-cpu sent received critical-path" ;;
      --matrix) choices="bytes count time bandwidth excess" ;;
      --traffic) choices="messages one-sided collectives" ;;
      --by) choices="rank host" ;;
      --fold) choices="none host role" ;;
      --color) choices="calls delays" ;;
      --theme) choices="light dark" ;;
      --mpi) choices="openmpi mpich" ;;
      --fail-on) choices="any $kinds" ;;
      --finding) choices=$kinds ;;
      *) [[ $word == -* ]] && choices=$(_landfall_options "$program" "$subcommand") ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _landfall landfall
