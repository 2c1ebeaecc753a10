"""A repository with a shop at the top and in other folders."""

from tests.support.project import SHOP_BOT, SHOP_CASES, SHOP_CONFIG, SHOP_RULES


def add_shop(project, folder, cases=SHOP_CASES):
    project.write(f"{folder}/bot.py", SHOP_BOT)
    project.write(f"{folder}/rules.md", SHOP_RULES)
    project.write(f"{folder}/Eval/config.yaml", SHOP_CONFIG)
    project.write(f"{folder}/Eval/golden_set.yaml", cases)


def three_shops(shop):
    """`refund` is in every suite, `shipping` at the top and in `svc`, `postage` in `web/app`."""
    add_shop(shop, "svc")
    add_shop(shop, "web/app", SHOP_CASES.replace("id: shipping", "id: postage\n    tags: [mail]"))
    shop.commit("Open more shops")
    return shop
