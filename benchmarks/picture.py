"""Makes the README's picture: python -m benchmarks.picture"""

from pathlib import Path

from benchmarks.browser import browser, say, served


def main() -> None:
    with served("--robot", "so101") as (address, _), browser() as tabs:
        tab = tabs.new_page()
        tab.goto(address)
        tab.wait_for_selector("#health.live")
        tab.wait_for_selector("#examples button")
        tab.wait_for_timeout(3000)
        say(tab, "Which block is nearest to me?")
        tab.wait_for_selector(".reply.answer")
        say(tab, "Build a tower of three, with orange on top.")
        tab.wait_for_selector(".reply.preview")
        tab.wait_for_timeout(4000)
        tab.screenshot(path=Path(__file__).parents[1] / "docs/pictures/page.png")


if __name__ == "__main__":
    main()
