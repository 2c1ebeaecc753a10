
# The hook that was here before runs first. Hooks find their name and their helpers through $0,
# so it runs under its old name, from a short-lived folder of links beside this one.
run_earlier_hook() (
    view=$(mktemp -d "$here.evalgit-XXXXXX") || exit
    trap 'rm -rf "$view/.gitignore" "$view/$hook.d"
        find "$view/." ! -name . -prune ! -type l -exec mv -f {} "$here" \;
        rm -rf "$view"' EXIT
    trap 'exit 130' HUP INT TERM
    echo '*' >"$view/.gitignore"
    ln -s "$earlier" "$view/$hook" || exit
    # A copy, because `find "$0.d"` would not enter a link.
    [ ! -d "$here/$hook.d" ] || cp -RPp "$here/$hook.d/." "$view/$hook.d" || exit
    link_the_rest "$view"
    if [ -f "$here/_/h" ]; then sh -e "$view/$hook" "$@"; else "$view/$hook" "$@"; fi
)
link_the_rest() (
    cd "$1" && set -- || exit
    for path in "$here"/* "$here"/.[!.]*; do
        [ ! -e "$path" ] || [ -e "${path##*/}" ] || set -- "$@" "$path"
    done
    ln -s "$@" .
)
read_refs() {
    cat <&3 &
    reader=$!
    (sleep 3 && kill "$reader") >/dev/null 3<&- &
    wait "$reader"
    set -- $?
    kill $!
    return "$1"
}
print_refs() { [ -z "$refs" ] || printf '%s\n' "$refs"; }
has_gate() { grep -qs '^# evalgit shim' "$here/pre-push" "$here/pre-push.legacy"; }

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P) || exit
earlier=$here/before-evalgit-$hook
# husky, known by its _/h, runs scripts that are not executable.
if [ -f "$earlier" ] && { [ -x "$earlier" ] || [ -f "$here/_/h" ]; }; then
    has_gate && had_gate=1 || had_gate=
    if [ "$hook" != pre-push ]; then
        run_earlier_hook "$@"
        status=$?
    elif refs=$(read_refs 3<&0 2>/dev/null); then
        print_refs | run_earlier_hook "$@"
        status=$?
        exec </dev/null
        [ -z "$refs" ] || exec <<END
$refs
END
    else
        echo "evalgit: no refs arrived on stdin, so the pre-push hooks checked nothing." >&2
        exit 2
    fi
    # lefthook does this when its config has changed. No later moment is left to say so.
    if [ -n "$had_gate" ] && ! has_gate; then
        cat >&2 <<END
evalgit: your other $hook hook has just replaced evalgit's, so pushes are no longer checked.
To go on: $(git config evalgit.command || echo evalgit) install
END
        exit 2
    fi
    [ "$status" = 0 ] || exit "$status"
fi
