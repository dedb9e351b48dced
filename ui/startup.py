"""What holds for the dashboard however it was started, `streamlit run` included."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from access.passwords import require_safe_dashboard
from common.addresses import address_to_open
from common.errors import UserError
from common.i18n import tr
from common.logs import log_to_file
from ui import session


def exit_if_unsafe() -> None:
    try:
        require_safe_dashboard(st.get_option("server.address"))
    except UserError as error:
        print(error, file=sys.stderr)
        sys.exit(2)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    log_to_file()
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    address = address_to_open(st.get_option("server.address"), st.get_option("server.port"))
    url = f"{scheme}://{address}/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    print(tr("The dashboard is at {url}", url=url), flush=True)
    yield
    session.close_workspace()
