import subprocess
import sys

PROGRAM = """
import sys, threading, time
import gnnrai
from gnnrai.analysis.sample_space import sample_space
from gnnrai.ui import server

cohort = gnnrai.simulate_genes().cohort
assert "sklearn" not in sys.modules
threading.Thread(target=server._warm_up, daemon=True).start()
while "sklearn" not in sys.modules:
    time.sleep(0.0005)
print(sample_space(cohort, ["mrna"]).scores.shape)
"""


def test_a_page_draws_while_the_server_is_still_loading_its_library():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert "ImportError" not in done.stderr
    assert done.stdout.strip() == "(240, 30)"
