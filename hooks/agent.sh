# The command in an agent's settings. `install` drops the comments and joins the lines with "; ".
# Settings are committed, so the path to evalgit is in the clone's own config.
evalgit=$(git -C "${CLAUDE_PROJECT_DIR:-.}" config evalgit.command 2>/dev/null)
# With the project on Python's path, a file that the agent wrote would be imported here.
export EVALGIT_PYTHONPATH="${PYTHONPATH-}" PYTHONPATH=
exists() { [ -x "${1-}" ]; }
# A teammate without evalgit notices nothing. Gemini would deny on "command not found".
eval "exists $evalgit" || { evalgit=evalgit; command -v evalgit >/dev/null || exit 0; }
eval "$evalgit hook @HOOK@" && exit 0
# Exit 2 denies, but a broken install exits 2 as well. A working one lets an empty call through.
[ $? = 2 ] && echo {} | eval "$evalgit hook @HOOK@" >/dev/null 2>&1 && exit 2
# No message here: Claude Code quotes this whole command to the model with every denial.
exit 1
