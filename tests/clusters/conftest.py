import pytest

LIST = "/admin/clusters/cluster/"
SECRET = "s3cr3t-t0ken"
FORM = {
    "name": "prod",
    "access": "token",
    "url": "https://127.0.0.1:1",
    "verify_tls": "on",
    "poll_interval": 60,
    "retention_days": 30,
}


@pytest.fixture
def save(admin_client):
    """Submit the form, and return its errors. No answer may ever show a secret."""

    def submit(cluster=None, **fields):
        url = f"{LIST}{cluster.pk}/change/" if cluster else f"{LIST}add/"
        data = {key: value for key, value in {**FORM, **fields}.items() if value is not None}
        response = admin_client.post(url, data, follow=True)
        assert response.status_code == 200
        assert SECRET not in response.text
        return {} if response.redirect_chain else dict(response.context["adminform"].form.errors)

    return submit
