"""This is the admin's form for a cluster. It encrypts the secrets, and never shows them."""

import json
from typing import Any

from django import forms

from collectors.clusters import vault
from collectors.clusters.kubeconfig import Kubeconfig, KubeconfigError
from collectors.clusters.models import Cluster
from collectors.clusters.names import new_name
from dashboard.clusters import fields
from dashboard.clusters.discovery_form import DiscoveryForm

Access = Cluster.Access

TYPED_KINDS = (Access.TOKEN, Access.PASTED, Access.IN_CLUSTER)
CONNECTION_FIELDS = [
    *("access", "url", "token", "kubeconfig", "context", "ca_certificate", "verify_tls"),
    *("proxy_url", "proxy_login"),
]
_SECRET_OF = {Access.TOKEN: "token", Access.PASTED: "kubeconfig"}
# Whoever could change one of these alone could have the stored secret sent to themselves.
_DESTINATION = {"access", "url", "context", "ca_certificate", "verify_tls", "proxy_url"}
_KEPT = "Stored encrypted, and never shown again. Leave it empty to keep what is stored."


class ClusterForm(DiscoveryForm):
    labels = fields.LabelsField(required=False, help_text="For example: env=prod, region=eu")
    url = fields.AddressField(
        "https", label="API server URL", help_text="For example: https://api.example.com:6443"
    )
    token = fields.TokenField(required=False, help_text=_KEPT)
    kubeconfig = forms.CharField(
        required=False,
        strip=False,
        max_length=1_000_000,
        widget=fields.SecretTextarea(attrs={"rows": 8, "class": "vLargeTextField"}),
        help_text=f"From kubectl config view --minify --flatten. {_KEPT}",
    )
    context = forms.CharField(required=False, help_text="Empty means the current context.")
    ca_certificate = fields.CertificateField(
        required=False,
        label="CA certificate",
        help_text="PEM, or base64 as a kubeconfig has it. Empty means the system's CAs.",
    )
    proxy_url = fields.AddressField("http", "https", label="Proxy URL")
    proxy_login = forms.CharField(
        required=False,
        widget=fields.TokenField.widget,
        help_text="user:password, if the proxy needs it. Type it together with the secret above.",
    )
    namespaces = fields.NamespacesField(
        required=False,
        help_text="Only for credentials that can't read the whole cluster. Empty means all.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """A discovered cluster can be given credentials of its own, in place of its hub's."""
        super().__init__(*args, **kwargs)
        if self.instance.is_discovered:
            choices = [("", "None of its own"), *((it.value, it.label) for it in TYPED_KINDS)]
            self.fields["access"] = forms.ChoiceField(
                label="Credentials", choices=choices, required=False
            )
            self.initial.update(access="", url="", ca_certificate="")

    def edited_columns(self) -> list[str]:
        """Return the columns to save. A poll may have changed the others since they were read."""
        columns = [it.name for it in Cluster._meta.concrete_fields if it.name in self.cleaned_data]
        return [*columns, "sealed_secrets", "ca_file"] if "access" in columns else columns

    def cleared_secrets(self) -> list[forms.BoundField]:
        """Return the valid secrets of a refused form. Left empty, they would keep the old ones."""
        names = [*_SECRET_OF.values(), "proxy_login"]
        return [self[name] for name in names if self.cleaned_data.get(name)]

    def clean_name(self) -> str:
        try:
            return new_name(self.cleaned_data["name"])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        if data.get("hub") and data["hub"] == self.instance:
            self.add_error("hub", "A hub's own policies already count once. Leave this empty.")
        if data.get("access") == "":
            self.cleaned_data = {
                key: it for key, it in data.items() if key not in CONNECTION_FIELDS
            }
        elif not self.errors.keys() & (_DESTINATION | {"token", "kubeconfig"}):
            if "access" in data:
                self.clean_connection()
            self.check_proxy_change(_SECRET_OF.get(data.get("access", self.instance.access)))
        return self.cleaned_data

    def clean_connection(self) -> None:
        data, self.instance.ca_file = self.cleaned_data, ""
        if data["access"] == Access.IN_CLUSTER:
            data.update(url="", context="", ca_certificate="", verify_tls=True, proxy_url="")
            self.instance.sealed_secrets = ""
        else:
            self.seal_secret(_SECRET_OF[data["access"]])

    def seal_secret(self, name: str) -> None:
        data = self.cleaned_data
        if name == "token" and not data["url"]:
            self.add_error("url", "Give the API server's URL.")
        if not data[name].strip():
            if not self.instance.pk or "access" in self.changed_data:
                self.add_error(name, f"Give the {name}.")
            elif _DESTINATION.intersection(self.changed_data) or data["proxy_login"]:
                self.add_error(
                    name, f"Type the {name} again to change the URL, proxy or TLS settings."
                )
            return
        try:
            secret = self.chosen_context() if name == "kubeconfig" else data[name]
            secrets = {name: secret, "proxy_login": data["proxy_login"]}
            self.instance.sealed_secrets = vault.seal(secrets)
        except (KubeconfigError, vault.VaultError) as error:
            self.add_error(name, str(error))

    def chosen_context(self) -> str:
        """Return a kubeconfig with only the chosen context, so that no other secret is kept."""
        data = self.cleaned_data
        kubeconfig = Kubeconfig.pasted(data["kubeconfig"])
        name = kubeconfig.choose(data["context"])
        context = kubeconfig.context(name)
        data.update(url=context.server, context=name, ca_certificate="")
        data["verify_tls"] &= context.verifies_tls
        return json.dumps(context.as_kubeconfig(name), ensure_ascii=False)
