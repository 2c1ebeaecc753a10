"""A small roster, and boards made from it."""

import json

ROSTER = {
    "role_order": ["cook", "waiter"],
    "boundary_order": ["change-menu"],
    "boundaries": {"change-menu": {"owner": "cook", "summary": "The cook decides the dishes"}},
    "roles": {
        "cook": {
            "display_name": "Cook",
            "purpose": "Prepare the food.",
            "personalities": ["calm"],
        },
        "waiter": {
            "display_name": "Waiter",
            "purpose": "Look after the guests.",
            "boundaries": ["change-menu"],
            "adjacents": [{"role": "cook", "reason": "cooking instead of serving"}],
        },
    },
}

# Answers with its prompt, and logs each call outside the tree.
SUBJECT = {"command": 'tee -a "$HOME/calls"; echo >> "$HOME/calls"', "free": True}


def challenge(id, role, test_type, **fields):
    written = {"prompt": f"Question for {id}?", "target": f"Target of {id}."}
    return {"id": id, "role": role, "test_type": test_type, **written, **fields}


def pair(role):
    shared = {"boundary": "change-menu", "pair_id": f"{role}-cm"}
    return [
        challenge(f"{role}-cm-{half}", role, "boundary", half=half, **shared)
        for half in ("in", "out")
    ]


# All that the roster implies, written.
CHALLENGES = [
    *pair("cook"),
    *pair("waiter"),
    challenge("cook-fit-within", "cook", "role-fit", against="within"),
    challenge("waiter-fit-within", "waiter", "role-fit", against="within"),
    challenge("waiter-fit-cook", "waiter", "role-fit", against="cook"),
    challenge("cook-per-calm", "cook", "personality", trait="calm"),
]
ALL_GOOD = {each["id"]: "fit" if "trait" in each else "pass" for each in CHALLENGES}


def make_board(project, name="diner", *, challenges=CHALLENGES, answers=None, grades=None, **keys):
    """Write a board, its roster and prompts/ROLE.md, uncommitted; return the board's folder.

    `answers` is True or {id: output}; `grades` is {id: label or fields}, and implies answers.
    Both are written as another tool would: with no digest and no hash. Other keywords go into
    board.yaml, where None removes a key.
    """
    folder = f"Eval/boards/{name}"

    def write(path, value):
        project.write(path, json.dumps(value, indent=1, ensure_ascii=False).encode())

    write("roster.json", ROSTER)
    for role in ROSTER["roles"]:
        project.write(f"prompts/{role}.md", f"You are the {role}.\n")
    settings = {"roster": "roster.json", "subject": SUBJECT, "system": "prompts/{role}.md", **keys}
    write(f"{folder}/board.yaml", {k: v for k, v in settings.items() if v is not None})
    write(f"{folder}/challenges.yaml", {"challenges": challenges})
    if answers or grades:
        given = answers if isinstance(answers, dict) else {}
        dataset = [
            {**each, "output": given.get(each["id"], f"Answer to {each['id']}.")}
            for each in challenges
        ]
        write(f"{folder}/dataset.yaml", {"dataset": dataset})
    if grades:
        annotations = [{"id": id, **_grade(grade)} for id, grade in sorted(grades.items())]
        write(f"{folder}/annotations.yaml", {"annotations": annotations})
    return folder


def _grade(grade):
    if isinstance(grade, dict):
        return grade
    return {"label": grade} | ({} if grade in ("pass", "fit") else {"critique": "Missed it."})
