#!/usr/bin/env bash
# loss_falls.sh FRACTION COMMAND...: the command succeeds, and of its lines "step N loss X",
# the last has less than that fraction of the first one's loss.
set -euo pipefail

"${@:2}" | awk -v fraction="$1" '
    { print }
    $3 == "loss" {
        if ($4 !~ /^[0-9]+\.[0-9]+$/) not_finite = 1
        if (!lines++) first = $4
        last = $4
    }
    END {
        if (not_finite || lines < 2 || last >= fraction * first) {
            print "the loss did not fall to " fraction " of its first value"
            exit 1
        }
    }'
