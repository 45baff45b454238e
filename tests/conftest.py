from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from nms_core.paths import APP_SCRIPT

# No deadline: an example may have to wait for a kernel to compile.
settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
# For a longer search with fresh examples: pytest --hypothesis-profile=thorough
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=5000, derandomize=False
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_cache_folder(tmp_path_factory):
    """No test, nor a server that it starts, touches the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NMS_EXPLORER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real data that may not be distributed with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "coco").is_dir():
        pytest.skip("needs the real data in ../shared, which is not part of the repository")
    return folder


@pytest.fixture
def app_test():
    """Run one page of the app without a browser."""
    from streamlit.testing.v1 import AppTest

    def open_page(page="explore", **query):
        app = AppTest.from_file(str(APP_SCRIPT), default_timeout=180)
        app.query_params.update(query)
        if page != "explore":
            app.switch_page(f"pages/{page}.py")
        return app.run()

    return open_page
