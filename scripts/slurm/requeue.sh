# shellcheck shell=bash disable=SC2154  # The settings and $starter come from launch.sh.
# Passes Slurm's warning on to a run, and requeues the job if the run stopped for lack of time.
# The caller sets $warned when SIGUSR1 comes.

stopped_code=75
most_launches=3 # in a row that get nowhere
warning_slack=60 # seconds by which Slurm may send the warning early

tell() {
    echo "halocline: $*" >&2
}

ask_job() {
    # A user's defaults, such as SQUEUE_PARTITION, would hide the job.
    (unset "${!SQUEUE_@}" && squeue --noheader --states=all --jobs="$job" --format="$1")
}

# In a short job Slurm's warning is due at once, so it has to wait until half the time is used.
# The lead is the site's if `submit` asked for it, and else the default.
find_earliest_stop() {
    local clock='^(([0-9]+)-)?(([0-9]+):)?([0-9]+):([0-9]+)$' limit
    local lead=$((warning > default_warning ? warning : default_warning))
    earliest_stop=0 # on $SECONDS
    [[ $(ask_job %l) =~ $clock ]] || return 0
    local part=("${BASH_REMATCH[@]}")
    limit=$((((10#0${part[2]} * 24 + 10#0${part[4]}) * 60 + 10#${part[5]}) * 60 + 10#${part[6]}))
    ((lead + warning_slack <= limit / 2)) || earliest_stop=$((limit / 2))
}

# Shows what comes through the pipe $1, and keeps it in $1.txt, also while the job is signalled.
relay() {
    trap '' USR1 TERM
    exec tee "$1.txt" <"$1"
}

# SIGUSR1 kills a rank that has only just started. The plan is printed when all have met.
ranks_listen() {
    grep -q -s -E '(^|[ :])grid  ' "$scratch/out.txt"
}

# Returns when the launcher $1 has ended or has been warned.
pass_warning_on() {
    local told=
    while kill -0 "$1" 2>/dev/null; do
        if [ -n "$warned" ] && ((SECONDS < earliest_stop)); then
            [ -n "$told" ] || tell "this job is short, so the warning waits until $earliest_stop s"
            told=yes
        elif [ -n "$warned" ] && ranks_listen; then
            kill -USR1 "$1" 2>/dev/null || true # it may just have ended
            return
        fi
        sleep 0.5 || true # a signal to the whole job ends it
    done
}

# Sets $code to the exit code of the child $1. A trapped signal cuts `wait` short.
await() {
    while kill -0 "$1" 2>/dev/null; do
        wait "$1" || true
    done
    code=0
    wait "$1" || code=$?
}

# Runs $starter, and sets $code.
launch_once() {
    local out err pid
    relay "$scratch/out" &
    out=$!
    relay "$scratch/err" >&2 &
    err=$!
    "${starter[@]}" >"$scratch/out" 2>"$scratch/err" &
    pid=$!
    pass_warning_on $pid
    await $out
    await $err
    await $pid
}

# A warning that is sent straight to the ranks kills those that do not listen yet.
launch_until_heard() {
    local count
    for ((count = 1; ; count++)); do
        launch_once
        [ "$code" = $((128 + $(kill -l USR1))) ] && [ -z "$cancelled" ] || return 0
        ! ranks_listen && ((count < most_launches)) || return 0
        tell "SIGUSR1 came before the ranks could catch it; starting them again"
        warned=yes
    done
}

# printed STREAM PATTERN: the group of the pattern, in what the run wrote to out or err.
printed() {
    LC_ALL=C sed -n -E "s/.*$2\$/\\1/p" "$scratch/$1.txt"
}

summary_value() {
    sed -n -E "s/^ *\"$1\": \"?([^\",]*)\"?,?\$/\\1/p" "$results/summary.json"
}

# Fails when too many launches in a row have ended at the step $1 at which they began.
check_progress() {
    local tally=$results/.idle-launches-$job count=0 first
    first=$(printed out 'going on from .*checkpoint-([0-9]+)\.h5')
    if (($1 == 10#0$first)); then
        [ ! -f "$tally" ] || count=$(<"$tally")
        count=$((count + 1))
    fi
    if ((count > 0 && count < most_launches)); then
        echo $count >"$tally" || give_up "cannot write $tally"
        return
    fi
    rm -f -- "$tally"
    ((count == 0)) || give_up "$count launches in a row took no step; give the job more time"
}

give_up() {
    tell "not requeued: $1. Submit the job again to go on from the checkpoint in $results"
    exit $stopped_code
}

requeue() {
    local state complaint
    # Slurm would also requeue a job that has just been cancelled.
    state=$(ask_job %T) || give_up "squeue does not say whether the job was cancelled"
    [[ $state == RUNNING && -z $cancelled ]] || give_up "Slurm is ending the job"
    trap '' TERM # which the requeue sends
    complaint=$(scontrol requeue "$job" 2>&1) ||
        give_up "Slurm refuses, so this site or job may forbid requeueing (${complaint//$'\n'/; })"
    echo "Job $SLURM_JOB_ID is requeued, to go on from step $1"
    exit $stopped_code
}

# Ends the script after a run that has finished, failed or been killed.
end_unstopped() {
    results=$(printed out 'results  (.*)')
    if [ -n "$results" ]; then
        rm -f -- "$results/.idle-launches-$job"
    elif [ -n "$cancelled" ]; then
        code=143
    elif ((code == 0 || code == stopped_code)); then
        # srun can give 0 for tasks that it failed to start.
        tell "$launcher gave $code, but the run has not said that it finished or stopped"
        code=1
    fi
    exit "$code"
}

# Ends the script, in the way that the end of the run calls for.
conclude() {
    local cause steps
    # The case may name the folder, so only the run knows it.
    results=$(printed err 'halocline: stopped by .*, with a checkpoint in (.*); --restart goes on')
    [ -n "$results" ] || end_unstopped
    # When one rank has left with 75, srun may kill the others and give their code instead.
    ((code == stopped_code || code > 128)) && [ -f "$results/summary.json" ] || exit "$code"
    cause=$(summary_value stopped_by)
    steps=$(summary_value steps)
    [[ $cause == SIGUSR1 || $cause == "the wall limit" ]] || give_up "$cause stopped the run"
    check_progress "$steps"
    requeue "$steps"
}

# run_and_requeue [--site FILE] CASE [OPTION]...
run_and_requeue() {
    local word words=()
    for word; do
        if [ "$word" = --quiet ]; then
            tell "--quiet is left out, since the batch script reads the run's output"
        else
            words+=("$word")
        fi
    done
    prepare_launch run "${words[@]}" --restart

    # The plain number of an array's last task stands for the whole array.
    job=$SLURM_JOB_ID cancelled=
    [ -z "$SLURM_ARRAY_TASK_ID" ] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    find_earliest_stop
    scratch=$(mktemp -d) || refuse "cannot make a temporary folder; see TMPDIR"
    trap 'tell_end; rm -rf -- "$scratch"' EXIT
    mkfifo "$scratch/out" "$scratch/err"
    trap 'cancelled=yes' TERM # Slurm tells the ranks itself, and they may yet write a checkpoint
    launch_until_heard
    trap '' USR1
    conclude
}
