import re
from pathlib import Path


def test_the_python_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs" / "usage.md").read_text(), re.S)
    names = {}
    exec(example, names)
    assert names["run"].status().state == "finished"
    assert names["figure"].layout.title.text == "Predicted risk groups"
