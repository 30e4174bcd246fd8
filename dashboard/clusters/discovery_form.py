"""These fields of the admin's cluster form switch on and set up discovery from a hub."""

from typing import Any

from django import forms

from collectors.clusters.models import Cluster
from collectors.hubs import configuring
from collectors.hubs.configuring import DEFAULT_ACCOUNT, DiscoverySettings
from dashboard.clusters import fields

DISCOVERY_FIELDS = ["discover", "selector", "hub_proxy", "hub_proxy_ca", "service_account"]
# These say where the managed clusters' tokens are sent, and which those are.
_DESTINATION = {"hub_proxy", "hub_proxy_ca", "service_account"}
_ONLY_IN_A_FILE = (
    "Set the proxy in a fleet file. This hub has no secret that could be typed again, so an admin "
    "could otherwise have its clusters' tokens sent anywhere."
)


class DiscoveryForm(forms.ModelForm[Cluster]):
    discover = forms.BooleanField(
        required=False,
        label="Discover its clusters",
        help_text="Each ManagedCluster becomes a cluster. Switching this off pauses them.",
    )
    selector = forms.CharField(
        required=False,
        max_length=2000,
        widget=forms.TextInput(attrs={"class": "vTextField"}),
        help_text="On ManagedClusters' labels, as kubectl takes it: env=prod. Empty means all.",
    )
    hub_proxy = fields.AddressField(
        "https",
        "http",
        label="Cluster proxy",
        help_text="Each cluster is polled at this URL and its name. Empty means none is polled.",
    )
    hub_proxy_ca = fields.CertificateField(
        required=False,
        label="Cluster proxy's CA",
        help_text="On ACM, the hub's ingress CA. Empty means the system's CAs.",
    )
    service_account = forms.CharField(
        required=False,
        initial=DEFAULT_ACCOUNT,
        help_text="The ManagedServiceAccount. Its tokens need deploy/hub/rbac-tokens.yaml.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.stored_discovery = configuring.settings_of(self.instance) if self.instance.pk else None
        if stored := self.stored_discovery:
            self.initial.update(
                discover=True,
                selector=stored.selector,
                hub_proxy=stored.proxy,
                hub_proxy_ca=stored.ca_certificate,
                service_account=stored.service_account or DEFAULT_ACCOUNT,
            )

    def clean_selector(self) -> str:
        return fields.checked(configuring.selector_from, self.cleaned_data["selector"])

    def clean_hub_proxy(self) -> str:
        url = self.cleaned_data["hub_proxy"]
        return fields.checked(configuring.proxy_from, url) if url else ""

    def clean_service_account(self) -> str:
        return fields.checked(configuring.account_from, self.cleaned_data["service_account"])

    def check_proxy_change(self, secret: str | None) -> None:
        """Ask for the hub's secret, which is in the field of this name, before tokens are moved."""
        data = self.cleaned_data
        if data.get("discover") and data.get("hub_proxy") and _DESTINATION & {*self.changed_data}:
            if secret is None:
                self.add_error("hub_proxy", _ONLY_IN_A_FILE)
            elif secret not in self.errors and not data[secret].strip():
                self.add_error(secret, f"Type the {secret} again to change the cluster proxy.")

    def save_discovery(self) -> None:
        if "discover" in self.fields and (wanted := self._discovery()) != self.stored_discovery:
            configuring.configure(self.instance, wanted)

    def _discovery(self) -> DiscoverySettings | None:
        data, stored = self.cleaned_data, self.stored_discovery or DiscoverySettings()
        if not data["discover"]:
            return None
        if not data["hub_proxy"]:
            return DiscoverySettings(data["selector"])
        return DiscoverySettings(
            data["selector"],
            proxy=data["hub_proxy"],
            ca_certificate=data["hub_proxy_ca"],
            ca_file="" if data["hub_proxy_ca"] else stored.ca_file,
            service_account=data["service_account"],
        )
