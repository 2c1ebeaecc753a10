#!/bin/sh
# evalgit shim @CHECKSUM@: written by `evalgit install`, removed by `evalgit uninstall`.
# Lines added at the end of this file run once the checks have passed, with stdin already read.
(
set +e
hook=@HOOK@
@CHAIN@
# This file may be shared or committed, so the path to evalgit is in the clone's own config.
evalgit=$(git config evalgit.command) ||
    [ -n "$(git ls-files -- '*Eval/golden_set.yaml' '*Eval/cases/*' '*Eval/EvalHistory/*')" ] || exit 0
unset PYTHONPATH # Or a file of the project could stand in for one of evalgit's modules.
exists() { [ -x "${1-}" ]; }
eval "exists $evalgit" || evalgit=evalgit

eval "$evalgit"' hook "$hook" "$@"' && exit 0
status=$?
[ "$hook" != commit-msg ] || exit 0 # A missing trailer never stops a commit.
eval "$evalgit --version" >/dev/null 2>&1 || cat >&2 <<END
evalgit: blocked, because evalgit is missing or does not start, so the $hook hook checked nothing.
Install evalgit again, then run its \`install\` command in this repository.
To go on unchecked this once, give git --no-verify.
END
exit "$status"
) || exit
