ROWS = ["How long to return it?,30 days,", "Who pays postage?,the shop,Be brief", "Say hello,,"]


def sheet(rows):
    numbered = (f"{number},{row}" for number, row in enumerate(rows, 1))
    return "\n".join(["#,Question,Answer,Expected tone", *numbered])


def states(project, *options, code=0):
    done = project.evalgit("case", "import", "in.csv", "--json", *options, code=code)
    return [case["state"] for case in done.json["cases"]]


def test_it_lands_privately_and_only_once(shop):
    shop.write("in.csv", sheet([*ROWS, ROWS[0]]))
    before = shop.git("status", "--porcelain").out
    assert states(shop, "--dry-run") == ["added", "draft", "draft", "repeated"]
    assert not (shop.root / "Eval/golden_set.private.yaml").exists()

    assert "Added 3 private cases (2 drafts)" in shop.evalgit("case", "import", "in.csv").out
    assert "Be brief" in shop.read("Eval/golden_set.private.yaml")
    assert "postage" not in shop.git("diff").out
    assert "private" not in shop.git("status", "--porcelain").out.replace(before, "")

    shop.replace("Eval/golden_set.private.yaml", "30 days", "14 days")
    written = shop.read("Eval/golden_set.private.yaml")
    shop.write("in.csv", sheet(ROWS[::-1]))
    assert states(shop) == states(shop, "--public") == ["present"] * 3
    assert shop.read("Eval/golden_set.private.yaml") == written


def test_a_row_that_cannot_land_is_named_and_the_others_are_added(shop):
    shop.write("in.csv", sheet([ROWS[0], "Open /home/kim/notes.txt,opened,", ",orphan,"]))
    assert states(shop, "--public", "--dry-run", code=1) == ["added", "refused", "refused"]
    done = shop.evalgit("case", "import", "in.csv", "--public", code=1)
    assert "in.csv:3: not added" in done.out
    assert "in.csv:4: not added" in done.out
    assert states(shop, "--public", code=1) == ["present", "refused", "refused"]
    shop.evalgit("validate")


def test_a_ref_to_nothing_makes_a_draft(shop):
    shop.write("in.csv", "prompt,expected,affected by\nHow long?,30 days,gone.md\n")
    assert states(shop, "--dry-run") == states(shop) == ["draft"]
    assert "matches no file" in " ".join(shop.read("Eval/golden_set.private.yaml").split())


def test_ratifying_and_promoting_do_not_bring_a_row_back(shop):
    shop.write("in.csv", sheet([ROWS[1]]))
    name = shop.evalgit("case", "import", "in.csv", "--json").json["cases"][0]["id"]
    shop.evalgit("case", "ratify", name)
    shop.evalgit("case", "promote", name)
    assert states(shop) == ["present"]
