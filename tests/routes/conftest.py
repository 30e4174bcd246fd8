import pytest
from django.contrib.auth.models import Permission

from dashboard.access.models import Token, User
from tests.access.conftest import fleet  # noqa: F401
from tests.files.conftest import upload_dir, work  # noqa: F401
from tests.policies.conftest import hub, polled, read, snapshot, watch  # noqa: F401
from tests.removals.conftest import east  # noqa: F401
from tests.routes.calling import Api


@pytest.fixture
def olga(db):
    user = User.objects.create(username="olga")
    user.user_permissions.add(Permission.objects.get(codename="operate"))
    return user


@pytest.fixture
def api(olga):
    return Api(Token.issue(olga, may_write=True))
