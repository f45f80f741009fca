import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import parse_qs

import pandas as pd
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

import gnnrai
from gnnrai.data.cohort import About
from gnnrai.sources import library
from gnnrai.store import workspace

TOKEN = "the-secret-of-these-visitors"


class Visit:
    """A visit to the Train page, in the messages that a browser exchanges with the server. It draws nothing."""

    def __init__(self, socket):
        self.socket = socket
        self.query = "cohort=tiny"
        self.buttons = {}
        self.errors = []

    def ask_for_page(self, pressed=None):
        message = BackMsg()
        message.rerun_script.page_name = "train"
        message.rerun_script.query_string = self.query
        if pressed:
            message.rerun_script.widget_states.widgets.add(id=self.buttons[pressed], trigger_value=True)
        self.socket.send(message.SerializeToString())

    def read_page(self):
        while True:
            message = ForwardMsg.FromString(self.socket.recv(timeout=180))
            element = message.delta.new_element
            if element.HasField("button") and not element.button.disabled:
                self.buttons[element.button.label] = element.button.id
            if element.alert.format == Alert.ERROR or element.HasField("exception"):
                self.errors.append(element)
            if message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                return


def test_ten_visitors_and_the_command_line_share_one_queue(tiny, serve, wait_for):
    cohort, _ = tiny
    # With a fixed split, each of the eleven runs has one fold to train.
    samples = cohort.samples.assign(split=["train", "train", "test"] * 16)
    design = cohort.design.model_copy(update={"split": "split"})
    library.store(replace(cohort, samples=samples, design=design, about=About(simulated=True)))
    port = serve(GNNRAI_TOKEN=TOKEN)
    address = f"ws://127.0.0.1:{port}/_stcore/stream"
    options = {"origin": f"http://127.0.0.1:{port}", "additional_headers": {"Cookie": f"gnnrai-{port}={TOKEN}"}}
    patience = {"open_timeout": 180, "ping_interval": None, "max_queue": None, "proxy": None}
    with ExitStack() as stack:
        everyone = [Visit(stack.enter_context(connect(address, **options, **patience))) for _ in range(10)]
        for visit in everyone:
            visit.ask_for_page()
        for visit in everyone:
            visit.read_page()
        # Training is held back, until every visitor has been shown their own run.
        with workspace.lock("queue"):
            typed = subprocess.Popen([sys.executable, "-m", "gnnrai", "train", "tiny", "--name", "typed"])
            stack.callback(typed.kill)
            for visit in everyone:
                visit.ask_for_page(pressed="Start training")
            for visit in everyone:
                visit.read_page()
        assert [visit.errors for visit in everyone] == [[]] * 10
        shown = {parse_qs(visit.query)["run"][0] for visit in everyone}
        assert shown == {"tiny run", *(f"tiny run {number}" for number in range(2, 11))}
        typed.wait(180)
        wait_for(lambda: not any(run.status().active for run in gnnrai.list_runs()))
    assert typed.returncode == 0
    new = gnnrai.list_runs()
    assert [run.status().state for run in new] == ["finished"] * 11
    for run in new:
        pd.testing.assert_frame_equal(run.predictions(), gnnrai.load_run("typed").predictions(), check_exact=True)


def test_what_a_visitor_is_viewing_is_deleted_by_another(released, serve, visitor):
    port, viewer, other = serve(), visitor(), visitor()
    viewer.open(port, "gene?run=classes")
    other.open(port, "data?cohort=classes")
    other.click("Chosen cohort", "tab")
    other.click("Delete this cohort")
    other.click("Move to the bin")
    other.see("are not in this workspace")
    viewer.type("Find a gene", released("classes").biomarkers()["gene"][3])
    viewer.see("The measured values cannot be shown")
    gnnrai.delete_run(released("classes"))
    viewer.see("Run 'classes' is gone")
