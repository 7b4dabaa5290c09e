import pytest

from archpp.project.plan import Request, make_plan
from defaults import settings_with


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def jobs(*paths, **request):
        return {job.path: job.settings for job in make_plan(Request(paths, **request), settings_with()).jobs}

    return jobs
