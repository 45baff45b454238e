"""NMS Explorer. Start it with `nms-explorer` or `streamlit run app.py`."""

import streamlit as st

from nms_core.ui import server, shell

if __name__ == "__main__":  # Streamlit runs this file for each view of a page
    shell.run()
else:  # and imports it once, to serve it
    app = st.App(
        __file__, lifespan=server.lifespan, middleware=server.MIDDLEWARE, routes=server.ROUTES
    )
