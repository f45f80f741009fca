"""The dashboard's entry: `streamlit run app.py`, or `gnnrai`."""

import streamlit as st

from gnnrai.ui import server, shell

app = st.App(shell.show, on_script_error=shell.show_error, **server.settings())
