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
        say(tab, "How many blocks are there?")
        tab.wait_for_selector(".reply.answer")
        say(tab, "Put red on blue, and then green on it.")
        tab.wait_for_selector(".reply.preview", timeout=20_000)
        tab.wait_for_timeout(4000)
        tab.screenshot(path=Path(__file__).parents[1] / "docs/pictures/page.png")


if __name__ == "__main__":
    main()
