"""One set of names for the tools of all three agent CLIs. They are Claude Code's."""

READ_ONLY = ("Read", "Grep", "Glob", "Skill", "Agent", "TodoWrite")
NATIVE = {
    "Bash": ("Monitor", "PowerShell", "run_shell_command"),
    "Edit": ("NotebookEdit", "MultiEdit", "replace"),
    "Write": ("write_file",),
    "Read": ("read_file", "read_many_files", "view_image"),
    "Grep": ("grep_search",),
    "Glob": ("glob", "list_directory"),
    "Skill": ("activate_skill",),
    "Agent": ("Task", "invoke_agent", "spawn_agent"),
    "TodoWrite": ("write_todos", "update_plan"),
    "WebFetch": ("web_fetch",),
    "WebSearch": ("google_web_search", "web_search"),
}
SHARED = {native: name for name, natives in NATIVE.items() for native in natives}
