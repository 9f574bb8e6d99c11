def test_context_helps_on_alfred(data, command):
    rows = command("evaluate", "alfred", "--data", data, "--limit", 20, "--json").lines
    goto = {row["reading"]: row["goto"] for row in rows if row.get("head") == "argument"}
    assert sum(goto["with context"]) > sum(goto["step alone"]) + 15
